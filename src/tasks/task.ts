import * as z from "zod";
import { Glob } from "../../shell/guard.js";
import type { Dependency } from "../../shell/room.js";
import { quoted, Script, Service } from "../../shell/services.js";
import {
  type Changes,
  EMPTY,
  type Entry,
  isTreePath,
  type Store,
  StoredChanges,
  StoredTree,
  sorted,
  type Tree,
  textOf,
} from "../../shell/tree.js";
import { BlobRef, type Blobs, DocRef } from "../../spine/blobs.js";
import type { Answer } from "../harness/rules.js";
import { BUILT_IN_NAMES } from "./environments/environments.js";
import { RULE_NAMES } from "./rules/rules.js";

/** Node's timers hold up to 24 days. */
export const Seconds = z
  .number()
  .positive()
  .max(7 * 24 * 3600);

const Globs = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(Glob));

export const TaskFile = z.strictObject({
  $schema: z.string().optional(),
  judge: Script.optional(),
  /** Decides by hidden/gold.json: on the judge's output, or with no judge on the one file in `write`. */
  rule: z.enum(RULE_NAMES).optional(),
  timeoutS: Seconds.optional(),
  feedback: z.enum(["full", "counts", "none"]).optional(),
  protect: Globs.optional(),
  allow: Globs.optional(),
  write: Globs.optional(),
  /** Further .gitignore lines. */
  ignore: z.array(z.string()).optional(),
  split: z.enum(["train", "validation", "scorecard"]).optional(),
  group: z.string().min(1).optional(),
  tags: z.array(z.string()).optional(),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).optional(),
  services: z.array(Service).max(20).optional(),
  setup: Script.optional(),
  exclude: z.array(z.string()).optional(),
  /** The hash of a tree in the suite's store, which workspace/ is laid over. */
  base: z
    .string()
    .regex(/^[0-9a-f]{64}$/, "expected a SHA-256")
    .optional(),
  /** The files that the reference deletes. */
  deletes: z.array(z.string()).optional(),
  /** Folders of the suite's .data, by the path at which the workspace shows each. */
  data: z.record(z.string().refine(isTreePath), z.string().refine(isTreePath)).optional(),
  python: z.string().min(1).optional(),
  root: z.string().min(1).optional(),
  workdir: z
    .string()
    .refine(
      (path) => /^\/(?!(proc|dev|run)(\/|$))/.test(path) && isTreePath(path.slice(1)),
      "expected an absolute path, such as /app",
    )
    .optional(),
  /** What the agent works in, in place of the workspace, which is then the environment's own. */
  environment: z
    .union(
      [
        z.enum(BUILT_IN_NAMES),
        z.strictObject({
          command: Script,
          timeoutS: Seconds.optional(),
          finalTool: z.string().min(1).optional(),
        }),
      ],
      `expected one of ${BUILT_IN_NAMES.join(", ")}, or {"command": "..."} with at most "timeoutS" and "finalTool"`,
    )
    .optional(),
  /** A command that tries an answer with no gold, such as by the public tests. It sees nothing of hidden/. */
  probe: Script.optional(),
  /** The brief of the simulated customer. */
  customer: z.string().trim().min(1).optional(),
  turns: z.int().min(1).max(1000).optional(),
  /** Its id and its position in the files that it was imported from. */
  source: z.strictObject({ id: z.string(), position: z.int().min(0) }).optional(),
});
export type TaskSettings = z.infer<typeof TaskFile>;

export interface TaskContent {
  readonly id: string;
  readonly prompt: string;
  readonly settings: TaskSettings;
  readonly workspace: Tree;
  readonly hidden: Tree;
  /** Empty where there is no reference. */
  readonly solution: Changes;
  readonly notes: Tree;
  /** Where the workspace appears in a sandbox. */
  readonly mountPoint: string;
  readonly dependencies: readonly Dependency[];
}

export interface Task extends TaskContent {
  /** Its content hash. */
  readonly ref: DocRef;
}

export const BLANK_TASK: TaskContent = {
  id: "",
  prompt: "",
  settings: { judge: "false" },
  workspace: EMPTY,
  hidden: EMPTY,
  solution: EMPTY,
  notes: EMPTY,
  mountPoint: "/workspace",
  dependencies: [],
};

export const ANSWER_FILE = "answer.txt";
/** A task that has this as its one writable file is judged on the agent's whole reply, unless the agent writes it. */
export const REPLY_FILE = "reply.txt";

/** The first of these that a workspace has is the script agent's `input`. */
export const INPUT_FILES = ["input.txt", "context.txt"] as const;

export const takesReply = ({ write }: TaskSettings): boolean => write?.length === 1 && write[0] === REPLY_FILE;

export const asTask = (content: TaskContent, blobs: Blobs): Task => ({ ...content, ref: storeTask(content, blobs) });

/** What a rule learned from a green on this task must not give away. Of the workspace, the files that changed are open. */
export function answerOf(
  { prompt, settings, workspace, hidden, solution }: TaskContent,
  changes: Changes,
  store: Store,
): Answer {
  const texts = (entries: Iterable<Entry | null | undefined>) =>
    [...entries].flatMap((entry) => textOf(entry, store) ?? []);
  const before = [...solution.keys(), ...changes.keys(), ...hidden.keys()].map((path) => workspace.get(path));
  return {
    taskId: undefined,
    secret: [
      ...[solution, hidden, changes].flatMap((files) => texts(files.values())),
      ...(settings.customer ? [settings.customer] : []),
    ],
    open: [prompt, ...texts(before)],
  };
}

/** A command for the workspace's root that runs `command` in a folder of it. */
export const inFolder = (folder: string, command: string): string =>
  folder ? `cd ${quoted(folder)} || exit 127; ${command}` : command;

export const feedbackOf = ({ settings, hidden }: TaskContent) =>
  settings.feedback ?? (hidden.size > 0 ? "counts" : "full");

export const protectionsOf = ({
  settings: { judge = "", services, protect = [], allow = [], write },
}: TaskContent) => ({
  judge,
  services,
  protect,
  allow,
  write,
});

export function storeTask(task: TaskContent, blobs: Blobs): DocRef {
  const { id, prompt, settings, workspace, hidden, solution, notes, mountPoint, dependencies } = task;
  // Each tree is a document of its own, so that tasks with the same workspace store it once.
  const [a, b, c, d] = [workspace, hidden, solution, notes].map((tree) => blobs.putDoc(sorted(tree)));
  return blobs.putDoc({
    id,
    prompt: blobs.put(prompt),
    settings,
    workspace: a,
    hidden: b,
    solution: c,
    notes: d,
    mountPoint,
    dependencies,
  });
}

export function loadTask(ref: DocRef, blobs: Blobs): Task {
  const stored = blobs.getDoc(ref, Stored);
  const tree = (doc: DocRef): Tree => new Map(blobs.getDoc(doc, StoredTree));
  const { workspace, hidden, solution, notes, prompt } = stored;
  return {
    ...stored,
    ref,
    prompt: blobs.text(prompt),
    workspace: tree(workspace),
    hidden: tree(hidden),
    solution: new Map(blobs.getDoc(solution, StoredChanges)),
    notes: tree(notes),
  };
}

const Stored = z.object({
  id: z.string(),
  prompt: BlobRef,
  settings: TaskFile,
  workspace: DocRef,
  hidden: DocRef,
  solution: DocRef,
  notes: DocRef,
  mountPoint: z.string(),
  dependencies: z.array(z.object({ source: z.string(), path: z.string() })),
});
