import * as z from "zod";
import { type Changes, type Store, textOf } from "../../../shell/tree.js";
import type { Harness } from "../../harness/harness.js";
import { isInstructionFile } from "../../harness/instructions.js";
import { jsonIn } from "../../input/json.js";
import { diffOf } from "../../tasks/diff.js";
import type { Task } from "../../tasks/task.js";
import type { Message } from "../transcripts.js";
import { quotationRemover, type Source } from "./quotations.js";

/** A run as the checker sees it, with nothing that tells which harness it had. */
export interface BlindWork {
  readonly transcript: string;
  readonly diff: string;
}

/** Paths of instructions and skills, in the layout of any agent. */
const HARNESS_PATH =
  /(?<![\w./~-])[\w./~-]*?(\b(AGENTS|CLAUDE|GEMINI|SKILL)(\.\w+)?\.md\b|(\.(claude|agents|codex|opencode|pi)|\bskills)\/[\w./-]+)/g;
const SKILL_CALL = /\[calls skill\] ?(\{[^\n}]*\})?/gi;
/** A reply with no text is recorded as the provider's whole response, which may repeat the system prompt. */
const RawResponse = z.object({ usage: z.object({}) });

/**
 * Only the agent's own messages are kept. A harness can reach any other: a CLI puts instructions in user messages, and a
 * tool's result may hold a file of the harness in any encoding.
 */
export function blindWork(
  { task, harness, changes }: { task: Task; harness: Harness; changes: Changes },
  messages: readonly Message[],
  store: Store,
): BlindWork {
  const withoutQuotations = quotationRemover(sourcesOf(task, harness, store), task.prompt);
  const said = messages
    .filter(({ role, text }) => role === "assistant" && !jsonIn(text, RawResponse))
    .map(({ text }) => text.replaceAll(SKILL_CALL, "").trim())
    .filter(Boolean);
  const withoutPaths = (text: string) =>
    text.replaceAll(HARNESS_PATH, (path) => (task.prompt.includes(path) ? path : "…"));
  const own = new Map([...changes].filter(([path]) => !isInstructionFile(path)));
  return {
    transcript: withoutPaths(withoutQuotations(said.join("\n\n"))),
    diff: withoutPaths(withoutQuotations(diffOf(task.workspace, own, store))),
  };
}

function sourcesOf({ workspace, notes }: Task, { files, rules }: Harness, store: Store): Source[] {
  const inWorkspace = [...workspace].filter(([path]) => isInstructionFile(path));
  return [
    ...[...files, ...notes, ...inWorkspace].map(([path, entry]) => ({
      text: textOf(entry, store) ?? "",
      isProse: /\.(mdc?|txt)$|(^|\/)\.?[^./]+$/i.test(path),
    })),
    { text: ["## Rules", ...rules.map(({ text }) => text)].join("\n"), isProse: true },
  ];
}
