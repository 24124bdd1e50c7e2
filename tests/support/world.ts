import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { removeFolder } from "../../shell/folder.js";
import { findProgram } from "../../shell/toolchains.js";
import { bytesOf } from "./packs.js";
import { COVERAGE, runWarm } from "./warm.js";

export const ROOT = resolve(".");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "ralph-tests-")));
process.on("exit", () => removeFolder(scratch));

/** A new folder that holds these files. An object is written as JSON. */
export function folder(files = {}) {
  return write(mkdtempSync(join(scratch, "f")), files);
}

export function write(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(
      join(dir, path),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return dir;
}

export const read = (...path) => readFileSync(join(...path), "utf8");

export function git(cwd, ...args) {
  const result = spawnSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
    cwd,
    encoding: "utf8",
  });
  if (result.status !== 0) throw new Error(result.stderr);
  return result.stdout;
}

export const BROKEN = "exports.add = (a, b) => a - b;\n";
export const FIXED = "exports.add = (a, b) => a + b;\n";
export const FIX = `printf '%s\\n' '${FIXED.trim()}' > add.js`;
export const ADD_TEST = `const { test } = require("node:test");
const assert = require("node:assert");
const { add } = require("./add.js");
test("adds zero", () => assert.equal(add(1, 0), 1));
test("adds two", () => assert.equal(add(1, 2), 3));
`;

/** A committed repository whose second test fails. */
export function repository(files = {}) {
  const dir = folder({
    "add.js": BROKEN,
    "add.test.js": ADD_TEST,
    "package.json": { scripts: { test: "node --test" } },
    ...files,
  });
  git(dir, "init", "-q");
  git(dir, "add", "-A");
  git(dir, "commit", "-qm", "start");
  return dir;
}

/** The files of a task with hidden tests, for `folder`. */
export const addTask = (id, files = {}) =>
  Object.fromEntries(
    Object.entries({
      "task.json": { judge: "node --test" },
      "prompt.md": "Make `add` in `add.js` add.",
      "workspace/add.js": BROKEN,
      "hidden/add.test.js": ADD_TEST,
      "solution/add.js": FIXED,
      ...files,
    })
      .filter(([, content]) => content !== null)
      .map(([path, content]) => [`${id}/${path}`, content]),
  );

/**
 * A built command with a clean environment, so that no real key is ever in reach. On a machine with no sandbox it runs
 * without one; tests of the sandbox itself are skipped there.
 */
function invocation(command, args, { cwd = folder(), env = {}, root = ROOT } = {}) {
  const off =
    command === "ralph" && !hasSandbox && !env.PATH && !args.includes("--sandbox") ? ["--sandbox", "off"] : [];
  const variables = { PATH: process.env.PATH, HOME: process.env.HOME, RALPH_DEBUG: "1", ...env };
  return [join(root, "dist", `${command}.js`), [...args.map(String), ...off], cwd, variables];
}

const withJson = (args, ended) => ({
  ...ended,
  json: args.includes("--json") && ended.code !== null ? JSON.parse(ended.stdout) : undefined,
});

/** Starts a command in a process of its own. `under` is a program that starts it. */
export function start(command, args, { under = [], ...options } = {}) {
  const [file, words, cwd, env] = invocation(command, args, options);
  // Through `env -i`, because tap adds its own loaders to the environment of whatever a test spawns.
  const variables = Object.entries(env).map((pair) => pair.join("="));
  const child = spawn("env", ["-i", ...COVERAGE, ...variables, ...under, process.execPath, file, ...words], { cwd });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  const done = new Promise((resolve) => child.on("close", (code) => resolve(withJson(args, { code, ...output }))));
  return { child, output, done };
}

/** Runs a command to its end. It gets a process of its own if it needs one, or if RALPH_TESTS_COLD is set. */
const finished =
  (command) =>
  async (args, options = {}) =>
    options.under || options.root || /\bNODE_/.test(Object.keys(options.env ?? {})) || process.env.RALPH_TESTS_COLD
      ? start(command, args, options).done
      : withJson(args, await runWarm(...invocation(command, args, options)));

export const ralph = finished("ralph");
export const spine = finished("spine");

/** `ralph run` with a shell command as the agent. */
export const runAgent = (cwd, script, ...flags) =>
  ralph(
    [
      "run",
      "Fix add",
      "--agent-cmd",
      script,
      "--json",
      ...unless(flags, "--judge", "node --test"),
      ...unless(flags, "--attempts", 1),
      ...flags,
    ],
    { cwd },
  );

const unless = (flags, flag, value) => (flags.includes(flag) ? [] : [flag, value]);

export function eventsIn(dir, type) {
  const lines = existsSync(join(dir, "spine.jsonl")) ? read(dir, "spine.jsonl").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).filter((event) => !type || event.type === type);
}

export const dataIn = (dir, type) => eventsIn(dir, type).map(({ data }) => data);

export const blob = (dir, ref) => bytesOf(dir, ref).toString();

/** All the text in an experiment's folder. */
export const everythingIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => read(entry.parentPath, entry.name))
    .join("\n");

export async function until(condition) {
  for (let waited = 0; !condition(); waited += 5) {
    if (waited > 120_000) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(5);
  }
}

/** The ids of the processes whose command line holds `text`. */
export const processesWith = (text) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").includes(text);
    } catch {
      return false;
    }
  });

/** Test options that skip aloud on a user's machine, and fail in CI. */
export function needs(what, isThere) {
  if (!isThere && process.env.CI) throw new Error(`CI must provide ${what}.`);
  return skipUnless(what, isThere);
}

/** Public data sets lie beside the checkout, if anywhere. CI cannot install them, so it skips their tests too. */
export const data = (path) => join(ROOT, "../shared/data", path);
export const needsData = (path) => skipUnless(`../shared/data/${path}`, existsSync(data(path)));

function skipUnless(what, isThere) {
  if (!isThere) console.error(`SKIPPED: some tests need ${what}.`);
  return isThere ? {} : { skip: `needs ${what}` };
}

export const works = (program, ...args) => spawnSync(program, args, { stdio: "ignore" }).status === 0;

/** A folder for PATH that holds Node and these programs, and so no coding CLI of this machine. */
export function onlyPrograms(...names) {
  const bin = folder();
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of names) if (findProgram(name)) symlinkSync(findProgram(name), join(bin, name));
  return bin;
}

export const hasSandbox = works("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true");
export const needsSandbox = () => needs("bubblewrap", hasSandbox);
