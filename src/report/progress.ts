import { describeForecast } from "../methods/shared/forecast-text.js";
import { type Contract, isSimulated } from "../record/contract.js";
import type { Decision } from "../record/decisions.js";
import type { Event } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import { RUN_PLACE } from "../record/places.js";
import { tokensOf } from "../record/spend.js";
import { describeDropped, describeVerdict, WORK_ENDINGS } from "../record/words.js";
import { plannedRuns } from "./plan.js";
import { describeDecision } from "./tail.js";
import { count, dollars, oneLine } from "./text.js";

/** Follows an experiment's events: `line` is what is worth keeping of one, and `status` is where things stand. */
export class Progress {
  #ended = 0;
  #green = 0;
  #checked = 0;
  #doing = "";
  #hasWarnedOfCut = false;
  #isPriced = false;
  readonly #planned: number;

  constructor(
    private readonly contract: Contract,
    private readonly ledger: Ledger,
    earlier: readonly Event[],
  ) {
    this.#planned = plannedRuns(contract);
    for (const event of earlier) this.line(event);
  }

  line(event: Event): string | undefined {
    const line = this.#describe(event);
    return line && oneLine(line);
  }

  get status(): string {
    const { method, tasks } = this.contract;
    if (method === "mine")
      return `${this.#green} of at most ${count(this.contract.wanted, "task")} kept, ${this.#checked > 0 ? `${this.#checked} tried` : "setting up and judging the first"}`;
    if (method === "ask" || method === "label-free") return this.#spent || "starting";
    if (method === "probe") return count(this.contract.arms.length, "arm");
    if (method === "matrix") return count(this.contract.cells.length, "cell");
    if (method === "check") return `${this.#checked} of ${count(tasks.length, "task")} checked`;
    const state =
      method === "run" ? this.#doing || "judging the untouched tree" : `${this.#runs}, ${this.#green} green`;
    return oneLine([state, this.#spent].filter(Boolean).join("; "));
  }

  get #runs(): string {
    const { contract } = this;
    // A user's own method names no number, and an opened stage comes on top of an evolution's.
    if (contract.method === "custom" || (contract.method === "evolve" && contract.opened.length > 0))
      return count(this.#ended, "run");
    return `${this.#ended} of ${contract.method === "eval" ? "" : "at most "}${count(this.#planned, "run")}`;
  }

  get #spent(): string {
    const { settled } = this.ledger;
    if (settled.calls === 0) return "";
    const spent = `${settled.usd === null ? "" : `${dollars(settled.usd)}, `}${count(tokensOf(settled), "token")}`;
    return isSimulated(this.contract) ? `${spent} (simulated)` : spent;
  }

  /** The plan again, at the price of the pilot's runs. */
  #repriced(): string | undefined {
    this.#isPriced = true;
    if (this.contract.method !== "evolve" || !this.contract.model || this.#ended === 0) return undefined;
    const { settled } = this.ledger;
    const estimate = {
      usd: settled.usd && settled.usd / this.#ended,
      tokens: Math.round(tokensOf(settled) / this.#ended),
      measured: true,
    };
    return `after the pilot, the budget ${describeForecast({ ...this.contract, estimate }).rows[0]?.join(" ")}`;
  }

  #decided(decision: Decision): string | undefined {
    const { contract } = this;
    switch (decision.kind) {
      case "soundness":
        this.#checked += 1;
        return undefined;
      case "candidate":
        this.#checked += 1;
        this.#green += Number(!decision.dropped);
        return `${decision.id}: ${decision.dropped ? `dropped, as ${decision.dropped}` : "kept"} [${this.status}]`;
      case "unit":
      case "proposal":
      case "pruning":
      case "child":
      case "commit":
      case "frozen":
        return `${describeDecision(decision)} [${this.status}]`;
      case "all-red":
        return `warning: no run of generation ${decision.generation} was green`;
      case "turn": {
        const isLast =
          contract.method === "cohort" &&
          decision.arm === contract.arms.at(-1) &&
          decision.lineage === contract.lineages - 1;
        return isLast ? `generation ${decision.generation} done [${this.status}]` : undefined;
      }
      default:
        return undefined;
    }
  }

  #describe({ type, data }: Event): string | undefined {
    const { method } = this.contract;
    if (type === "run.ended") {
      this.#ended += 1;
      this.#green += Number(data.outcome === "green");
      return method === "eval" ? `${data.place}: ${data.outcome} [${this.status}]` : undefined;
    }
    if (type === "call.ended" && (data.result === "busy" || data.result === "broken"))
      return `waiting for the provider: ${data.problem?.slice(0, 200)}`;
    if (type === "call.ended" && data.wordsSent && !this.#hasWarnedOfCut) {
      this.#hasWarnedOfCut = true;
      return `warning: the server has probably cut the prompt: it counted ${data.spend.inputTokens} tokens for ${data.wordsSent} words`;
    }
    if (type === "call.started" && data.role === "proposer" && !this.#isPriced) return this.#repriced();
    if (type === "lease.lost") return `the worker ${data.worker} lost ${data.job}, which is sent again: ${data.reason}`;
    if (type === "catalog.read" && data.refused) return `warning: the catalog stays as it was: ${data.refused}`;
    if (type === "decision.made") return this.#decided(data.decision);
    if (method !== "run") return undefined;
    if (type === "run.started") this.#doing = "attempt 1: the agent is working";
    if (type === "tool.used") this.#doing = `attempt ${data.attempt}: the agent is working (${data.tool})`;
    if (type === "attempt.worked" && data.place !== RUN_PLACE) return `${data.place}: ${WORK_ENDINGS[data.ending]}`;
    if (type === "attempt.worked") {
      this.#doing = `attempt ${data.attempt}: judging`;
      return data.dropped.length > 0 ? `attempt ${data.attempt}: dropped ${describeDropped(data.dropped)}` : undefined;
    }
    if (type !== "attempt.judged") return undefined;
    this.#doing = `attempt ${data.attempt + 1}: the agent is working`;
    return `attempt ${data.attempt}: ${data.verdict.green ? "green" : "red"}, ${describeVerdict(data.verdict, false)}${this.#spent && ` [${this.#spent}]`}`;
  }
}
