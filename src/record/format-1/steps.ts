import type { SpineEvent } from "../../../spine/chain.js";
import { isObject } from "../../input/json.js";
import type { Contract } from "../contract.js";
import type { Fields } from "./upgrade.js";

/**
 * A format-1 spine's steps, as today's methods ask for them. Some keys held the hash of a prompt, and some checks were
 * no steps, so that their results stand only in the decisions that followed.
 */
export function stepsOfFormat1(steps: readonly SpineEvent[], contract: Contract): SpineEvent[] {
  const rehearsed = new Set(
    steps.flatMap(({ type, data }) => (type === "layers.rehearsed" ? roundOf(String(data.key)) : [])),
  );
  const implied = steps.flatMap((step) =>
    impliedBy(step, rehearsed).map(({ type, place, result }) => ({
      ...step,
      type,
      data: { key: `${place}/${type}`, ...result },
    })),
  );
  const rekeyed = steps.map((step) => ({
    ...step,
    data: { ...step.data, key: keyToday(String(step.data.key), contract) },
  }));
  // Of two steps with one key, the later counts. So a step that a resume has recorded replaces an implied one.
  return [...passedChecks(steps), ...implied, ...rekeyed];
}

function keyToday(key: string, { tasks: [task] }: Contract): string {
  return key
    .replace(/^(batch\/\d+\/(?:round\/\d+\/\d+\/proposer|selector))\/\w{12}-\w{12}\//, "$1/")
    .replace(/^(draft\/\d+\/\w{12})-\w{12}\//, `$1-${task?.task.doc.slice(0, 12)}/`);
}

interface Implied {
  readonly type: string;
  readonly place: string;
  readonly result: Fields;
}

const OF_GUARDS = ["undeclared-surface", "duplicate", "too-large", "leak", "guard-failed"];

function impliedBy({ type, data: { key, decision } }: SpineEvent, rehearsed: ReadonlySet<string>): Implied[] {
  if (type !== "decision.made" || !isObject(decision)) return [];
  const place = String(key).replace(/\/[^/]*$/, "");
  switch (decision.kind) {
    case "proposal": {
      const { fate, detail, evidence, flips, risks } = decision;
      // A malformed proposal that was rehearsed had passed the guards.
      const isRejected = OF_GUARDS.includes(String(fate)) || (fate === "malformed" && !rehearsed.has(place));
      return [
        { type: "citations.read", place, result: { evidence, flips, risks } },
        { type: "edits.checked", place, result: isRejected ? { rejected: { fate, detail } } : {} },
      ];
    }
    case "turn":
      return [{ type: "rules.admitted", place, result: { rules: decision.rules, rejected: decision.rejectedRules } }];
    case "soundness":
    case "candidate":
      return [{ type: "reference.screened", place, result: { dropped: [] } }];
    case "child":
      return [{ type: "program.checked", place, result: { problem: decision.problem } }];
    case "commit":
      return [{ type: "choice.read", place, result: { problem: decision.problem } }];
    default:
      return [];
  }
}

/**
 * A round that was interrupted has no recorded proposal. If a candidate ran in it, its edits must have passed the
 * guards.
 */
function passedChecks(steps: readonly SpineEvent[]): SpineEvent[] {
  return steps.flatMap((step) => {
    const [, round] = /^(search\/\d+)\/(race|pool|screen|before|layers\.rehearsed)\b/.exec(String(step.data.key)) ?? [];
    return round ? { ...step, type: "edits.checked", data: { key: `${round}/edits.checked` } } : [];
  });
}

const roundOf = (key: string): string => key.split("/", 2).join("/");
