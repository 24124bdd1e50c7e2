import { posix } from "node:path";
import { isLiteral } from "../../../shell/guard.js";
import { isTreePath } from "../../../shell/tree.js";
import { isInstructionFile } from "../../harness/instructions.js";
import { isFirstVersion } from "../../record/contract.js";
import { ANSWER_FILE, takesReply } from "../../tasks/task.js";
import type { Agent, Job } from "../agent.js";
import { fenced } from "../excerpt.js";
import { filesIn, isProse } from "../extract.js";
import { ordinaryPaths, wholeInstructions } from "../harness-files.js";
import { pathsIn } from "../replies/blocks.js";
import { replyReaderOf } from "../replies/reader.js";
import { maxFileTextFor } from "./prompt-size.js";

/** One call: the model sees the workspace, and what its reply holds is written to it. */
export const oneshot: Agent = async (job) => {
  const { instructions, text, target, writes } = requestOf(job);
  const { ending, text: said } = await job.converse({
    prompt: [
      ...(instructions ? [{ role: "system" as const, content: instructions }] : []),
      { role: "user", content: [{ type: "text", text }] },
    ],
  });
  if (ending !== "finished" || !writes) return { ending, said };
  return { ending: writeReply(job, said, target).length > 0 ? "finished" : "no-answer", said };
};

/** All that one request needs to say. `writes` is whether the reply is to be written to files. */
export function requestOf(job: Job) {
  const { workspace, mode, prompt, task } = job;
  const target = targetOf(job);
  const writes = mode === "work" && !takesReply(task.settings);
  // With the files first, a server can cache them from one attempt to the next, and the task is what is read last.
  const hasOthers = [...workspace.tree.keys()].some((path) => path !== target && !isInstructionFile(path));
  const isEdit = writes && hasOthers && workspace.tree.has(target ?? "") && !isFirstVersion(job.contract.model);
  const files = workspaceShown(job, target, isEdit);
  const parts = isEdit ? [...files, "## Task", prompt] : [prompt, ...files];
  const text = [...parts, ...(writes ? [howToReply(target)] : [])].join("\n\n");
  return { instructions: wholeInstructions(workspace), text, target, writes };
}

/** Writes the files in a reply to the workspace, and returns their paths. */
export function writeReply(
  { workspace, guard, task, contract }: Job,
  said: string,
  target: string | undefined,
): string[] {
  // A reply may well mention Node.js or os.path, so a new file counts only if it is of a kind that is already here.
  const endings = new Set([...workspace.tree.keys(), target ?? ""].map((path) => posix.extname(path)));
  const accepts = (path: string) =>
    workspace.tree.has(path) ||
    (endings.has(posix.extname(path)) &&
      !/^[A-Z]\w+\.js$/.test(path) &&
      (!target || guard.standing(path) !== "not-writable"));
  const current = target && workspace.read(target);
  const names = new Set(`${task.prompt}\n${current ?? ""}`.match(/\w+/g));
  const files = filesIn(
    said,
    target ? { path: target, names, current: isFirstVersion(contract.model) ? undefined : current } : undefined,
    accepts,
    replyReaderOf(contract),
  );
  for (const [path, content] of files) workspace.write(path, content);
  return [...files.keys()];
}

/** The one file that the task is about, where that can be told. */
export function targetOf({ task, workspace, guard }: Pick<Job, "task" | "workspace" | "guard">): string | undefined {
  const isFree = (path: string) => isTreePath(path) && !isInstructionFile(path) && guard.standing(path) === "free";
  const existing = [...workspace.tree.keys()].filter(isFree);
  const mentioned = [...new Set(pathsIn(task.prompt))].filter(
    (path) => isFree(path) && !/^(Node\.js|e\.g|i\.e)$/.test(path),
  );
  const quoted = mentioned.filter((path) => task.prompt.includes(`\`${path}\``) && SOURCE.test(path));
  const choices = [
    (task.settings.write ?? []).filter((path) => isLiteral(path) && posix.extname(path) !== ""),
    mentioned.filter((path) => !workspace.tree.has(path) && path === ANSWER_FILE),
    mentioned.filter((path) => workspace.tree.has(path) && SOURCE.test(path) && !isProse(path)),
    quoted,
    mentioned.filter((path) => SOURCE.test(path)),
    existing.filter((path) => SOURCE.test(path) && !isProse(path)),
    existing,
  ];
  const first = choices.find((paths) => paths.length > 0) ?? [ANSWER_FILE];
  return first.length === 1 ? first[0] : undefined;
}

const SOURCE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|c|cc|cpp|h|cs|php|sh|sql|lua|swift|html|css|txt)$/;

/**
 * The "Files" section of the prompt. Files that the task names are included first. With `namedLast` they are printed
 * last, so that a server can cache the others.
 */
function workspaceShown({ workspace, task }: Job, target: string | undefined, namedLast: boolean): string[] {
  const mentioned = new Set([target, ...pathsIn(task.prompt)]);
  const paths = ordinaryPaths(workspace);
  const shown: string[] = [];
  const rest: string[] = [];
  let remaining = maxFileTextFor(task.settings);
  for (const path of paths.sort((a, b) => Number(mentioned.has(b)) - Number(mentioned.has(a)))) {
    const text = shown.length + rest.length < MAX_LISTED ? workspace.read(path) : undefined;
    if (text === undefined || (text.length > remaining && path !== target)) rest.push(path);
    else {
      shown.push(`${path}:\n${fenced(text)}`);
      remaining -= text.length;
    }
  }
  const more = rest.length > MAX_LISTED ? `, and ${rest.length - MAX_LISTED} more` : "";
  const notShown = rest.length > 0 ? [`Not shown: ${rest.slice(0, MAX_LISTED).join(", ")}${more}`] : [];
  if (paths.length === 0) return [];
  return namedLast ? ["## Files", ...notShown, ...shown.reverse()] : ["## Files", ...shown, ...notShown];
}

const MAX_LISTED = 200;

function howToReply(target: string | undefined): string {
  if (!target)
    return "Reply with the whole new content of each file that you change, in a code block under a line with its path.";
  return target === ANSWER_FILE
    ? 'End your reply with a line "Answer: ...".'
    : `Reply with the whole of ${target} in one code block.`;
}
