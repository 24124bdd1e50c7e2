import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { Budget } from "../../../shell/budget.js";
import { removeFolder } from "../../../shell/folder.js";
import type { Job, Session } from "../../agents/agent.js";
import { cliNamed } from "../../agents/clis/clis.js";
import { MAX_RESULT } from "../../agents/toolbox.js";
import type { Caller } from "../../models/call.js";
import { converse } from "../../models/converse.js";
import { amountOf } from "../../models/experiment-budget.js";
import { History } from "../../models/history.js";
import { ordinaryOutputLimit, worstCase } from "../../models/prices.js";
import { runCap } from "../../models/run-caps.js";
import { serve } from "../../models/server.js";
import { Conversations } from "../../record/requests.js";
import { type Spend, sum } from "../../record/spend.js";
import { fingerprint } from "../../stats/draws.js";
import type { LocalContext } from "../context.js";
import { type JobSpec, restartsAfterCrash } from "./job-spec.js";
import type { Samples } from "./samples.js";

/** The ways in which one job reaches a model through the gateway. Each adds its cost to `spends`. */
export class ModelCalls {
  readonly #conversations = new Conversations();
  readonly #history = new History();
  /** How often each prompt has been sampled. */
  readonly #asked = new Map<string, number>();
  #calls = 0;

  constructor(
    private readonly context: LocalContext,
    private readonly spec: JobSpec,
    private readonly spends: Spend[],
  ) {}

  converser(other?: "customer" | "monitor"): Job["converse"] {
    const { gateway, blobs } = this.context;
    return async (request) => {
      if (!other) this.spec.onRequest?.(request);
      const said = await converse(
        gateway,
        blobs,
        this.#caller(other),
        `${this.spec.key}/call/${this.#calls++}`,
        request,
      );
      this.spends.push(said.spend);
      return said;
    };
  }

  /**
   * Like `converser`, but with replies shared between runs. Repeating a request within one job draws a new sample. A
   * shared reply counts in full towards the cost of each run that uses it.
   */
  sampler(samples: Samples): Job["converse"] {
    const { gateway, blobs, contract } = this.context;
    return async (request) => {
      const text = fingerprint(request.prompt);
      const spent = sum(this.spends);
      const { model } = this.#caller();
      const left = new Budget(runCap(contract), amountOf(spent));
      if (!left.affords([worstCase(model, JSON.stringify(request), ordinaryOutputLimit(model))]))
        return { ending: "over-budget", text: "", content: [] };
      this.spec.onRequest?.(request);
      const nth = this.#asked.get(text) ?? 0;
      this.#asked.set(text, nth + 1);
      const place = `${samples.place}/${text}-${nth}`;
      const caller = { ...this.#caller(), place, conversations: new Conversations(), history: undefined };
      const said = await samples.draw(place, () => converse(gateway, blobs, caller, `${place}/call`, request));
      this.spends.push(said.spend);
      return { ...said, sample: { place, spend: said.spend } };
    };
  }

  async serve(session: Session | undefined): ReturnType<Job["serve"]> {
    const socket = join(mkdtempSync(join(this.context.scratch, "g")), "s");
    const mcp = session && (await import("../../agents/mcp.js")).mcpHandlerFor(session);
    const models = this.spec.model
      ? { gateway: this.context.gateway, caller: this.#caller(), key: this.spec.key }
      : undefined;
    const served = await serve(models, socket, {
      takesAnyModel: cliNamed(this.spec.agent?.name) !== undefined,
      onRequest: this.spec.onRequest,
      mcp,
    });
    const close = async () => {
      const closed = await served.close().finally(() => removeFolder(join(socket, "..")));
      this.spends.push(closed.spend);
      return closed;
    };
    return { ...served, socket, close };
  }

  async account(): ReturnType<Job["account"]> {
    const settle = await this.context.gateway.account(this.#caller(), this.spec.prompt);
    return settle && (async (usage, output) => void this.spends.push(await settle(usage, output)));
  }

  /** Whether the run's cap could pay for this request, and for a second one that adds a tool's result. */
  affordsTwo(request: object): boolean {
    const text = JSON.stringify(request);
    return !this.spec.model || this.context.gateway.affords(this.#caller(), [text, text + " ".repeat(MAX_RESULT)]);
  }

  #caller(other?: "customer" | "monitor"): Caller {
    const { place, attempt, role, clock } = this.spec;
    const model = other ? this.context.contract.roles[other] : this.spec.model;
    if (!model) throw new Error(`The ${other ?? role} called a model, and the contract names none.`);
    return {
      place,
      attempt,
      role: other ?? role,
      model,
      clock,
      conversations: this.#conversations,
      history: this.#history,
      restarts: restartsAfterCrash(this.spec),
    };
  }
}
