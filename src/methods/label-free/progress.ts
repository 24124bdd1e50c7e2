import type { Event } from "../../record/events.js";
import { decisionIn } from "../../record/method-steps.js";
import { Child, Commit, PROGRAM_PROBLEMS } from "./decisions.js";

export function describeBatchDecision(event: Event): string | undefined {
  const child = decisionIn(event, Child);
  if (child) {
    const fate = child.problem
      ? `its parent stays, as ${PROGRAM_PROBLEMS.describe(child.problem).slice(0, 120)}`
      : "a new program";
    return `batch ${child.batch}, round ${child.round}, branch ${child.branch + 1}: ${fate}`;
  }
  const commit = decisionIn(event, Commit);
  if (!commit) return undefined;
  const { batch, committed, incoming } = commit;
  return `batch ${batch}: ${committed.doc === incoming.doc ? "the incumbent stays" : `${committed.doc.slice(0, 12)} is committed`}`;
}
