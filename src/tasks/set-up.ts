import { hash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import * as z from "zod";
import { keepPackageManagers } from "../../shell/caches/node.js";
import { Checkout, readEntry } from "../../shell/checkout.js";
import { withTimeLimit } from "../../shell/clock.js";
import { nonFolderIn, removeFolder, walk } from "../../shell/folder.js";
import { relocateEnvironment } from "../../shell/relocate.js";
import type { Sandbox } from "../../shell/sandbox.js";
import { type Dependency, SandboxDirs } from "../../shell/sandbox-dirs.js";
import { SANDBOXES } from "../../shell/sandboxes.js";
import { withTaskNeeds } from "../../shell/services.js";
import { EMPTY, foldersIn, type Store, sameEntry, sorted, type Tree, textOf } from "../../shell/tree.js";
import { readTree } from "../input/files.js";
import { readJson } from "../input/json.js";
import type { Contract } from "../record/contract.js";
import { fingerprint } from "../stats/draws.js";
import { pinsOf } from "./pins.js";
import type { TaskContent } from "./task.js";
import { isDependencyFolder } from "./working-tree.js";

const SETUP_TIMEOUT_S = 1800;

/** `locks` are the lock files that the set-up changed. */
type Installed = { dependencies: Dependency[]; locks: Tree } | { failure: string };

/** A set-up needs the network, which only bubblewrap can open to a sandbox. */
export const sandboxForSetUp = ({ kind, mounts, resources }: Contract["sandbox"]): Sandbox =>
  SANDBOXES[kind === "bubblewrap" ? kind : "off"].open({ mounts, resources, hidden: [] });

/** Runs tasks' set-up commands, once for each lock file and system, and keeps the dependency folders that they make in the suite. */
export class Installer {
  readonly #started = new Map<string, Promise<Made | { failure: string }>>();
  readonly #cache: string;

  constructor(
    suite: string,
    private readonly store: Store,
  ) {
    this.#cache = join(suite, ".dependencies");
  }

  async install(task: TaskContent, sandbox: Sandbox, interrupt: AbortSignal): Promise<Installed> {
    const { setup } = task.settings;
    if (!setup) return { dependencies: [], locks: EMPTY };
    const pins = task.settings.pinned ? pinsOf(task.workspace, this.store) : "";
    const key = fingerprint(setup, lockOf(task, this.store), ...surroundingsOf(task), ...(pins ? [pins] : []));
    const kept = join(this.#cache, key);
    const started = this.#started.get(key) ?? this.#install(kept, task, { setup, pins }, sandbox, interrupt);
    this.#started.set(key, started);
    const made = await started;
    if ("failure" in made) return made;
    // Other tasks share these folders, so a copy of this file would be another commit's, and may hold the solution.
    const copied = made.copies.find((path) => task.solution.has(path));
    if (copied)
      return {
        failure: `it copies ${copied} into a dependency folder. Install the project as editable or linked, as with "pip install -e ."`,
      };
    return {
      dependencies: made.folders.map((path) => ({ path, source: realpathSync(join(kept, "in", path)) })),
      locks: readTree(join(kept, "locks"), this.store, made.locks),
    };
  }

  async #install(
    kept: string,
    task: TaskContent,
    { setup, pins }: { setup: string; pins: string },
    sandbox: Sandbox,
    interrupt: AbortSignal,
  ): Promise<Made | { failure: string }> {
    const list = join(kept, "made.json");
    if (!existsSync(list)) {
      mkdirSync(this.#cache, { recursive: true });
      writeFileSync(join(this.#cache, ".gitignore"), "*\n");
      // Beside the cache, so that the result is moved into place in one step.
      const scratch = realpathSync(mkdtempSync(join(this.#cache, "incoming-")));
      try {
        const workspace = join(scratch, "workspace");
        const result = join(scratch, "result");
        for (const folder of [workspace, result]) mkdirSync(folder);
        const dirs = new SandboxDirs(
          scratch,
          { mountPoint: task.mountPoint, dependencies: [] },
          new Checkout(workspace, this.store),
          () => {},
        );
        dirs.checkout.setTree(task.workspace);
        writeFileSync(join(dirs.tmp, "pins.txt"), pins);
        const script = [
          // What a judge writes to a dependency folder is thrown away, so each would compile the test runner anew.
          "export UV_COMPILE_BYTECODE=1",
          ...(hasGoModule(task.workspace) ? [OWN_GO_MODULES] : []),
          ...(pins ? ['export PIP_CONSTRAINT="$TMPDIR/pins.txt" UV_CONSTRAINT="$TMPDIR/pins.txt"'] : []),
          setup,
        ].join("\n");
        const withNeeds = withTaskNeeds(sandbox, { ...task.settings, services: [] }, "agent");
        const exit = await withTimeLimit(SETUP_TIMEOUT_S, interrupt, (signal) =>
          withNeeds.run(dirs, { script, network: true, signal }),
        );
        interrupt.throwIfAborted();
        if (exit.exitCode !== 0)
          return {
            failure: exit.aborted
              ? `it took over ${SETUP_TIMEOUT_S} s`
              : exit.output
                  .replaceAll(/^( +at |\[notice\] ).*\n/gm, "")
                  .trim()
                  .slice(-400)
                  // The cut seldom falls at the start of a line.
                  .replace(/^(?=[\s\S]{400}).{0,120}\n/, ""),
          };
        const folders = dependencyFolders(workspace, foldersIn(task.workspace));
        for (const path of folders) {
          mkdirSync(dirname(join(result, "in", path)), { recursive: true });
          renameSync(join(workspace, path), join(result, "in", path));
          // Outside bubblewrap the set-up ran at the temporary path, so rewrite that to the task's mount point.
          relocateEnvironment(join(result, "in", path), { from: workspace, to: task.mountPoint });
        }
        const packages = folders.find((path) => posix.basename(path) === "node_modules");
        if (packages) keepPackageManagers(dirs, join(result, "in", packages));
        const copies = copiesIn(result, task.workspace);
        const locks = keepChangedLocks(workspace, task.workspace, join(result, "locks"), this.store);
        writeFileSync(join(result, "made.json"), JSON.stringify({ folders, copies, locks }));
        if (!existsSync(list)) renameSync(result, kept);
      } finally {
        removeFolder(scratch);
      }
    }
    return readJson(list, Made);
  }
}

const hasGoModule = (workspace: Tree): boolean =>
  [...workspace.keys()].some((path) => posix.basename(path) === "go.mod");

/** The user's module cache is read-only here. So Go gets one of its own, and looks in the user's before it downloads. */
const OWN_GO_MODULES =
  'export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" GOMODCACHE="$TMPDIR/go-modules"';

const Made = z.object({
  folders: z.array(z.string()),
  copies: z.array(z.string()),
  locks: z.array(z.string()).default([]),
});
type Made = z.infer<typeof Made>;

/** Copies the lock files of `before` that now differ in `workspace` to the folder `to`, and gives their paths. */
function keepChangedLocks(workspace: string, before: Tree, to: string, store: Store): string[] {
  const changed: Tree = new Map(
    [...before].flatMap(([path, entry]) => {
      const isLock = LOCK_FILE.test(posix.basename(path)) && !nonFolderIn(workspace, dirname(path));
      const now = isLock ? readEntry(join(workspace, path), store) : undefined;
      return now && "file" in now && !sameEntry(now, entry) ? [[path, now] as const] : [];
    }),
  );
  mkdirSync(to);
  new Checkout(to, store).setTree(changed);
  return [...changed.keys()];
}

/**
 * The workspace's files that stand in `folder` too, under the same name. A Python package's metadata is left out: even an
 * editable install copies its licence and its list of authors there.
 */
function copiesIn(folder: string, workspace: Tree): string[] {
  const names = new Set([...workspace.keys()].map((path) => posix.basename(path)));
  const found = new Set<string>();
  walk(
    folder,
    (path, entry) => {
      const content = entry.isFile() && names.has(entry.name) ? readFileSync(join(folder, path)) : undefined;
      if (content?.length) found.add(`${hash("sha256", content)} ${entry.name}`);
    },
    (path) => !path.endsWith(".dist-info"),
  );
  return [...workspace]
    .filter(([path, entry]) => "file" in entry && found.has(`${entry.file.blob} ${posix.basename(path)}`))
    .map(([path]) => path);
}

/** Anything else that a set-up made, such as a build, belongs to one commit and would be stale for the next. */
function dependencyFolders(workspace: string, own: ReadonlySet<string>): string[] {
  const found: string[] = [];
  walk(
    workspace,
    () => {},
    (path) => {
      if (!own.has(path) && isDependencyFolder(join(workspace, path))) found.push(path);
      return own.has(path);
    },
  );
  return found.sort();
}

/** What else shapes a set-up's result: a virtual environment is good only for the Python and the place that it was made with. */
function surroundingsOf({ settings: { python, root, workdir, env = {} } }: TaskContent): unknown[] {
  const named = Object.entries({ python, root, workdir }).filter(([, value]) => value !== undefined);
  return [...named, ...sorted(new Map(Object.entries(env)))];
}

const LOCK_FILE =
  /^(package-lock\.json|npm-shrinkwrap\.json|(yarn|bun|uv|poetry|Pipfile|Gemfile|Cargo|composer)\.lock|pnpm-lock\.yaml|go\.sum)$/;
const MANIFEST = /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|Gemfile|go\.mod|Cargo\.toml|composer\.json)$/;

/** What decides the dependencies: the lock files, or without one the manifests, less what changes at every release. */
function lockOf({ workspace }: TaskContent, store: Store): unknown[] {
  const named = (pattern: RegExp) => sorted(workspace).filter(([path]) => pattern.test(posix.basename(path)));
  // Go refuses a vendor folder that was made for another go.mod.
  if (named(LOCK_FILE).length > 0) return [...named(LOCK_FILE), ...named(/^go\.mod$/)];
  const packages = named(/^package\.json$/).map(([path, entry]) => [
    path,
    textOf(entry, store)?.match(/"(\w*[dD]ependencies|workspaces|overrides)":\s*(\{[^}]*|\[[^\]]*)/g),
  ]);
  return [...named(MANIFEST), ...packages];
}
