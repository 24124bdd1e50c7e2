import type { Texts } from "../harness/edits.js";
import { callsMadeIn, missingProgramsIn } from "../record/activity/calls.js";
import { eventsByPlace } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";

/**
 * Finds the lines of a champion that may be true only of the sandbox in which it was evolved. This goes by English
 * wording and by the programs that the sandbox lacked, so it warns and does not refuse.
 */

export interface SandboxLine {
  readonly path: string;
  /** In the champion's file, or for a removed line in the starting harness's. */
  readonly line: number;
  readonly text: string;
  readonly change: "added" | "removed";
  /** The program that was not found in the sandbox, if the line names one. */
  readonly program: string | null;
}

const DESCRIBES_MACHINE = new RegExp(
  [
    "(\\b(is|are)(n't| not)|\\bnot) (installed|available|on (the |your )?PATH)\\b",
    "\\b(is|are) (unavailable|offline)\\b",
    "\\b(no|without) (access to the )?(network|internet)\\b",
    "\\b(this|the) sandbox\\b|\\bthis (machine|container|environment)\\b",
    "(?<![\\w./])/workspace\\b",
  ].join("|"),
  "i",
);
const REJECTS = /\b(not|no|never|avoid|instead|without|missing|unavailable|fails?|broken)\b|n't\b/i;
/** A fallback is true on any machine. */
const IS_CONDITIONAL = /\b(if|when|where|unless|otherwise|in case|fall ?back|falling back)\b|\|\|/i;

export function sandboxLinesIn(initial: Texts, champion: Texts, missingPrograms: readonly string[]): SandboxLine[] {
  const namedIn = (text: string) => missingPrograms.filter((program) => wordsOf(text).has(program));
  const stillNamed = new Set(namedIn([...champion.values()].join("\n")));
  const added = linesOnlyIn(champion, initial).flatMap(({ previous, ...line }): SandboxLine[] => {
    const [program = null] = namedIn(line.text);
    const isClaim = DESCRIBES_MACHINE.test(line.text) || (program !== null && REJECTS.test(line.text));
    return isClaim && !IS_CONDITIONAL.test(`${startOfSentence(line.text, previous)} ${line.text}`)
      ? [{ ...line, change: "added", program }]
      : [];
  });
  const removed = linesOnlyIn(initial, champion).flatMap(({ previous: _, ...line }): SandboxLine[] => {
    const program = namedIn(line.text).find((each) => !stillNamed.has(each));
    return program ? [{ ...line, change: "removed", program }] : [];
  });
  return [...added, ...removed];
}

const wordsOf = (text: string): Set<string> => new Set(text.match(/[\w+-]+(?:\.[\w+-]+)*/g));

/** A wrapped line may have its "if" on the line before. */
const startOfSentence = (line: string, previous: string): string =>
  /^([-*+]|\d+\.) /.test(line) ? "" : (previous.split(/[.!?](?:\s|$)/).at(-1) ?? "");

/** The lines of Markdown files that the other harness's file of that name lacks. */
function linesOnlyIn(texts: Texts, other: Texts) {
  return [...texts].flatMap(([path, whole]) => {
    const known = new Set(
      other
        .get(path)
        ?.split("\n")
        .map((line) => line.trim()),
    );
    const lines = /\.md$/i.test(path) ? whole.split("\n").map((line) => line.trim()) : [];
    return lines.flatMap((text, index) =>
      text && !known.has(text) ? { path, line: index + 1, text, previous: lines[index - 1] ?? "" } : [],
    );
  });
}

/** The programs that an agent asked for in this experiment's runs, and that were not found. */
export function programsMissingIn({ events, blobs, contract }: ExperimentRecord): string[] {
  const byPlace = eventsByPlace(events);
  return [...new Set([...byPlace.values()].flatMap((own) => missingProgramsIn(callsMadeIn(own, blobs, contract))))];
}
