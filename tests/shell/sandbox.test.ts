import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { provider } from "../support/provider.js";
import {
  addTask,
  blob,
  dataIn,
  FIX,
  folder,
  needsSandbox,
  onlyPrograms,
  processesWith,
  ROOT,
  ralph,
  read,
  repository,
  runAgent,
} from "../support/world.js";

const SANDBOX = needsSandbox();
const GREP = "grep -q 'a + b' add.js";
const quickly = (script, ...flags) => runAgent(repository(), script, "--judge", GREP, ...flags);
const task = (id) => addTask(id, { "task.json": { judge: GREP } });
const said = (dir) => blob(dir, dataIn(dir, "attempt.worked")[0].said);

t.test("the agent sees no hidden file, other task, experiment, key, home or host port", SANDBOX, async (t) => {
  const { url, requests } = await provider(t, () => "reached");
  // Even a mount of the folder that holds them does not show the suite or the experiment.
  const root = folder({ ...task("suite/a"), ...task("suite/b"), "tool.txt": "mounted" });
  const home = folder({ ".ssh/id_rsa": "private", "bin/hello": "#!/bin/sh\necho from-path" });
  chmodSync(join(home, "bin/hello"), 0o755);
  const script = [
    `cat ${root}/tool.txt; echo; hello`,
    `echo "found:$(find ${root} ${home} . "$HOME" -type f | sort | tr '\\n' ' ')"`,
    `echo x > ${root}/tool.txt || echo read-only`,
    "env; cat /proc/*/environ",
    `node -e 'fetch("${url}", { method: "POST", body: "{}" }).catch(() => console.log("no network"))'`,
  ].join("\n");
  const env = {
    OPENAI_API_KEY: "sk-real-key-0123456789",
    SOME_TOKEN: "private-token",
    HOME: home,
    PATH: `${home}/bin:${process.env.PATH}`,
  };
  const { json } = await ralph(
    ["eval", "suite", "--agent-cmd", script, "--model", "sim", "--mount", root, "--out", "out", "--json"],
    { cwd: root, env },
  );
  const output = said(json.dir);
  t.match(output, /^mounted\nfrom-path\n/);
  t.same(
    /found:(.*)/.exec(output)[1].trim().split(" ").sort(),
    ["./add.js", `${home}/bin/hello`, `${root}/tool.txt`].sort(),
  );
  t.match(output, /read-only/);
  t.match(output, /no network/);
  t.match(output, /OPENAI_API_KEY=ralph-/);
  t.notMatch(output, /sk-real-key|private-token/);
  t.equal(requests.length, 0);
});

for (const [mode, options] of [
  ["auto", SANDBOX],
  ["off", {}],
]) {
  t.test(
    `with --sandbox ${mode}, a detached child is gone before judging, and the work is judged`,
    options,
    async (t) => {
      const mark = `77${process.pid}`;
      const child = `node -e 'require("child_process").spawn("sleep", ["${mark}"], { detached: true, stdio: "inherit" }).unref()'`;
      const { json } = await quickly(`${FIX}; ${child}`, "--sandbox", mode);
      t.equal(json.outcome, "green");
      t.equal(json.sandbox, mode === "off" ? "off" : "bubblewrap");
      if (process.platform === "linux") t.same(processesWith(`sleep ${mark}`), []);
    },
  );

  t.test(`with --sandbox ${mode}, an agent that never exits is ended, and the work is judged`, options, async (t) => {
    const { json } = await quickly(`${FIX}; echo done; trap '' TERM; sleep 600`, "--sandbox", mode, "--timeout", 1);
    t.equal(json.outcome, "green");
    t.equal(dataIn(json.dir, "attempt.worked")[0].ending, "timed-out");
  });
}

t.test("the code under test cannot reach the machine from inside the judge", SANDBOX, async (t) => {
  const outside = join(folder(), "escaped");
  const { json } = await runAgent(
    repository(),
    `${FIX}; echo 'try { require("fs").writeFileSync("${outside}", "") } catch {}' >> add.js`,
  );
  t.equal(json.outcome, "green");
  t.notOk(existsSync(outside));
});

t.test("pipes, unreadable files and odd names in the workspace do not stop a run", async (t) => {
  const { json } = await quickly(
    `${FIX}; mkfifo pipe; mkdir locked; echo a > locked/a; chmod 000 locked/a locked; touch "$(printf 'bad\\377')"; mkdir .git; touch .git/x`,
  );
  t.match(json, { outcome: "green", applied: true });
  t.same(
    json.files.filter((path) => !path.startsWith("bad")),
    ["add.js", "locked/a"],
  );
});

t.test("without a sandbox, only the simulated model on a bundled suite runs unasked", async (t) => {
  const env = { PATH: onlyPrograms("grep") };
  const bundled = await ralph(["eval", join(ROOT, "tasks/house-rules/cache-key"), "--model", "sim", "--json"], { env });
  t.match(bundled, { code: 0, stderr: /sandbox +off/, json: { sandbox: "off", total: 1 } });
  const own = folder(task("a"));
  t.match(await ralph(["eval", own, "--model", "sim"], { env }), {
    code: 2,
    stderr: /apt-get install bubblewrap.*--sandbox off/,
  });
  t.match(await ralph(["eval", "house-rules", "--agent-cmd", "true"], { env }), { code: 2 });
  t.match(await ralph(["eval", own, "--model", "sim", "--sandbox", "off", "--json"], { env }), {
    code: 0,
    json: { sandbox: "off" },
  });
});

t.test("the parts of /etc that programs need read as they do outside, and cannot be written", SANDBOX, async (t) => {
  const script =
    "cat /etc/hosts /etc/os-release; id -un; echo x 2>/dev/null >>/etc/hosts || echo refused; ls /etc/shadow /run/etc/shadow 2>/dev/null; :";
  const { json } = await quickly(script, "--attempts", 1);
  t.equal(said(json.dir), `${read("/etc/hosts")}${read("/etc/os-release")}agent\nrefused`);
  const whole = await quickly("id -un; test -f /etc/shells && echo shown", "--attempts", 1, "--mount", "/etc");
  t.equal(said(whole.json.dir), "agent\nshown");
  const zone = await quickly("test -L /etc/localtime || echo file", "--attempts", 1);
  t.equal(said(zone.json.dir), "file", "Node would take the time zone's name from a link");
});
