import { spawnSync } from "node:child_process";
import { join } from "node:path";
import t from "tap";
import { folder, ROOT, read } from "./support/world.js";

/** Runs a linter in a folder of these files, without tap's loaders. */
function lint(files, program, ...args) {
  const argv = ["-u", "NODE_OPTIONS", process.execPath, join(ROOT, program), ...args];
  return spawnSync("env", argv, { cwd: folder(files), encoding: "utf8" });
}

const cruise = (files) =>
  lint(
    { "package.json": { type: "module" }, ".dependency-cruiser.js": read(ROOT, ".dependency-cruiser.js"), ...files },
    "node_modules/.bin/depcruise",
    ".",
  );

t.test("the import rules refuse each kind of bad import, and no good one", async (t) => {
  const good = {
    "src/cli/main.ts": 'import "../index.js"; import "../../shell/process.js"; export type Main = 1;',
    "src/index.ts": 'import "./library/calls.js";',
    "src/library/calls.ts": 'import "../input/text.js";',
    "src/input/text.ts": 'import "../../spine/log.js";',
    "shell/process.ts": 'import "node:child_process"; import "execa";',
    "spine/log.ts": "",
    "tests/a.test.ts": 'import "node:child_process";',
    "node_modules/execa/index.js": "",
  };
  t.match(cruise(good), { status: 0 });

  const bad = [
    ["imports-point-down", "src/lab/value.ts", 'import "../cli/main.js";'],
    ["imports-point-down", "src/record/type.ts", 'import type { Main } from "../cli/main.js";'],
    ["imports-point-down", "src/record/inline-type.ts", 'export type A = import("../cli/main.js").Main;'],
    ["imports-point-down", "src/project/lazy.ts", 'await import("../index.js");'],
    ["every-file-has-a-layer", "src/cli/stray.ts", 'import "../extras/a.js";'],
    ["shell-and-spine-stand-alone", "shell/up.ts", 'import "../src/input/text.js";'],
    ["shell-and-spine-stand-alone", "shell/across.ts", 'import "../spine/log.js";'],
    ["shell-and-spine-stand-alone", "spine/across.ts", 'import "../shell/process.js";'],
    ["no-circles", "src/stats/a.ts", 'import type { B } from "./b.js";'],
    ["one-owner-of-processes", "src/tasks/spawn.ts", 'import "node:child_process";'],
    ["one-owner-of-processes", "shell/execa.ts", 'import "execa";'],
    ["imports-resolve", "src/tasks/lost.ts", 'import "./nowhere.js";'],
  ];
  const { status, stdout } = cruise({
    ...good,
    "src/extras/a.ts": "",
    "src/stats/b.ts": 'export type B = 1; await import("./a.js");',
    ...Object.fromEntries(bad.map(([, path, text]) => [path, text])),
  });
  t.not(status, 0);
  t.same(
    [...stdout.matchAll(/error (\S+): (\S+)/g)].map(([, rule, path]) => `${rule} ${path}`).sort(),
    bad.map(([rule, path]) => `${rule} ${path}`).sort(),
  );
});

const KERNEL = ["cli", "report", "experiment", "lab", "runners", "models", "record"];

const checkNames = (files) =>
  lint(
    {
      ...Object.fromEntries(KERNEL.map((name) => [`src/${name}/empty.ts`, ""])),
      "src/methods/run/run.ts": "",
      "src/methods/anneal/run.ts": 'contract.method === "anneal";',
      "src/methods/shared/text.ts": "",
      "src/agents/script/agent.ts": "",
      "src/agents/clis/clis.ts": "export const CLIS = { claude, newcomer };",
      ...files,
    },
    ".ci/lint-names.js",
  );

t.test("the kernel may use a name as an ordinary word", async (t) => {
  const ordinary = `of === "run"; request.method === "POST"; agent.runsAs === "script"; kind === "shared";
    type Cap = { of: "run" | "experiment" }; a.method === b.method; const said = "anneal";`;
  t.match(checkNames({ "src/models/caps.ts": ordinary, "src/record/format-1/keys.ts": 'method === "run";' }), {
    status: 0,
  });
});

t.test("the kernel may not compare the name of a method or an agent, even of a new one", async (t) => {
  const bad = [
    'contract.method === "run";',
    '"run" !== summary?.method;',
    'anything === "anneal";',
    'switch (method) { case "run": }',
    '["run", "other"].includes(contract.method ?? "");',
    'const SOME = new Set(["run"] as const); SOME.has(method);',
    'const { method: kind } = contract; kind === "run";',
    "/^(other|run)$/.test(method);",
    "({ run: 1 })[contract.method];",
    'type A = Extract<Contract, { method: "run" | "other" }>;',
    'type B = ContractOf<"run">;',
    'contract.agent?.name === "script";',
    'via.startsWith("newcomer");',
  ];
  const paths = bad.map((_, index) => `src/${KERNEL[index % KERNEL.length]}/deep/${index}.ts`);
  const { status, stderr } = checkNames(Object.fromEntries(paths.map((path, index) => [path, bad[index]])));
  t.equal(status, 1);
  for (const [index, path] of paths.entries()) t.match(stderr, `${path}:1: compares the name`, bad[index]);
});
