import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { link } from "../../spine/chain.js";
import { startExperiment } from "../../src/experiment/experiment.js";
import { NO_HARNESS } from "../../src/harness/harness.js";
import { draftEval } from "../../src/methods/eval/draft.js";
import { METHODS } from "../../src/methods/registry.js";
import { loadTask } from "../../src/tasks/task.js";
import { QUICK_JUDGE, quickTask } from "../support/episodes.js";
import { alterBlob } from "../support/packs.js";
import { calling, code, provider } from "../support/provider.js";
import { quickCohort } from "../support/subjects.js";
import {
  BROKEN,
  dataIn,
  eventsIn,
  FIX,
  FIXED,
  folder,
  needs,
  processesWith,
  ralph,
  read,
  repository,
  spine,
  start,
  until,
  write,
} from "../support/world.js";

const FILE = quickCohort({ model: "sim", generations: 2 });
const cohort = (out, ...flags) => ["cohort", FILE, "--out", out, "--json", ...flags];
const decisions = (dir) => dataIn(dir, "decision.made");

/** Writes a spine anew with a sound chain, as a forger would. */
function rewrite(dir, change) {
  let head = "0".repeat(64);
  const lines = change(eventsIn(dir)).map((event, index) => {
    const line = link(head, { ...event, seq: index + 1 });
    head = JSON.parse(line).hash;
    return `${line}\n`;
  });
  writeFileSync(join(dir, "spine.jsonl"), lines.join(""));
}

t.test("a cohort (simulated)", async (t) => {
  const whole = (await ralph(cohort(folder(), "--jobs", 1))).json;
  const runs = dataIn(whole.dir, "run.ended");
  t.ok(
    runs.some(({ outcome }) => outcome === "green") && runs.some(({ revised }) => revised),
    "has greens to inherit from, and reds that were revised",
  );

  t.test("gives the same result with --jobs 4, and another with another seed", async (t) => {
    const { json } = await ralph(cohort(folder(), "--jobs", 4));
    t.same({ ...json, dir: "", head: "" }, { ...whole, dir: "", head: "" });
    t.same(decisions(json.dir), decisions(whole.dir));
    t.notSame(decisions((await ralph(cohort(folder(), "--seed", 2))).json.dir), decisions(whole.dir));
  });

  t.test("replays from another place with nothing written, and a resume of it does nothing", async (t) => {
    const moved = join(folder(), "moved");
    renameSync(whole.dir, moved);
    t.teardown(() => renameSync(moved, whole.dir));
    for (const flags of [[], ["--resume"]])
      t.same((await spine(["replay", moved, "--json", ...flags], { env: { PATH: "/nowhere" } })).json, {
        ...whole,
        dir: moved,
      });
  });

  t.test("is refused once damaged or forged", async (t) => {
    const { dir, head } = whole;
    const file = join(dir, "spine.jsonl");
    const sound = read(file);
    const restore = () => writeFileSync(file, sound);

    const lines = sound.split("\n");
    writeFileSync(file, lines.with(41, lines[41].replace('"at":"2', '"at":"3')).join("\n"));
    t.match(await spine(["verify", dir, "--json"]), { code: 1, json: { ok: false, line: 42, events: 41 } });
    for (const command of [["replay"], ["replay", "--resume"], ["show"], ["tail"]])
      t.match(await spine([...command, dir]), { code: 1, stderr: /line 42/ });

    restore();
    // No replay reads what the agent said, so only the check of every blob can notice.
    const [{ seq, data }] = eventsIn(dir, "attempt.worked");
    const restoreBlob = alterBlob(dir, data.said);
    for (const command of [["replay"], ["replay", "--resume"], ["audit"]])
      t.match(await spine([...command, dir]), { code: 1, stderr: new RegExp(`line ${seq}: blobs/\\w+ was altered`) });
    restoreBlob();

    appendFileSync(file, '{"hash":"torn');
    t.match(await spine(["replay", dir, "--resume", "--json"]), { code: 0, json: { arms: whole.arms } });
    t.equal(eventsIn(dir).at(-1).type, "spine.torn", "a torn last line is no damage, and is set aside");

    restore();
    const [first] = eventsIn(dir, "decision.made");
    rewrite(dir, (events) =>
      events.map((event) =>
        event.seq === first.seq
          ? { ...event, data: { ...event.data, decision: { ...event.data.decision, outcome: "green" } } }
          : event,
      ),
    );
    t.equal((await spine(["verify", dir])).code, 0);
    t.equal((await spine(["verify", dir, "--head", head])).code, 1);
    t.match(await spine(["replay", dir]), {
      code: 1,
      stderr: new RegExp(`differs from the record at line ${first.seq}: cohort/fixed/0/0/turn`),
    });

    restore();
    rewrite(dir, (events) => events.filter(({ type }) => type !== "run.ended"));
    t.match(await spine(["replay", dir]), { code: 1, stderr: /recorded as complete, but the spine has no step/ });

    restore();
    rewrite(dir, (events) => [...events, { at: events[0].at, type: "from.the.future", data: { key: "x" } }]);
    t.match(
      await spine(["replay", dir, "--json"]),
      { code: 0, json: { arms: whole.arms } },
      "but an unknown event type is kept",
    );
    rewrite(dir, (events) => events.with(0, { ...events[0], data: { format: 3 } }));
    t.match(await spine(["replay", dir]), { code: 2, stderr: /format 3.*Upgrade/ });
  });
});

t.test(
  "after a crash, attempts and spend carry on, tool actions are not done again, and the lost call counts in full",
  async (t) => {
    let running;
    const script = [
      calling(["edit", { path: "add.js", new: `${BROKEN}// first\n` }]),
      "Done.",
      calling(["shell", { command: "od -An -N8 -tx1 /dev/urandom | tr -d ' ' | tee made.txt" }]),
      () => running.child.kill("SIGKILL"),
      calling(["shell", { command: FIX }]),
      "Done.",
    ];
    const { flags, requests } = await provider(t, (_, n) => script[n]);
    const cwd = repository();
    running = start("ralph", ["run", "Fix add", "--judge", QUICK_JUDGE, ...flags, "--out", "out"], { cwd });
    await running.done;
    appendFileSync(join(cwd, "out/spine.jsonl"), '{"hash":"torn');
    t.match(await spine(["replay", "out", "--json"], { cwd }), {
      code: 3,
      json: { status: "interrupted", attempts: 1 },
    });

    const { json } = await spine(["replay", "out", "--resume", "--json"], { cwd });
    t.match(json, { outcome: "green", attempts: 2, applied: true, spend: { calls: 6, outputTokens: 5 * 20 + 32_768 } });
    t.equal(requests.length, 6);
    t.same(requests[4].body, requests[3].body);
    t.ok(requests[3].body.messages.at(-1).content.startsWith(read(cwd, "made.txt")));
    t.equal(dataIn(json.dir, "spine.torn").length, 1);
  },
);

t.test("a reservation that a crash left open counts against the cap", async (t) => {
  let running;
  const { flags, requests } = await provider(t, () => () => running.child.kill("SIGKILL"));
  const out = folder();
  running = start("ralph", ["eval", folder(quickTask("a")), ...flags, "--max-tokens", 5000, "--out", out]);
  await running.done;
  t.match(await spine(["replay", out, "--resume", "--json"]), { code: 3, json: { status: "budget" } });
  t.equal(requests.length, 1);
});

t.test(
  "Ctrl-C stops the children, is recorded, exits 130 and resumes; meanwhile a second writer is refused",
  needs("Linux", process.platform === "linux"),
  async (t) => {
    const mark = `88${process.pid}`;
    const shown = folder();
    const { flags, requests } = await provider(t, (_, n) =>
      n === 0
        ? calling(["shell", { command: `test -e ${shown}/resumed || sleep ${mark}` }])
        : n === 1
          ? calling(["shell", { command: FIX }])
          : "Done.",
    );
    const cwd = repository();
    const running = start("ralph", ["run", "Fix add", "--judge", QUICK_JUDGE, ...flags, "--mount", shown, "--json"], {
      cwd,
    });
    await until(() => processesWith(`sleep ${mark}`).length > 0);
    const following = start("spine", ["tail", "--follow"], { cwd });
    t.match(await spine(["replay", "--resume"], { cwd }), { code: 2, stderr: /being written by process/ });
    await until(() => following.output.stdout.includes("call.ended"));
    running.child.kill("SIGINT");

    const { code, json } = await running.done;
    t.match({ code, json }, { code: 130, json: { status: "interrupted", outcome: "interrupted" } });
    t.same(processesWith(`sleep ${mark}`), []);
    t.match(await following.done, {
      code: 0,
      stdout: new RegExp(`experiment.ended +interrupted: it was stopped by SIGINT\nhead ${json.head}`),
    });
    write(shown, { resumed: "" });
    t.match(await spine(["replay", "--resume", "--json"], { cwd }), {
      code: 0,
      json: { outcome: "green", attempts: 1 },
    });
    t.equal(requests.length, 3);
  },
);

t.test("a method of its own gets work, judge and spend from the Lab, and cannot count one sample twice", async (t) => {
  const { url } = await provider(t, () => code(FIXED));
  const seen = [];
  const run = async (contract, lab) => {
    const task = loadTask(contract.tasks[0].task, lab.blobs);
    const submission = await lab.at("one").work(NO_HARNESS, task);
    seen.push([...submission.changes.keys()], await lab.at("one").judge(submission), lab.spent().calls);
    const rigged = new Map([["test.sh", { file: lab.blobs.put("true") }]]);
    seen.push(await lab.at("rigged").judge({ task, changes: rigged }));
    await lab.at("one").work(NO_HARNESS, task);
  };
  const proposal = draftEval(
    {
      suite: folder(quickTask("a", { "task.json": { judge: "sh test.sh" }, "workspace/test.sh": QUICK_JUDGE })),
      trials: 1,
    },
    { model: "vllm/scripted", baseUrl: url, sandbox: "off" },
  );
  await t.rejects(
    startExperiment(proposal, folder(), {
      methods: METHODS,
      run,
      jobs: 1,
      interrupt: new AbortController().signal,
      watch: () => () => {},
    }),
    /used twice/,
  );
  t.same(seen, [["add.js"], true, 1, false], "changes that no agent made pass the guard too");
});
