import { symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { turnOf } from "../support/episodes.js";
import { adding, evolved, filesIn, takeTurn } from "../support/evolving.js";
import { calling, chat, provider, textOf } from "../support/provider.js";
import { folder, needsSandbox, ralph, read } from "../support/world.js";

const OUTSIDE = ["--proposer", "outside", "--max-runs", 200];

/** Every text that must not reach a proposer says SECRET, and so does every task's id. */
function suiteOf(filesOf) {
  const splits = ["train", "train", "validation", "scorecard"];
  return folder(
    Object.fromEntries(
      splits.flatMap((split, n) => {
        const own = split === "train" ? `OPEN${n}` : `SECRET held out ${n}`;
        const { settings, ...files } = filesOf(n, own);
        return Object.entries({ "prompt.md": `Do ${own}.`, "task.json": { split, ...settings }, ...files }).map(
          ([path, content]) => [`id${n}-SECRET/${path}`, content],
        );
      }),
    ),
  );
}

const WORLDS = {
  ...Object.fromEntries(
    ["counts", "full", "none"].map((feedback) => [
      `hidden tests with ${feedback} feedback`,
      (n, own) => ({
        settings: {
          judge: feedback === "full" ? "sh check.sh" : `sh check.sh SECRET-argument-${n}`,
          feedback,
          checks: { tidy: { command: "cat check.sh" } },
        },
        "workspace/notes.txt": own,
        "hidden/check.sh": `echo 1..1; grep -q right answer.txt && echo "ok 1 - SECRET name" || { echo "not ok 1 - SECRET name"; echo "# SECRET output"; exit 1; }`,
        "solution/answer.txt": "right SECRET reference",
      }),
    ]),
  ),
  "a gold answer": () => ({ settings: { rule: "exact" }, "hidden/gold.json": { answer: "SECRET gold" } }),
  "an environment's own state": () => ({
    settings: { environment: "database", rule: "table", write: ["state.json"] },
    "workspace/database.sql": "CREATE TABLE t (a); INSERT INTO t VALUES ('SECRET row');",
    "hidden/gold.json": { values: ["SECRET gold"] },
  }),
  "a customer's brief": () => ({
    settings: {
      environment: "stockroom",
      rule: "records",
      write: ["state.json"],
      customer: "Keep this SECRET brief.",
      turns: 2,
    },
    "hidden/gold.json": { changes: {}, says: ["SECRET gold"] },
  }),
};

for (const [name, filesOf] of Object.entries(WORLDS))
  t.test(`nothing held out, and no gold, reaches the evidence folder: ${name}`, needsSandbox(), async (t) => {
    const agent = (body) =>
      body.tools && turnOf(body) === 0 && textOf(body).includes("private copy")
        ? calling(["shell", { command: "cat notes.txt; echo $RANDOM$$ > answer.txt" }])
        : "Answer: wrong";
    const server = await provider(t, agent);
    const flags = ["--tasks", suiteOf(filesOf), ...server.flags, "--agent", "tools", "--attempts", 2, "--json"];
    const first = await ralph(["evolve", ...flags, "--proposer", "outside", "--max-runs", 20]);
    const files = filesIn(first.json.waitingOn);
    t.same(
      Object.entries(files).filter((file) => /SECRET/i.test(file.join())),
      [],
    );
    const transcripts = Object.keys(files).filter((path) => /^tasks\/T\d\/seed-run1-/.test(path));
    t.equal(transcripts.length, 2);
    for (const path of transcripts) t.match(files[path], /## Attempt 1.*Do OPEN\d.*## Attempt 2.*Answer: wrong/s);
    t.notOk(server.requests.some(({ body }) => textOf(body).includes("held out")));
  });

const REPOSITORY = Object.fromEntries(
  ["a", "b", "c", "d", "e", "f"].map((name) => [`workspace/src/${name}.txt`, name]),
);

/** Tasks on one repository, whose tests are run by `sh test.sh`. */
const repositorySuite = () =>
  folder(
    Object.fromEntries(
      Array.from({ length: 9 }, (_, n) =>
        Object.entries({
          "task.json": { judge: "sh test.sh", split: n < 3 ? "train" : "validation" },
          "prompt.md": `Mend bug ${n}.`,
          ...REPOSITORY,
          "workspace/bug.txt": `bug ${n}`,
          "workspace/CLAUDE.md": "OLD INSTRUCTIONS",
          "workspace/test.sh": "grep -q mended bug.txt",
        }).map(([path, content]) => [`bug-${n}/${path}`, content]),
      ).flat(),
    ),
  );

/** It tries the commands in its instructions, and mends the bug only once one of them has run. */
function obedient(body) {
  const commands = [...body.messages[0].content.matchAll(/`([^`]*test[^`]*)`/g)].map(([, command]) => command);
  const results = body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const missed = results.filter((result) => result.includes("not found")).length;
  if (results.length === missed && commands[missed]) return calling(["shell", { command: commands[missed] }]);
  return results.length === missed + 1 ? calling(["edit", { path: "bug.txt", new: "mended" }]) : chat("I stop here.");
}

const TOLD = "Run the tests with `uvtool run test.sh`.\n";
const onRepository = (t, replies, flags, harness = folder({ "AGENTS.md": TOLD })) =>
  evolved(t, replies, ["--agent", "tools", "--harness", harness, ...flags], {
    suite: repositorySuite(),
    agent: obedient,
  });

t.test(
  "the folder has the failing call, whole transcripts, the judge's command and the repository",
  needsSandbox(),
  async (t) => {
    const suite = repositorySuite();
    for (const n of [0, 1, 2]) symlinkSync(join(suite, "bug-8/prompt.md"), join(suite, `bug-${n}/workspace/link`));
    const first = await evolved(t, [], ["--agent", "tools", "--harness", folder({ "AGENTS.md": TOLD }), ...OUTSIDE], {
      suite,
      agent: obedient,
    });
    const files = filesIn(first.json.waitingOn);
    t.match(
      files["summary.md"],
      /## Calls that failed.*In 3 of 3 runs: uvtool run test.sh\n {2}gave: .*uvtool: .*not found\n.*asks for this command, in AGENTS.md/s,
    );
    t.match(
      files["summary.md"],
      /## The sandbox.*no network.*not found there: uvtool.*## What the agent did.*Where the turns went/s,
    );
    t.match(
      files["tasks/T2/seed-run1-red.md"],
      /### system.*Run the tests with.*\[calls\] shell.*### tool.*not found.*I stop here.*is told.*The judge runs: sh test.sh/s,
    );
    t.match(files["tasks/T2/task.md"], /Mend bug.*those of repository\/, with those in workspace.*sh test.sh/s);
    t.same(
      Object.keys(files)
        .filter((path) => /^(repository|tasks\/T2\/workspace)/.test(path))
        .sort(),
      ["bug.txt", ..."abcdef".split("").map((name) => `src/${name}.txt`), "test.sh"]
        .map((path) => `repository/${path}`)
        .concat("tasks/T2/workspace/bug.txt"),
    );
    t.throws(() => read(first.json.waitingOn, "repository/link"), { code: "ENOENT" });

    const fallback = `${TOLD}If that is not installed, use \`sh test.sh\`.\n`;
    const { json } = await takeTurn(first, { "harness/AGENTS.md": fallback, "proposal.json": { done: true } });
    t.match((await ralph(["apply", json.dir, "--json"])).json, { applied: true, sandboxLines: { length: 0 } });
  },
);

t.test(
  "one call's digest leads with the failing call, and apply flags what is true only of the sandbox",
  needsSandbox(),
  async (t) => {
    const { json, server } = await onRepository(
      t,
      [adding("uvtool is not available, so use `sh test.sh`.")],
      ["--max-runs", 30],
    );
    t.match(
      server.proposals[0],
      /## Calls that failed.*uvtool: .*not found.*## The sandbox.*## Failures.*Its calls:.*uvtool run test.sh\n {2}failed: /s,
    );
    t.same((await ralph(["apply", json.dir, "--dry-run", "--json"])).json.sandboxLines, [
      {
        path: "AGENTS.md",
        line: 2,
        text: "uvtool is not available, so use `sh test.sh`.",
        change: "added",
        program: "uvtool",
      },
    ]);
    t.match(
      (await ralph(["apply", json.dir])).stdout,
      /right only for the sandbox.*AGENTS.md:2, added.*the sandbox had no uvtool.*Wrote/s,
    );
  },
);

t.test(
  "an agent explores the folder in the sandbox, and drafts a first AGENTS.md as a file",
  needsSandbox(),
  async (t) => {
    const suite = repositorySuite();
    const seen = [];
    const agent = (body) => {
      if (!textOf(body).includes("# Improve this agent's harness")) return obedient(body);
      seen.push(textOf(body));
      return (
        [
          calling(["shell", { command: `cat repository/test.sh ${suite}/bug-8/prompt.md; echo x > summary.md` }]),
          calling(["edit", { path: "harness/AGENTS.md", new: "Run `sh test.sh` first.\n" }]),
        ][turnOf(body)] ?? chat("It did not know how to test.")
      );
    };
    const flags = ["--agent", "tools", "--harness", "none", "--proposer", "agent", "--max-runs", 30];
    const { json, cwd } = await evolved(t, [], flags, { suite, agent });
    t.match(seen[0], "It is empty, so draft a first one, from the repository");
    t.match(seen[1], /grep -q mended bug.txt.*No such file/s);
    t.match(json, {
      promoted: String,
      proposer: "agent",
      proposerSpend: { calls: 3 },
      caveats: { length: 0 },
      proposals: [{ cause: "It did not know how to test." }],
    });
    await ralph(["apply", json.dir], { cwd });
    t.equal(read(cwd, "AGENTS.md"), "Run `sh test.sh` first.\n");
  },
);
