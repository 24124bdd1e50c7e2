import type { Blobs } from "../../../spine/blobs.js";
import type { EndedChild } from "../../experiment/method.js";
import { NO_HARNESS, storeHarness } from "../../harness/harness.js";
import type { UnreachedCount } from "../../harness/reach.js";
import type { StepContext } from "../../lab/lab.js";
import type { Contract, Drafted } from "../../record/contract.js";
import { dataOf, type Event } from "../../record/events.js";
import { resultIn, type StepType } from "../../record/method-steps.js";
import type { ExperimentRecord } from "../../record/record.js";
import { type Spend, sum } from "../../record/spend.js";

/** The common part of a matrix's or a probe's contract. Its children make all the runs, so it has no agent, model or task. */
export const parentContract = (
  { name, seed, limits, sandbox }: Pick<Contract, "name" | "seed" | "limits" | "sandbox">,
  caveats: readonly string[],
  blobs: Blobs,
): Omit<Drafted, "method"> => ({
  name,
  seed,
  agent: null,
  model: null,
  roles: {},
  tasks: [],
  limits,
  sandbox: { ...sandbox, hidden: [] },
  harness: storeHarness(NO_HARNESS, blobs),
  ...(caveats.length > 0 && { caveats: [...new Set(caveats)] }),
});

/** Runs a child experiment to completion. */
export function finishChild({ runChild }: StepContext, name: string): Promise<ExperimentRecord> {
  if (!runChild) throw new Error("This pass cannot run a child experiment.");
  return runChild(name);
}

interface ChildResult {
  readonly name: string;
  readonly spend: Spend;
  readonly unreached?: UnreachedCount[] | undefined;
}

/** What the children have spent, each as it last stood, and what did not reach their agents. */
export function childTotals(events: readonly Event[], ended: readonly ChildResult[]) {
  const latest = new Map([...dataOf(events, "cell.stopped"), ...ended].map(({ name, spend }) => [name, spend]));
  return { spend: sum([...latest.values()]), unreached: ended.flatMap(({ unreached = [] }) => unreached) };
}

/** The copies of children's results, each with the test of whether a child is the one that it came from. */
export const copiesIn = <T extends ChildResult>(
  events: readonly Event[],
  type: StepType<T>,
  isCopyOf: (copy: T, child: ExperimentRecord) => boolean,
): EndedChild[] =>
  events.flatMap((event) => {
    const copy = resultIn(event, type);
    return copy ? { name: copy.name, line: event.seq, isHeldBy: (child) => isCopyOf(copy, child) } : [];
  });
