import type { WorstCase } from "../../../shell/budget.js";
import type { ExperimentBudget, Permit } from "../../models/experiment-budget.js";
import type { Events } from "../../record/events.js";
import { NOTHING, type Spend, sum } from "../../record/spend.js";

/**
 * The part of the experiment's budget that one job has reserved. Each call's worst case is added before the call is
 * sent, and the unspent part is returned once the call's end is on the spine.
 */
export class Lease {
  readonly #open = new Map<number, { permit: Permit; reserved?: Spend }>();
  #hasEnded = false;

  constructor(private readonly experimentBudget: ExperimentBudget) {}

  async extend(baseUrl: string, call: WorstCase): Promise<Permit | undefined> {
    const permit = await this.experimentBudget.admit(baseUrl, call);
    if (this.#hasEnded) return void permit?.settle(NOTHING);
    if (permit) this.#open.set(permit.call, { permit });
    return permit;
  }

  started({ call, reserved }: Events["call.started"]): void {
    const open = this.#open.get(call);
    if (!open || open.reserved) throw new Error(`call ${call} started with no lease`);
    open.reserved = reserved;
  }

  /** Returns a function that settles the call. Call it once the event is on disk. */
  ending({ call, spend, status }: Events["call.ended"]): () => void {
    const open = this.#open.get(call);
    if (!open?.reserved) throw new Error(`call ${call} ended and had not started`);
    this.#open.delete(call);
    return () => open.permit.settle(spend, status);
  }

  /**
   * Settles the open calls. One that started and never ended may have been billed, so it counts in full. Returns their
   * sum.
   */
  end(): Spend {
    this.#hasEnded = true;
    const open = [...this.#open.values()];
    this.#open.clear();
    for (const { permit, reserved = NOTHING } of open) permit.settle(reserved);
    return sum(open.flatMap(({ reserved }) => reserved ?? []));
  }
}
