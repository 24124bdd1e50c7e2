import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, posix, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { bubblewrap, bubblewrapProblem } from "../../../shell/bubblewrap.js";
import { removeFolder } from "../../../shell/folder.js";
import { isToolCache } from "../../../shell/ignored.js";
import { SandboxDirsPool } from "../../../shell/sandbox-dirs.js";
import { withTaskNeeds } from "../../../shell/services.js";
import { type Changes, difference, EMPTY, foldersOf, overlay, type Store, type Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { inside, isFolder, listFolder, readTree } from "../../input/files.js";
import { check } from "../../input/json.js";
import { readText } from "../../input/text.js";
import { REWARD_MARK } from "../rules/reward.js";
import { Seconds, type TaskSettings } from "../task.js";
import { layoutOf } from "./dockerfile.js";
import { type Format, goldOf, type ImportContext, type Made } from "./format.js";
import { folderIn, NO_ROOT, rootFor } from "./system.js";

const Timed = z.object({ timeout_sec: Seconds.default(600) }).prefault({});
const TaskToml = z.object({
  metadata: z
    .object({
      category: z.string().optional(),
      difficulty: z.string().optional(),
      tags: z.array(z.string()).optional(),
    })
    .default({}),
  verifier: Timed,
  agent: Timed,
  environment: z.object({ workdir: z.string().optional() }).default({}),
  steps: z.array(z.unknown()).optional(),
});
type TaskToml = z.infer<typeof TaskToml>;

/**
 * Harbor's tests/ and solution/ are put in the workspace under this name, and moved to where its scripts expect them.
 */
const STAGING_FOLDER = ".harbor";
const unpack = (name: string): string =>
  `mkdir -p /${name} /logs/verifier && cp -a ${STAGING_FOLDER}/. /${name} && rm -rf ${STAGING_FOLDER} || exit 127`;
const JUDGE = `${unpack("tests")}; rm -f /logs/verifier/reward.*; bash /tests/test.sh; echo; echo '${REWARD_MARK}'; cat /logs/verifier/reward.txt 2>/dev/null || cat /logs/verifier/reward.json`;

export const harbor: Format = {
  flags: ["root", "python"],
  *read(source, importContext) {
    const all = listFolder(source)
      .filter((path) => posix.basename(path) === "task.toml")
      .map((path) => resolve(source, path, ".."));
    const known = new Set(all);
    const folders = all.filter((folder) => !foldersOf(folder).some((above) => known.has(above)));
    if (folders.length === 0)
      throw new InputError(`${source}: it holds no Harbor task. That is a folder with a task.toml.`);
    for (const folder of folders) {
      const where = join(folder, "task.toml");
      const toml = readToml(where);
      const tags = [toml.metadata.category, toml.metadata.difficulty, toml.metadata.tags].flatMap((tag) => tag || []);
      yield {
        where,
        id: basename(folder),
        prefix: "task",
        tags,
        make: (store) => harborTask(folder, toml, importContext, store),
      };
    }
  },
};

function readToml(file: string): TaskToml {
  try {
    const checked = check(TaskToml, parse(readText(file)));
    if (checked.ok) return checked.value;
    throw new InputError(`${file}: ${checked.error}`);
  } catch (error) {
    throw error instanceof TomlError
      ? new InputError(`${file}, line ${error.line}: ${error.message.split("\n")[0]}.`)
      : error;
  }
}

async function harborTask(folder: string, toml: TaskToml, importContext: ImportContext, store: Store): Promise<Made> {
  const part = (name: string) => (isFolder(join(folder, name)) ? readTree(inside(folder, name), store) : EMPTY);
  const root = rootFor(basename(folder), importContext);
  const context = part("environment");
  const tests = part("tests");
  if (root === null) return NO_ROOT;
  if (toml.steps) return { skipped: "it has several steps" };
  if (context.has("docker-compose.yaml")) return { skipped: "it needs several containers" };
  if (!tests.has("test.sh"))
    throw new InputError(`${join(folder, "tests/test.sh")}: expected a file, but there is none.`);

  const dockerfile = inside(folder, "environment/Dockerfile");
  const layout = layoutOf(existsSync(dockerfile) ? readText(dockerfile) : "", context);
  const workdir = posix.resolve("/", toml.environment.workdir ?? layout.workdir ?? "/app");
  if (workdir === "/") return { skipped: "it works in /, and only the changes in one folder below it are judged" };
  const copied = [...layout.files].filter(([path]) => path.startsWith(`${workdir}/`));
  if (!root && (layout.needsBuild || copied.length < layout.files.size))
    importContext.note("its image was not built, so it runs on this machine's system. --root gives it its own");
  const built = root && folderIn(root, workdir);
  const workspace = built
    ? readTree(built, store)
    : overlay(EMPTY, new Map(copied.map(([path, entry]) => [path.slice(workdir.length + 1), entry])));
  const { PATH, ...portable } = layout.env;
  const env = root ? layout.env : portable;
  const settings: TaskSettings = {
    judge: JUDGE,
    rule: "reward",
    timeoutS: toml.verifier.timeout_sec,
    workdir,
    // The agent may change anything but the hidden tests' folder, as the task is often to edit a file such as a
    // Makefile.
    allow: [`@(!(${STAGING_FOLDER}))`],
    ...(root && { root }),
    ...(importContext.flags.python && { python: importContext.flags.python }),
    ...(Object.keys(env).length > 0 && { env }),
  };
  const scripts = part("solution");
  const solution = scripts.has("solve.sh")
    ? await solved(workspace, scripts, settings, toml.agent.timeout_sec, importContext, store)
    : EMPTY;
  if (solution.size === 0)
    importContext.note("it has no reference, as it has no solve.sh that changes its folder here, without a network");
  return {
    prompt: readText(inside(folder, "instruction.md")).trim(),
    settings,
    workspace,
    hidden: overlay(staged(tests), goldOf(store, {})),
    solution,
  };
}

const staged = (tree: Tree): Tree => new Map([...tree].map(([path, entry]) => [`${STAGING_FOLDER}/${path}`, entry]));

/** Harbor's reference is a script, and a task's is the change that it makes. So the script is run once, in the sandbox. */
async function solved(
  workspace: Tree,
  scripts: Tree,
  settings: TaskSettings,
  seconds: number,
  importContext: ImportContext,
  store: Store,
): Promise<Changes> {
  const problem = await importContext.once("sandbox", bubblewrapProblem);
  if (problem) throw new InputError(`Harbor's tasks need a sandbox, but ${problem}.`);
  const scratch = mkdtempSync(join(tmpdir(), "ralph-solve-"));
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), seconds * 1000);
  try {
    const dirs = new SandboxDirsPool(scratch, store).acquire({ mountPoint: settings.workdir ?? "", dependencies: [] });
    dirs.checkout.setTree(overlay(workspace, staged(scripts)));
    const { exitCode } = await withTaskNeeds(bubblewrap({ mounts: [], hidden: [] }), settings, "agent").run(dirs, {
      script: `${unpack("solution")}; bash /solution/solve.sh`,
      signal: AbortSignal.any([importContext.interrupt, timeout.signal]),
    });
    return exitCode === 0 ? difference(workspace, dirs.checkout.scan(isToolCache).tree) : EMPTY;
  } finally {
    clearTimeout(timer);
    removeFolder(scratch);
  }
}
