import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { SandboxDirsPool } from "../../shell/sandbox-dirs.js";
import { unconfined } from "../../shell/unconfined.js";
import { cliProvider } from "../support/cli-provider.js";
import { provider } from "../support/provider.js";
import { cliEnv, needsCli } from "../support/tools.js";
import { store, tree } from "../support/trees.js";
import {
  addTask,
  blob,
  dataIn,
  FIX,
  folder,
  needs,
  needsSandbox,
  ralph,
  read,
  repository,
  runAgent,
  works,
} from "../support/world.js";

const SANDBOX = needsSandbox();
const GREP = "grep -q 'a + b' add.js";
const [version] = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
const PG = `/usr/lib/postgresql/${version}/bin`;

t.test(
  "at --jobs 2, each agent and each judge has its own fresh PostgreSQL on the same port",
  { ...SANDBOX, ...needs("PostgreSQL", existsSync(`${PG}/initdb`)) },
  async (t) => {
    const psql = `${PG}/psql -v ON_ERROR_STOP=1 -qAt`;
    const task = {
      judge: `${psql} -f schema.sql -c 'insert into items values (1)' -c 'select count(*) from items' | grep -x 1`,
      env: { PGHOST: "127.0.0.1", PGDATABASE: "postgres" },
      services: [
        {
          name: "postgres",
          start: `${PG}/initdb -N -D "$SERVICE_DIR" && ${PG}/postgres -D "$SERVICE_DIR" -k /tmp -F`,
          ready: `${PG}/pg_isready`,
          timeoutS: 120,
        },
      ],
    };
    const suite = folder({ "a/task.json": task, "a/prompt.md": "Write the schema.", "a/workspace/schema.sql": "" });
    // A second agent or judge on the same server would fail to create the table.
    const agent = `${psql} -c 'create table items (id int)' && sleep 1 && echo 'create table items (id int);' > schema.sql`;
    t.match((await ralph(["eval", suite, "--agent-cmd", agent, "--trials", 2, "--jobs", 2, "--json"])).json, {
      passed: 2,
      total: 2,
    });
  },
);

t.test("a service that will not start is the judge's fault, unless the agent broke it", async (t) => {
  const outcome = async (start, agent, timeoutS = 60) => {
    const services = [{ name: "db", start, ready: 'test -f "$SERVICE_DIR/up"', timeoutS }];
    const suite = folder(addTask("a", { "task.json": { judge: GREP, services } }));
    return (await ralph(["eval", suite, "--agent-cmd", agent, "--json"])).json.runs[0];
  };
  t.match(await outcome("echo no such table; false", FIX), {
    outcome: "judge-fault",
    reason: /no such table\nThe service db did not start/,
  });
  t.match(await outcome("sleep 60", FIX, 1), { outcome: "judge-fault" });
  const start = 'test ! -f broken && touch "$SERVICE_DIR/up"';
  t.match(await outcome(start, FIX), { outcome: "green" });
  t.match(await outcome(start, `${FIX}; touch broken`), { outcome: "red", reason: "no-verdict" });
});

t.test("the judge has a network only when asked, on the record, and the agent still has none", SANDBOX, async (t) => {
  const { url } = await provider(t, () => "reached");
  const reach = `node -e 'http.request("${url}", { method: "POST" }, () => process.exit()).end("{}")'`;
  const run = async (...flags) =>
    (await runAgent(repository(), `${reach} || ${FIX}`, "--judge", `${GREP} && ${reach}`, ...flags)).json;
  t.equal((await run()).outcome, "red");
  const { outcome, dir } = await run("--judge-network");
  t.same([outcome, dataIn(dir, "experiment.started")[0].contract.sandbox.judgeNetwork], ["green", true]);
});

t.test("a workspace that is used again holds nothing of its last user", async (t) => {
  const dirPools = new SandboxDirsPool(folder(), store);
  const enter = async (files, script) => {
    const dirs = dirPools.acquire({ mountPoint: "/workspace", dependencies: [] });
    dirs.checkout.setTree(tree(files));
    const { output } = await unconfined().run(dirs, { script, signal: new AbortController().signal });
    if (script.includes("scanned")) dirs.checkout.scan((path) => path === "ignored/");
    dirs.release();
    return { output, workspace: dirs.workspace };
  };
  const files = { "a.txt": "one", "lib/b.txt": "two", "lib/c.txt": "three" };
  const LOOK = "find . | sort; cat a.txt lib/*; ls -l a.txt lib/c.txt | cut -c1-12; ls -A $TMPDIR";
  const first = await enter(files, LOOK);
  for (const scanned of ["", "scanned"]) {
    const mess = `cp -p a.txt t; printf ONE > a.txt; touch -r t a.txt; rm lib/b.txt; chmod 600 lib/c.txt; mkdir -p ignored/x empty .git; touch .git/x $TMPDIR/x; mkfifo pipe # ${scanned}`;
    await enter({ ...files, "hidden/gold": "x" }, mess);
    t.same(await enter(files, LOOK), first);
  }
});

const RUNTIME = {
  ...SANDBOX,
  ...needs("socat, ripgrep and curl", works("socat", "-V") && works("rg", "-V") && works("curl", "-V")),
};

t.test(
  "sandbox-runtime, the back end for macOS, hides the suite and the home and opens only the gateway",
  RUNTIME,
  async (t) => {
    const { flags, requests } = await provider(t, () => "through the gateway");
    const other = await provider(t, () => "elsewhere");
    const suite = folder(addTask("a", { "task.json": { judge: GREP } }));
    const home = folder({ "private.txt": "HOME-SECRET" });
    const outside = join(folder(), "escaped");
    const script = [
      `cat ${suite}/a/solution/add.js ${home}/private.txt; touch ${outside}`,
      `curl -s -d '{"messages":[{"role":"user","content":"hi"}]}' -H "authorization: Bearer $OPENAI_API_KEY" $OPENAI_BASE_URL/chat/completions`,
      `curl -s -d '{}' ${other.url}`,
      FIX,
    ].join("\n");
    const { json } = await ralph(
      ["eval", suite, "--sandbox", "sandbox-runtime", "--agent-cmd", script, ...flags, "--json"],
      { env: { HOME: home } },
    );
    t.match(json, { passed: 1, sandbox: "sandbox-runtime" });
    const said = blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said);
    t.match(said, "through the gateway");
    t.notMatch(said, /a \+ b|HOME-SECRET/);
    t.same([requests.length, other.requests.length, existsSync(outside)], [1, 0, false]);
    t.match((await runAgent(repository(), "true", "--sandbox", "sandbox-runtime", "--judge", "kill -TERM $$")).json, {
      outcome: "judge-fault",
    });
  },
);

t.test("a real CLI reaches the gateway from sandbox-runtime", { ...RUNTIME, ...needsCli("pi") }, async (t) => {
  const { flags } = await cliProvider(t, (results) => (results === 0 ? { run: FIX } : "Done."));
  const cwd = repository();
  const { json } = await ralph(
    ["run", "Fix add", "--judge", GREP, "--sandbox", "sandbox-runtime", "--agent", "pi", ...flags, "--json"],
    { cwd, env: cliEnv() },
  );
  t.same([json.outcome, json.files, read(cwd, "add.js").includes("a + b")], ["green", ["add.js"], true]);
});
