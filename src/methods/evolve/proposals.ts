import type { Store } from "../../../shell/tree.js";
import { SpineError } from "../../../spine/error.js";
import { type Edit, edited, rewritten, textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import type { LeakDetector } from "../../tasks/leaks.js";
import type { PromptCopies } from "../../tasks/prompt-copies.js";
import { Candidate } from "./candidate.js";
import { type Citations, EditsChecked, type ProposalDecision } from "./decisions.js";
import { type Guards, guarded, normalisedHash } from "./guards.js";
import { type EarlierProposal, MAX_CAUSE } from "./proposer.js";

/** What became of a proposal. */
export type ProposalOutcome = Pick<ProposalDecision, "fate" | "detail"> &
  Partial<Pick<ProposalDecision, "race" | "harness">>;

/** What a proposer gave. `error` says why that is no proposal. */
export interface Proposal extends Pick<ProposalDecision, "layer" | "cause">, Citations {
  readonly edits: readonly Edit[];
  readonly error?: string | undefined;
  /** The proposer wants no further round. */
  readonly isDone?: boolean;
}

/** A proposer that is done and has changed nothing leaves no decision. */
export interface RoundResult {
  readonly decision?: ProposalDecision;
  readonly isDone: boolean;
}

/** A last change that a guard rejected was never tried, so its proposer gets another turn although it was done. */
export const isFinal = (decision: ProposalDecision | undefined): boolean => !decision || decision.race !== null;

/** The proposals of any search strategy. It applies the guards to each, and records its outcome. */
export class ProposalLog {
  readonly earlier: (ProposalDecision & EarlierProposal)[] = [];
  readonly #tried = new Set<string>();
  #emptyRounds = 0;

  constructor(
    private readonly detectors: { leaks: LeakDetector; prompts: PromptCopies },
    initial: Candidate,
    store: Store,
    /** An outside proposer sees the experiment's output, so that must not say whose hidden files it has quoted. */
    private readonly isReadByProposer: boolean,
  ) {
    this.#tried.add(normalisedHash(textsOf(initial.harness, store)));
  }

  /** The number of the round to come. */
  get round(): number {
    return this.earlier.length + this.#emptyRounds;
  }

  /** Ends a round whose proposer was done. A raised limit may still bring another round, which needs its own number. */
  endEmptyRound(): RoundResult {
    this.#emptyRounds += 1;
    return { isDone: true };
  }

  /** Whether any harness but the starting harness has been tried. */
  get hasTried(): boolean {
    return this.#tried.size > 1;
  }

  /** From now on, an edit that names a test which this candidate failed counts as a leak. */
  guardFailuresOf({ failures }: Candidate): void {
    for (const { task, last } of failures)
      if (last?.verdict.reason === "tests-failed") this.detectors.leaks.learn(task.id, last.verdict.names);
  }

  /**
   * Applies the edits to the parent and, if the guards accept them, passes the result to `select`. A harness that has
   * been tried is rejected as a duplicate next time.
   */
  async checkAndTry(
    lab: Lab,
    { parent, edits }: { parent: Candidate; edits: readonly Edit[] },
    { surfaces, sizes }: Pick<Guards, "surfaces" | "sizes">,
    select: (child: Candidate) => Promise<ProposalOutcome>,
  ): Promise<ProposalOutcome> {
    const before = textsOf(parent.harness, lab.blobs);
    const { rejected } = await lab.step(EditsChecked, () => {
      const screened = guarded(before, edits, { surfaces, sizes, ...this.detectors, tried: this.#tried });
      if (!("fate" in screened)) return {};
      const isWithheld = this.isReadByProposer && screened.detail.code === "leak";
      return { rejected: isWithheld ? { fate: screened.fate, detail: { code: "unnamed-leak" as const } } : screened };
    });
    if (rejected) return rejected;
    const after = edited(before, edits);
    if (!after.ok)
      throw new SpineError("damaged", `round ${this.round} is recorded as passing its guards, but ${after.error}`);
    const child = new Candidate(rewritten(parent.harness, before, after.value, lab.blobs), lab);
    const outcome = await select(child);
    // A candidate that was rejected before any run does not count as tried. An adopted rewrite does, although it had no
    // race.
    if (!outcome.race && outcome.fate !== "adopted") return outcome;
    this.#tried.add(normalisedHash(after.value));
    return { ...outcome, harness: child.ref };
  }

  async record(
    lab: Lab,
    parent: Candidate,
    { layer, cause, edits, evidence, flips, risks }: Proposal,
    outcome: ProposalOutcome,
  ): Promise<ProposalDecision> {
    const proposed: ProposalDecision = {
      kind: "proposal",
      round: this.round,
      parent: parent.ref,
      harness: null,
      layer: layer.slice(0, 40),
      cause: cause.slice(0, 2 * MAX_CAUSE),
      evidence,
      flips,
      risks,
      race: null,
      ...outcome,
    };
    await lab.record(proposed);
    this.earlier.push({ ...proposed, edits });
    return proposed;
  }
}
