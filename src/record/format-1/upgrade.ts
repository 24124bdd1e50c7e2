import type { SpineEvent } from "../../../spine/chain.js";
import { isObject } from "../../input/json.js";

/**
 * Turns a line of format 1 into today's. The file is never changed, and a resume appends lines of today's form to it,
 * which pass through as they are.
 */
export function upgraded(line: SpineEvent): SpineEvent {
  const { type, data } = line;
  if (type === "experiment.started" && isObject(data.contract))
    return { ...line, data: { ...data, contract: withPolicy(data.contract) } };
  if (type === "decision.made" && isObject(data.decision))
    return { ...line, data: { ...data, decision: withReasons(data.decision) } };
  if (type === "candidate.read" && typeof data.dropped === "string")
    return { ...line, data: { ...data, dropped: READ_FAILURES.get(data.dropped) ?? asReason(data.dropped) } };
  return line;
}

export type Fields = Record<string, unknown>;

/** Format 1 had no policy, as the kernel went by the method's name. */
function withPolicy(contract: Fields): Fields {
  const { method, answers, cells, arms } = contract;
  const policy = {
    ...(method === "run" && { isSingleRun: true }),
    ...((method === "compare" || method === "evolve" || method === "label-free") && { pinsModel: true }),
    ...(method === "eval" && answers !== undefined && { judgesRedReferences: true }),
    ...(method === "custom" && { editsSharePlaces: true }),
    ...(method === "matrix" && { children: cells }),
    ...(method === "probe" && { children: arms }),
  };
  return { ...contract, judgeVersion: 1, policy };
}

/** Format 1 had a sentence where a decision now has a reason, and an empty one for none. */
function withReasons(decision: Fields): Fields {
  const each = (list: unknown, change: (item: unknown) => unknown) => (Array.isArray(list) ? list.map(change) : list);
  switch (decision.kind) {
    case "proposal":
      return { ...decision, detail: asReason(decision.detail) };
    case "child":
    case "commit":
      return { ...decision, problem: asReason(decision.problem) };
    case "no-tests":
      return { ...decision, reason: asReason(decision.reason) };
    case "soundness":
      return { ...decision, problems: each(decision.problems, asReason) };
    case "turn":
      return {
        ...decision,
        rejectedRules: each(decision.rejectedRules, (rule) =>
          isObject(rule) ? { ...rule, reason: asReason(rule.reason) } : rule,
        ),
      };
    case "candidate": {
      const { dropped, detail, ...rest } = decision;
      if (typeof dropped !== "string") return decision;
      // The summary counts by the first part, and shows the second as an example.
      return { ...rest, dropped: asReason(detail ? `${dropped}: ${detail}` : dropped) };
    }
    default:
      return decision;
  }
}

function asReason(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const meaning = MEANINGS.find(([start]) => value.startsWith(start))?.[1];
  return value === "" ? null : { code: "format-1", text: value, meaning };
}

/** The sentences that a report's advice depends on, by how they begin. */
const MEANINGS = [
  ["its runs cost", "too-costly"],
  ["the reference is red", "reference-red"],
] as const;

/** Format 1's sentences that must become codes. Mining checks for "setup-failed", to try the commit again later. */
const READ_FAILURES = new Map([["its set-up failed", { code: "setup-failed" }]]);
