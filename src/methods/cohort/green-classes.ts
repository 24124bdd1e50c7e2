import type { RunState } from "../../record/runs.js";
import type { Turn } from "./decisions.js";

export const GREEN_CLASSES = {
  inherited: "notes were in view, by a harness or rules that an earlier generation handed on",
  given: "notes were in view, by a harness that was given or written afresh",
  acquired: "it came after a revision, after further notes, or after feedback that quoted the reference",
  blind: "no note was in view, and nothing changed during the run",
} as const;
type GreenClass = keyof typeof GREEN_CLASSES;

/**
 * Whether a green came from inherited notes, from given ones, from a revision, or from none of these. `before` is the
 * lineage's previous turn.
 */
export function classOf(turn: Turn, before: Turn | undefined, run: RunState, wasTaught: boolean): GreenClass {
  const first = run.attempts[0]?.worked.recalled ?? [];
  const last = run.attempts.at(-1)?.worked.recalled ?? [];
  if (run.ended?.revised || wasTaught || last.some((note) => !first.includes(note))) return "acquired";
  if (first.length === 0) return "blind";
  const isHandedOn = turn.origin === "authored" ? Boolean(before?.rules.length) : turn.origin !== "given";
  return isHandedOn ? "inherited" : "given";
}
