import * as z from "zod";
import { Glob } from "../../shell/guard.js";
import { quoted } from "../../shell/quoted.js";
import type { Dependency } from "../../shell/sandbox-dirs.js";
import { Script, Service } from "../../shell/services.js";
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
import { Checks } from "./checks.js";
import { BUILT_IN_NAMES } from "./environments/environments.js";
import { RULE_NAMES } from "./rules/rules.js";

/** A time limit of at most a week, as Node's timers overflow at 24 days. */
export const Seconds = z
  .number()
  .positive()
  .max(7 * 24 * 3600);

const Globs = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(Glob));

export const TaskFile = z
  .strictObject({
    $schema: z.string(),
    judge: Script.describe(
      "the command that decides, run by `sh -c` in the workspace; required, unless a rule reads the answer or the task has only `checks`",
    ),
    rule: z.enum(RULE_NAMES).describe("a built-in judge, which decides by `hidden/gold.json`"),
    checks: Checks.describe(
      'what is measured beside the judge, as `{"NAME": {"command": "..."}}` or with a `question` for a model; it changes no outcome',
    ),
    timeoutS: Seconds.describe("seconds for one judging; `--judge-timeout` overrides it (default: 300)"),
    feedback: z
      .enum(["full", "visible", "counts", "none"])
      .describe(
        "what a red tells the agent; `full` is the failed tests and up to 6,000 characters of output, and `visible` takes that output from a further judging without `hidden/` (default: `counts` with a `hidden/`, else `full`)",
      ),
    protect: Globs.describe("globs to add to the protected files"),
    allow: Globs.describe("globs to take out of them"),
    write: Globs.describe(
      "globs of the only files that may change; a plain path here also lifts its default protection",
    ),
    ignore: z
      .array(z.string())
      .describe("further `.gitignore` lines; a new file that is ignored is no part of the change"),
    split: z.enum(["train", "validation", "scorecard"]).describe("for `ralph evolve` (default: drawn from the seed)"),
    group: z.string().min(1).describe("tasks of one group share a split, and are one unit of evidence"),
    tags: z.array(z.string()).describe("for `--tag`, for rates by tag, and for a profile to match"),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).describe("variables for the agent and the judge"),
    services: z.array(Service).max(20).describe("programs that run beside the agent and the judge"),
    setup: Script.describe("a command that installs dependencies"),
    pinned: z
      .boolean()
      .describe("in `setup`, pip and `uv pip` install the versions that the workspace's lock file or requirements pin"),
    exclude: z.array(z.string()).describe("names of tests whose failure counts for nothing; each entry excuses one"),
    expect: z.array(z.string()).describe("names of tests that must pass, even if the baseline does not reach them"),
    strict: z.boolean().describe("a suspicion makes the verdict red; `--strict` sets it for every task"),
    base: z
      .string()
      .regex(/^[0-9a-f]{64}$/, "expected a SHA-256")
      .describe("the hash of a workspace in the suite's `.store`, which `workspace/` is laid over"),
    deletes: z.array(z.string()).describe("files that the reference deletes"),
    data: z
      .record(z.string().refine(isTreePath), z.string().refine(isTreePath))
      .describe(
        'folders of the suite\'s `.data` to show in the workspace, as `{"PATH": "FOLDER"}`; writes to them are thrown away',
      ),
    python: z.string().min(1).describe("a Python to show in the sandbox, first on `PATH` and named in `$PYTHON`"),
    root: z.string().min(1).describe("a root file system, in place of this machine's"),
    workdir: z
      .string()
      .refine(
        (path) => /^\/(?!(proc|dev|run)(\/|$))/.test(path) && isTreePath(path.slice(1)),
        "expected an absolute path, such as /app",
      )
      .describe("where the workspace appears (default: `/workspace`)"),
    environment: z
      .union(
        [
          z.enum(BUILT_IN_NAMES),
          z.strictObject({
            command: Script.describe("an MCP server, run by `sh -c`"),
            timeoutS: Seconds.optional().describe("seconds for its start, and for each call (default: 120)"),
            finalTool: z.string().min(1).optional().describe("a tool for which the last of the budget is held back"),
          }),
        ],
        `expected one of ${BUILT_IN_NAMES.join(", ")}, or {"command": "..."} with at most "timeoutS" and "finalTool"`,
      )
      .describe("what the agent works in; the workspace is then the environment's own"),
    probe: Script.describe(
      "a command that tries an answer with no gold, such as by the public tests; it sees nothing of `hidden/`",
    ),
    customer: z
      .union(
        [
          z.string().trim().min(1),
          z.strictObject({ prompt: z.string().trim().min(1), greeting: z.string().trim().min(1) }),
        ],
        'expected a text, or {"prompt": "...", "greeting": "..."}',
      )
      .describe(
        "the brief of a simulated customer, or its whole system `prompt` with the `greeting` that it first hears",
      ),
    turns: z
      .int()
      .min(1)
      .max(1000)
      .describe("the most model calls of the agent in an episode; the lower of this and `--turns` holds"),
    source: z
      .strictObject({ id: z.string(), position: z.int().min(0) })
      .describe("the `id` and `position` of the record that it was imported from"),
  })
  .partial();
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

export const withSettings = (task: TaskContent, settings: TaskSettings, { blobs }: { blobs: Blobs }): Task =>
  asTask({ ...task, settings: { ...task.settings, ...settings } }, blobs);

/**
 * The texts that a rule learned on this task must not quote (`secret`), and those that the agent could see anyway
 * (`open`).
 */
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
      ...(settings.customer
        ? [typeof settings.customer === "string" ? settings.customer : settings.customer.prompt]
        : []),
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
  const tree = (files: Changes) => blobs.putDoc(sorted(files));
  return blobs.putDoc({
    id,
    prompt: blobs.put(prompt),
    settings,
    workspace: tree(workspace),
    hidden: tree(hidden),
    solution: tree(solution),
    notes: tree(notes),
    mountPoint,
    dependencies,
  });
}

/** A large workspace is slow to parse, and the next task to be loaded often has the same. */
let lastWorkspace: { doc: string; tree: Tree } | undefined;

export function loadTask(ref: DocRef, blobs: Blobs): Task {
  const stored = blobs.getDoc(ref, Stored);
  const tree = (doc: DocRef): Tree => new Map(blobs.getDoc(doc, StoredTree));
  const { workspace, hidden, solution, notes, prompt } = stored;
  if (lastWorkspace?.doc !== workspace.doc) lastWorkspace = { doc: workspace.doc, tree: tree(workspace) };
  return {
    ...stored,
    ref,
    prompt: blobs.text(prompt),
    workspace: lastWorkspace.tree,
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
