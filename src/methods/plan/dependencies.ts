import { posix } from "node:path";
import { type Changes, overlay, textOf } from "../../../shell/tree.js";
import type { Lab } from "../../lab/lab.js";
import { loadChanges, storeChanges } from "../../record/changes.js";
import { Installer, sandboxForSetUp } from "../../tasks/set-up.js";
import { asTask, inFolder, type Task } from "../../tasks/task.js";
import type { PlanContract } from "./contract.js";
import { dependenciesAdded, isManifest } from "./manifests.js";
import { DependenciesInstalled } from "./steps.js";

/** What brings each lock file up to date with its manifest. A set-up such as "npm ci" refuses one that is not. */
const LOCKING: Readonly<Record<string, string>> = {
  "package-lock.json": "npm install --package-lock-only --ignore-scripts",
  "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile",
  "yarn.lock": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
  "uv.lock": "uv lock",
  "poetry.lock": "poetry lock",
};

type Installation = { readonly added: string[] } & ({ task: Task } | { failure: string });

/**
 * Runs the set-up with the dependencies that the agent added to a manifest, if it added any. The set-up has the network,
 * so it gets the task's own files and those manifests, and none of the agent's code.
 */
export async function installAdded(
  lab: Lab,
  task: Task,
  edits: Changes,
  { setup, sandbox }: { setup: string } & Pick<PlanContract, "sandbox">,
): Promise<Installation | undefined> {
  const { blobs } = lab;
  if (![...edits.keys()].some(isManifest)) return undefined;
  const {
    added,
    changes,
    dependencies = [],
    failure = "",
  } = await lab.step(DependenciesInstalled, async ({ interrupt }) => {
    const accepted = [...edits].flatMap(([path, entry]) => {
      const [before, after] = [task.workspace.get(path), entry].map((each) => textOf(each, blobs));
      const names =
        isManifest(path) && before !== undefined && after !== undefined && dependenciesAdded(path, before, after);
      return names ? { path, entry, names } : [];
    });
    const found = accepted.flatMap(({ names }) => names);
    if (found.length === 0) return { added: found };

    const manifests = new Map(accepted.map(({ path, entry }) => [path, entry]));
    const locking = [...task.workspace.keys()].flatMap((path) => {
      const command = Object.hasOwn(LOCKING, posix.basename(path)) && LOCKING[posix.basename(path)];
      const folder = posix.dirname(path);
      const covers = accepted.some((each) => folder === "." || each.path.startsWith(`${folder}/`));
      const isOfKind = accepted.some((each) => each.path.endsWith(".json") === !/^(uv|poetry)/.test(command || ""));
      return command && covers && isOfKind ? `(${inFolder(folder, command)}) || exit` : [];
    });
    const installed = await new Installer(lab.dir, blobs).install(
      {
        ...task,
        workspace: overlay(task.workspace, manifests),
        // The comment keeps an earlier set-up from being reused for its unchanged lock file.
        settings: {
          ...task.settings,
          setup: [`# ${storeChanges(manifests, blobs).doc}`, ...locking, setup].join("\n"),
        },
      },
      sandboxForSetUp(sandbox),
      interrupt,
    );
    if ("failure" in installed) return { added: found, failure: installed.failure };
    return {
      added: found,
      changes: storeChanges(new Map([...manifests, ...installed.locks]), blobs),
      dependencies: installed.dependencies,
    };
  });
  if (added.length === 0) return undefined;
  if (!changes) return { added, failure };
  const kept = task.dependencies.filter(({ path }) => !dependencies.some((made) => made.path === path));
  const workspace = overlay(task.workspace, loadChanges(changes, blobs));
  return { added, task: asTask({ ...task, workspace, dependencies: [...kept, ...dependencies] }, blobs) };
}
