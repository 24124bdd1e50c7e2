import { existsSync, mkdirSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { MAX_FILE_BYTES } from "../../shell/checkout.js";
import { removeFolder } from "../../shell/folder.js";
import { Stop } from "../../shell/stop.js";
import { type Changes, type Entry, resolveIn, type Store, type Tree } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { isFolder, listThroughLinks } from "../input/files.js";
import { readBytes, readText } from "../input/text.js";
import { applyChanges } from "../tasks/apply.js";
import type { TaskContent } from "../tasks/task.js";

/** A role that a person or another program plays. Its work is handed over in a folder, between two passes. */

const OUTSIDE_FOLDER = "outside";

/** Ends a pass until the role has worked in `folder`, which is relative to the experiment's. */
export class Waiting extends Stop {
  constructor(
    readonly folder: string,
    message: string,
  ) {
    super("interrupted", message);
  }
}

/** Why this work cannot be taken as it is, if there is a reason. The role may then correct it, and nothing is recorded. */
export type WorkCheck = (changes: Changes) => Promise<string | undefined>;

interface Handover {
  /** The experiment's folder. */
  readonly dir: string;
  readonly place: string;
  readonly role: string;
  /** Its `write` setting lists the files and folders that are read back. */
  readonly brief: TaskContent;
  readonly store: Store;
  readonly problemWith: WorkCheck | undefined;
}

/** The changes that the role has made in its folder. Until there are any, it writes the folder and throws `Waiting`. */
export async function changesFromOutside({ dir, place, role, brief, store, problemWith }: Handover): Promise<Changes> {
  const folder = `${OUTSIDE_FOLDER}/${place.replaceAll("/", "-")}`;
  const root = join(dir, folder);
  if (!existsSync(root)) {
    writeFolder(root, filesFor(brief, store), store);
    throw new Waiting(folder, `it is the ${role}'s turn`);
  }
  try {
    const changes = changesIn(root, brief, store);
    const problem =
      changes.size === 0
        ? `nothing has changed in ${brief.settings.write?.join(" or ")} of ${folder}`
        : await problemWith?.(changes);
    if (problem) throw new InputError(problem);
    return changes;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new Waiting(folder, `it is still the ${role}'s turn: ${error.message.replaceAll(`${root}/`, "")}`);
  }
}

const filesFor = ({ workspace, prompt }: TaskContent, store: Store): Tree =>
  new Map([
    // A link that leads out of the folder could show what is held out.
    ...[...workspace].filter(([path]) => resolveIn(workspace, path) !== undefined),
    ["README.md", { file: store.put(`${prompt}\n`) }],
    // Git ignores an experiment's folder, and so would the search tools of coding agents.
    [".ignore", { file: store.put("!*\n") }],
  ]);

/** The folder appears whole or not at all, as a missing file would be read as one that the role has deleted. */
function writeFolder(root: string, files: Tree, store: Store): void {
  const partial = `${root}.partial`;
  removeFolder(partial);
  mkdirSync(partial, { recursive: true });
  const problem = applyChanges(realpathSync(partial), files, store);
  if (problem) throw new Stop("interrupted", `${root} could not be written: ${problem}`);
  renameSync(partial, root);
}

/** What editors leave beside a file. */
const LEFTOVER = /(^|\/)(\.[^/]*\.sw\w|[^/]*~|#[^/]*#|\.#[^/]*|[^/]+\.(bak|orig))$/;

function changesIn(root: string, { workspace, settings: { write = [] } }: TaskContent, store: Store): Changes {
  const present = write.flatMap((name) => {
    const path = join(root, name);
    if (isFolder(path)) return listThroughLinks(path).map((inner) => `${name}/${inner}`);
    return existsSync(path) ? [name] : [];
  });
  const changes = new Map<string, Entry | null>();
  for (const path of workspace.keys())
    if (write.some((name) => path === name || path.startsWith(`${name}/`)) && !existsSync(join(root, path)))
      changes.set(path, null);
  for (const path of present) {
    const before = workspace.get(path);
    const was = before && "file" in before ? store.get(before.file) : undefined;
    if (was ? was.equals(readBytes(join(root, path), MAX_FILE_BYTES)) : LEFTOVER.test(path)) continue;
    const text = readText(join(root, path));
    if (text !== was?.toString()) changes.set(path, { file: store.put(text) });
  }
  return changes;
}
