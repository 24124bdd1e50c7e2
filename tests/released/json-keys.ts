import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  ADD_TEST,
  addTask,
  FIX,
  FIXED,
  folder,
  git,
  onlyPrograms,
  ROOT,
  ralph,
  repository,
  spine,
  start,
  until,
  write,
} from "../support/world.js";
import { BUILD, keyPaths } from "./snapshot.js";

// No coding CLI or login of this machine may change what is printed. The temporary folder is their own, as an older
// release removes the scratch folders whose locks it cannot read.
const env = {
  PATH: onlyPrograms("sh", "bash", "env", "git", "bwrap", "cat", "sleep"),
  HOME: folder(),
  TMPDIR: folder(),
};

function pathsIn(line, { stdout }) {
  const json = JSON.parse(stdout);
  if (Object.keys(json).join() === "error") throw new Error(`${line}: ${json.error}`);
  return keyPaths(json);
}

/** The key paths of what this command line prints with --json. */
export async function keysOf(line, cwd, ...more) {
  const [program, ...args] = line.split(" ");
  return pathsIn(line, await { ralph, spine }[program]([...args, ...more, "--json"], { ...BUILD, cwd, env }));
}

/** The same for a command that runs until it is stopped, which it is once its output `isReady`. */
export async function keysWhileRunning(line, cwd, isReady) {
  const [program, ...args] = line.split(" ");
  const { child, output, done } = start(program, [...args, "--json"], { ...BUILD, cwd, env });
  await until(() => isReady(output) || child.exitCode !== null).finally(() => child.kill("SIGTERM"));
  return pathsIn(line, await done);
}

export const STORED = join(ROOT, "tests/fixtures/format-1");

export function unpacked(name, to = folder()) {
  mkdirSync(to, { recursive: true });
  execFileSync("tar", ["-xzf", join(STORED, `${name}.tar.gz`), "-C", to]);
  return to;
}

/** A repository with a failing test, a commit to mine, and the inputs of every command. */
export function project() {
  const cwd = repository();
  git(write(cwd, { "add.js": FIXED, "add.test.js": `${ADD_TEST}// Both pass.\n` }), "commit", "-qam", "Make add add");
  git(cwd, "checkout", "-q", "HEAD~", "add.js");
  write(unpacked("inputs", cwd), {
    ...addTask("suite/add"),
    ".gitignore": "evolved\n",
    "questions.jsonl": { question: "Six times seven?", answer: "42" },
    "results.csv": "task,a,b\none,0,1\ntwo,1,1\n",
    "fix.sh": FIX,
  });
  chmodSync(join(cwd, "fix.sh"), 0o755);
  symlinkSync(join(ROOT, "poc/halving.js"), join(cwd, "halving.js"));
  unpacked("evolve", join(cwd, "evolved"));
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "inputs");
  return cwd;
}

/** The quick test only plans these, and the slow one runs them. */
export const LONG_COMMANDS = [
  "ralph compare none facts --tasks rules",
  "ralph cohort cohort.json",
  "ralph probe probe.json",
  "ralph evolve evolve.json",
  "ralph evolve matrix.json",
  "ralph evolve label-free.json",
  "ralph method halving.js --tasks rules --harness none --harness facts",
  "ralph tasks from-git . --to more",
];
