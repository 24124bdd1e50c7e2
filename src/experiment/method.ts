import type * as z from "zod";
import type { DocRef } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { InputError } from "../input/error.js";
import type { Lab } from "../lab/lab.js";
import type { Contract, Drafted, RunPolicy } from "../record/contract.js";
import { CORE_DECISIONS, type DecisionType } from "../record/decisions.js";
import type { Opening, Origin, Split, Splits, Unit } from "../record/design.js";
import { decisionIn, resultIn, type StepType } from "../record/method-steps.js";
import type { Outcome } from "../record/outcome.js";
import type { ExperimentRecord, RecordOf } from "../record/record.js";
import type { Spend } from "../record/spend.js";
import type { Raises } from "./amend.js";

/** What the kernel knows of a method. `defineMethod` takes this, with the method's report and commands. */
export interface KernelMethod<C extends Contract = Contract> {
  readonly name: C["method"];
  /** Only a change of algorithm raises it. `run` must then still follow the old one for a contract of that version. */
  readonly version: number;
  /** `Contract`, extended with the method's name and its own terms. */
  readonly contract: z.ZodType<C>;
  /** The kinds of step and decision that it adds to the Lab's. A spine's are checked against these. */
  readonly steps?: readonly StepType[];
  readonly decisions?: readonly DecisionType[];
  readonly policy?: MethodPolicy<C>;
  run(contract: C, lab: Lab): Promise<void>;
}

/** The questions that the kernel asks of a method. Each has a default that suits most. */
export interface MethodPolicy<C extends Contract> {
  /** How its runs are treated. It is asked once, and frozen in the contract. */
  runs?(contract: Drafted<C>): RunPolicy;
  /** The harnesses that it runs beside the contract's first, with what a message calls each. */
  otherHarnesses?(contract: C): { label: string; harness: DocRef }[];
  /** Whether an experiment that is complete goes on under a raised limit. By default it has ended for good. */
  canGoOn?(record: RecordOf<C>): boolean;
  /** Throws an InputError for a raise that would mean nothing. */
  checkRaises?(record: RecordOf<C>, raises: Raises): void;
  /** The finished child experiments, whose results the method has copied onto its own spine. */
  endedChildren?(record: RecordOf<C>): EndedChild[];
  /** The harness that `--reexecute --harness` replaces. By default it is the champion, or else the contract's first. */
  harnessToReplace?(record: RecordOf<C>): DocRef;
  /** The experiment's champion. `ralph apply`, `scorecard` and `compare` accept an experiment that has one. */
  champion?(record: RecordOf<C>): Champion | undefined;
  /** The reason that `ralph apply` gives when there is no champion. */
  whyNoChampion?(record: RecordOf<C>): string;
  /** The tasks whose results it has acted on. With this, a later plan learns from it what a run costs, and warns of reuse. */
  tasksUsed?(record: RecordOf<C>): Partial<Record<Split, string[]>>;
  /** How each harness did, for `spine leaderboard`, or why it cannot be ranked. `units` are the whole suite's. */
  scores?(record: RecordOf<C>, units: readonly Unit[]): Scores | { reason: string };
}

export interface EndedChild {
  readonly name: string;
  /** The line of the parent's spine that holds the child's results. */
  readonly line: number;
  /** Whether this is the experiment that the results were copied from. */
  isHeldBy(child: ExperimentRecord): boolean;
}

/** The best harness that a search has found so far. */
export interface Champion {
  /** The starting harness, while nothing has been adopted. */
  readonly harness: DocRef;
  readonly isPromoted: boolean;
  /** Where the starting harness came from. */
  readonly origin: Origin;
  readonly splits: Splits;
  /** The levels of claim that it has met. */
  readonly shown: number[];
  /** The bounds of its gain on the validation tasks. */
  readonly interval: [number, number] | null;
  /** The stages that can be opened for it, and those that have been. */
  readonly stages: readonly Opening["stage"][];
  readonly opened: readonly Opening[];
  /** The candidate that DIR#ROUND names. */
  candidateAt?(round: number): DocRef | undefined;
}

export interface Scores {
  /** The ids of the tasks that were run. */
  readonly tasks: string[];
  /** `outcomes` has a list for each unit. */
  readonly sides: {
    side: string;
    harness: string;
    outcomes: readonly Outcome[][];
    spend: Spend;
    /** Where they are not the contract's own. */
    agentAndModel?: Pick<Contract, "agent" | "model"> | undefined;
  }[];
}

/** The definition of a contract's method, among those of the registry. */
export function methodFor<M extends KernelMethod>(
  methods: readonly M[],
  { method, version = 1 }: { method: string; version?: number },
): M {
  const found = methods.find(({ name }) => name === method);
  if (found && version <= found.version) return found;
  throw new InputError(
    `This experiment was made by ${found ? `version ${version} of ` : ""}the method ${JSON.stringify(method)}, which is not known here. Upgrade ralph-spine.`,
  );
}

/** A record's method, with the record as that method reads it. */
export function withMethod<M extends KernelMethod>(
  methods: readonly M[],
  record: ExperimentRecord,
): { method: M; own: RecordOf } {
  const method = methodFor(methods, record.contract);
  return { method, own: record.as(method.contract) };
}

export function championOf(methods: readonly KernelMethod[], record: ExperimentRecord): Champion | undefined {
  const { method, own } = withMethod(methods, record);
  return method.policy?.champion?.(own);
}

/** Throws at the first step or decision that does not fit what its method declares. */
export function checkEvents(methods: readonly KernelMethod[], record: ExperimentRecord): void {
  const { steps = [], decisions = [] } = withMethod(methods, record).method;
  const kinds: readonly DecisionType[] = [...decisions, ...CORE_DECISIONS];
  for (const event of record.events) {
    if (event.type === "method.step") for (const type of steps) resultIn(event, type);
    if (event.type === "decision.made" && !kinds.some((kind) => decisionIn(event, kind)))
      throw new SpineError(
        "damaged",
        `line ${event.seq} is not a valid decision.made event: its method makes no such decision`,
      );
  }
}
