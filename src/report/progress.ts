import type { Blobs } from "../../spine/blobs.js";
import { type Contract, isSimulated } from "../record/contract.js";
import type { Event } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import { tokensOf } from "../record/spend.js";
import { describeCertifying } from "./decisions.js";
import type { ProgressState, ProgressView, ReportedMethod } from "./method.js";
import { count, dollars, oneLine } from "./text.js";
import { describeUnreached } from "./unreached.js";

/** Follows an experiment's events: `line` is what is worth keeping of one, and `status` is where things stand. */
export class Progress implements ProgressState {
  ended = 0;
  green = 0;
  #hasWarnedOfCut = false;
  #hasWarnedOfReach = false;
  readonly #own: ProgressView;

  constructor(
    method: Pick<ReportedMethod, "progress">,
    private readonly contract: Contract,
    private readonly maxRuns: number | null,
    readonly ledger: Ledger,
    readonly blobs: Blobs,
    earlier: readonly Event[],
  ) {
    this.#own = method.progress?.(contract, this) ?? {};
    for (const event of earlier) this.line(event);
  }

  line(event: Event): string | undefined {
    const common = this.#describe(event);
    const line = this.#own.line?.(event) ?? common;
    return line && oneLine(line);
  }

  get status(): string {
    const runs =
      this.maxRuns === null ? count(this.ended, "run") : `${this.ended} of at most ${count(this.maxRuns, "run")}`;
    return oneLine(this.#own.status?.() ?? withSpend(`${runs}, ${this.green} green`, this));
  }

  get spent(): string {
    const { settled } = this.ledger;
    if (settled.calls === 0) return "";
    const spent = `${settled.usd === null ? "" : `${dollars(settled.usd)}, `}${count(tokensOf(settled), "token")}`;
    return isSimulated(this.contract) ? `${spent} (simulated)` : spent;
  }

  #describe(event: Event): string | undefined {
    const { type, data } = event;
    if (type === "run.ended") {
      this.ended += 1;
      this.green += Number(data.outcome === "green");
    }
    if (type === "call.ended" && (data.result === "busy" || data.result === "broken"))
      return `waiting for the provider: ${data.problem?.slice(0, 200)}`;
    if (type === "call.ended" && data.wordsSent && !this.#hasWarnedOfCut) {
      this.#hasWarnedOfCut = true;
      return `warning: the server has probably cut the prompt: it counted ${data.spend.inputTokens} tokens for ${data.wordsSent} words`;
    }
    const [unreached] = type === "attempt.worked" && !this.#hasWarnedOfReach ? (data.unreached ?? []) : [];
    if (unreached) {
      this.#hasWarnedOfReach = true;
      return `warning: ${describeUnreached([unreached.path], unreached.reason)}; "ralph doctor" says what to do`;
    }
    if (type === "lease.lost") return `the worker ${data.worker} lost ${data.job}, which is sent again: ${data.reason}`;
    return withStatus(describeCertifying(event), this);
  }
}

export const withSpend = (status: string, { spent }: ProgressState): string => (spent ? `${status}; ${spent}` : status);

export const withStatus = (line: string | undefined, state: ProgressState): string | undefined =>
  line && `${line} [${state.status}]`;
