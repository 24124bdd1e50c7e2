import { git, ralph, read, write } from "./world.js";

export const testOf = (name, ...checks) =>
  `const { test } = require("node:test");\nconst assert = require("node:assert");\n${checks.map((check, n) => `test("${name} ${n}", () => assert.ok(require("./${name}.js")${check}));\n`).join("")}`;

export function commit(cwd, message, files) {
  git(write(cwd, files), "add", "-A");
  git(cwd, "commit", "-qm", message);
  return git(cwd, "rev-parse", "HEAD").slice(0, 12);
}

export const mine = (cwd, suite, ...flags) =>
  ralph(
    [
      "tasks",
      "from-git",
      ".",
      "--to",
      suite,
      "--repeats",
      2,
      "--json",
      ...(flags.includes("--judge") ? [] : ["--judge", "node --test"]),
      ...flags,
    ],
    { cwd },
  );

export const taskOf = (suite, id) => JSON.parse(read(suite, id, "task.json"));
