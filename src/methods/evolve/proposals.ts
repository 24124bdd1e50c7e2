import type { Store } from "../../../shell/tree.js";
import { SpineError } from "../../../spine/error.js";
import { type Edit, edited, rewritten, textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import type { LeakDetector } from "../../tasks/leaks.js";
import { EditsChecked, type Proposed } from "./decisions.js";
import { type Guards, gistOf, guarded } from "./guards.js";
import { type Earlier, MAX_CAUSE } from "./proposer.js";
import { Contender } from "./training.js";

/** What became of a proposal. */
export type Fate = Pick<Proposed, "fate" | "detail"> & Partial<Pick<Proposed, "race" | "harness">>;

/** What a proposal said of itself. */
type Stated = Pick<Proposed, "parent" | "layer" | "cause" | "evidence" | "flips" | "risks"> & Pick<Earlier, "edits">;

/** A search's proposals so far, whichever its selector: the guards before each, and its record after. */
export class Proposals {
  readonly earlier: Earlier[] = [];
  readonly #tried = new Set<string>();

  constructor(
    private readonly leaks: LeakDetector,
    seed: Contender,
    store: Store,
  ) {
    this.#tried.add(gistOf(textsOf(seed.harness, store)));
  }

  /** The number of the round to come. */
  get round(): number {
    return this.earlier.length;
  }

  /** Whether any harness but the seed has been tried. */
  get hasTried(): boolean {
    return this.#tried.size > 1;
  }

  /** From now on, an edit that names one of the tests that it failed is a leak. */
  guardFailuresOf({ failures }: Contender): void {
    for (const { task, last } of failures)
      if (last?.verdict.reason === "tests-failed") this.leaks.learn(task.id, last.verdict.names);
  }

  /** Hands the parent after the edits to `select`, if the guards let them through. Once tried, the same is a duplicate. */
  async tryOut(
    lab: Lab,
    { parent, edits }: { parent: Contender; edits: readonly Edit[] },
    { surfaces, sizes }: Pick<Guards, "surfaces" | "sizes">,
    select: (child: Contender) => Promise<Fate>,
  ): Promise<Fate> {
    const before = textsOf(parent.harness, lab.blobs);
    const { rejected } = await lab.step(EditsChecked, () => {
      const screened = guarded(before, edits, { surfaces, sizes, leaks: this.leaks, tried: this.#tried });
      return "fate" in screened ? { rejected: screened } : {};
    });
    if (rejected) return rejected;
    const after = edited(before, edits);
    if (!after.ok)
      throw new SpineError("damaged", `round ${this.round} is recorded as passing its guards, but ${after.error}`);
    const child = new Contender(rewritten(parent.harness, before, after.value, lab.blobs), lab);
    const fate = await select(child);
    // A rehearsal turns a child away unrun, and a rewrite is adopted unraced.
    if (!fate.race && fate.fate !== "adopted") return fate;
    this.#tried.add(gistOf(after.value));
    return { ...fate, harness: child.ref };
  }

  async record(lab: Lab, { parent, layer, cause, edits, ...tasks }: Stated, fate: Fate): Promise<Proposed> {
    const proposed: Proposed = {
      kind: "proposal",
      round: this.round,
      parent,
      harness: null,
      layer: layer.slice(0, 40),
      cause: cause.slice(0, 2 * MAX_CAUSE),
      ...tasks,
      race: null,
      ...fate,
    };
    await lab.record(proposed);
    this.earlier.push({ ...proposed, edits });
    return proposed;
  }
}
