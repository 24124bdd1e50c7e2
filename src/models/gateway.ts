import { setTimeout as sleep } from "node:timers/promises";
import { MIN_OUTPUT_TOKENS } from "../../shell/budget.js";
import type { Clock } from "../../shell/clock.js";
import { Stop } from "../../shell/stop.js";
import type { Blobs } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import { type Contract, type Model, modelsOf } from "../record/contract.js";
import type { Events } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import type { Conversations } from "../record/requests.js";
import { NOTHING, type Spend } from "../record/spend.js";
import { fingerprint } from "../stats/draws.js";
import { NO_ANSWER, Patience } from "./patience.js";
import { reservedSpend, spendOf, type Usage, worstCase } from "./prices.js";
import { modelName, PROVIDERS, secretKeys } from "./providers.js";
import { type Grant, Purse } from "./purse.js";
import { type Reply, readReply } from "./reply.js";
import { simulate } from "./sim/sim.js";
import type { Treasury } from "./treasury.js";
import { post, type Received } from "./upstream.js";
import { type Body, OUTPUT_LIMIT_FIELDS, type Wire } from "./wires.js";

/** Who is calling: one attempt of an agent, or one question to a role. */
export interface Caller {
  readonly place: string;
  readonly attempt?: number;
  readonly role: string;
  readonly model: Model;
  readonly conversations: Conversations;
  /** Stands still while the call waits for the budget or for a busy provider. */
  readonly clock?: Clock;
  /** Its attempt starts afresh after a crash, as an environment cannot be put back. Its calls are then no steps. */
  readonly restarts?: boolean;
}

export interface Call {
  readonly key: string;
  /** A durable call is a step, and is never bought twice. Another program's calls cannot be, as it starts afresh. */
  readonly durable: boolean;
  readonly wire: Wire;
  readonly body: Body;
  readonly headers?: Readonly<Record<string, string>>;
  /** Aborts when the caller has gone away. */
  readonly abandoned?: AbortSignal;
  readonly onChunk?: (chunk: Buffer) => void;
  /** Gets another program's whole reply while its end is still being synced. A crash then counts the reservation. */
  readonly onEnded?: (ended: Events["call.ended"], text: string) => void;
}

/** Undefined when the run's own cap could not pay for the call. */
export type Exchange = Events["call.ended"] | undefined;

/** Gives the replies in place of the providers. */
export type Tape = (caller: Caller, body: Body, onChunk: Call["onChunk"]) => Received;

/** The one owner of spending: it reserves, sends, waits out a busy provider, meters and records. */
export class Gateway {
  readonly #purse: Purse;
  readonly #keys: string[];

  constructor(
    private readonly contract: Contract,
    private readonly journal: Journal<Events>,
    private readonly blobs: Blobs,
    private readonly interrupt: AbortSignal,
    ledger: Pick<Ledger, "chargedTo">,
    private readonly treasury: Treasury,
    private readonly tape?: Tape,
  ) {
    this.#purse = new Purse(contract, ledger, treasury);
    this.#keys = secretKeys(modelsOf(contract));
  }

  /** Whether a run's own cap could still pay for these requests in turn, at their worst. */
  affords({ place, model }: Caller, requests: readonly string[]): boolean {
    return this.#purse.affords(
      place,
      requests.map((request) => worstCase(model, request, model.maxOutputTokens)),
    );
  }

  /** Throws a Stop when the provider fails for good or the experiment's cap is reached. */
  async call(caller: Caller, call: Call): Promise<Exchange> {
    let settle = () => {};
    const buy = async () => {
      const bought = await this.#buy(caller, call);
      settle = bought.settle;
      return bought.ended;
    };
    try {
      if (call.durable && !caller.restarts) return await this.journal.step("call.ended", call.key, buy);
      const ended = await buy();
      await this.journal.note("call.ended", ended);
      return ended;
    } catch (error) {
      if (error instanceof OverBudget) return undefined;
      throw error;
    } finally {
      // Only now may another call use the room: until its end is on the spine, a crash counts this one in full.
      settle();
    }
  }

  /**
   * For a CLI in direct mode. Nothing can be reserved for calls that we never see, so this only asks whether any budget
   * is left, and gives the means to record what the CLI says that it used.
   */
  async account(caller: Caller, prompt: string) {
    const { place, model } = caller;
    const grant = await this.#purse.reserve(place, model.baseUrl, worstCase(model, prompt, MIN_OUTPUT_TOKENS));
    if (!grant) return undefined;
    const { call } = grant;
    await this.#announce(caller, call, "direct", { input: prompt }, NOTHING);
    return async (usage: Usage | undefined, output: string): Promise<Spend> => {
      const spend = usage ? spendOf(model, usage) : { ...NOTHING, usd: null, calls: 1 };
      const ended = {
        place,
        call,
        result: "answered",
        status: 0,
        response: this.blobs.put(output),
        estimated: !usage,
        spend,
      } as const;
      await this.journal.note("call.ended", ended).finally(() => grant.settle(spend));
      return spend;
    };
  }

  async #buy(caller: Caller, call: Call): Promise<{ ended: Events["call.ended"]; settle: () => void }> {
    const { model, clock } = caller;
    const waiting = <T>(wait: Promise<T>) => clock?.pausedFor(wait) ?? wait;
    const asked = OUTPUT_LIMIT_FIELDS.map((field) => call.body[field]).filter(
      (limit): limit is number => Number.isInteger(limit) && Number(limit) > 0,
    );
    const body = { ...call.body, ...model.extra, model: model.name };
    const worst = worstCase(model, JSON.stringify(body), Math.min(model.maxOutputTokens, ...asked));
    const patience = new Patience(this.contract.limits.retryS);
    let passedOn = false;
    const onChunk =
      call.onChunk &&
      ((chunk: Buffer) => {
        passedOn = true;
        call.onChunk?.(chunk);
      });

    for (let tries = 0; ; tries += 1) {
      this.interrupt.throwIfAborted();
      const queued = Date.now();
      const grant = await waiting(this.#purse.reserve(caller.place, model.baseUrl, worst));
      if (!grant) throw new OverBudget();
      if (this.interrupt.aborted) grant.settle(NOTHING);
      this.interrupt.throwIfAborted();
      patience.excuse(Date.now() - queued);
      const reserved = reservedSpend(model, worst, grant.outputLimit);
      const sending = this.#send(caller, { ...call, body, ...(onChunk && { onChunk }) }, grant, reserved);
      const { ended, received } = await (tries > 0 ? waiting(sending) : sending).catch((error) => {
        grant.settle(reserved);
        throw error;
      });
      const settle = () => grant.settle(ended.spend, ended.status);
      const isFinal = ["answered", "refused", "cut-by-run-cap"].includes(ended.result);
      // Half a stream cannot be taken back, so it is for the caller to ask again.
      if (isFinal || (!call.durable && (ended.result === "abandoned" || (ended.result === "broken" && passedOn)))) {
        call.onEnded?.(ended, received.text);
        return { ended, settle };
      }

      await this.journal.note("call.ended", ended).finally(settle);
      this.interrupt.throwIfAborted();
      if (ended.result === "cut-by-cap") throw this.#purse.spent();
      const pauseS = patience.pauseAfter(ended.result, received, this.treasury.reached.has(model.baseUrl));
      if (pauseS === undefined)
        throw new Stop("provider-fault", `${modelName(model)} at ${model.baseUrl}: ${ended.problem}`);
      await waiting(sleep(pauseS * 1000, undefined, { signal: this.#signal(call) }).catch(() => {}));
    }
  }

  /** One try. */
  async #send(caller: Caller, call: Call, grant: Grant, reserved: Spend) {
    const { place, role, model } = caller;
    const { wire } = call;
    const body = wire.limited(call.body, grant.outputLimit, model);
    await this.#announce(caller, grant.call, wire.name, body, reserved);

    const gone = this.#signal(call);
    const raw = await this.#receive(caller, { ...call, body }, gone);
    if (raw.status > 0) this.treasury.reached.add(model.baseUrl);
    const received = {
      ...raw,
      text: this.#keys.reduce((text, key) => text.replaceAll(key, "[key withheld]"), raw.text),
    };

    const read = readReply(wire, received, call.durable);
    // A program that picks a format which this provider does not serve has only itself to blame.
    const isUnserved = [404, 405, 501].includes(received.status) && wire.name !== PROVIDERS[model.provider]?.wire;
    const reply: Reply = isUnserved ? { ...read, result: "refused" } : await this.#identified(role, read);
    const ended: Events["call.ended"] = {
      place,
      call: grant.call,
      result: received.failure && gone.aborted && reply.result !== "answered" ? "abandoned" : resultOf(reply, grant),
      status: received.status,
      response: this.blobs.put(received.text),
      problem: reply.problem,
      served: reply.served,
      estimated: reply.billed && !reply.usage,
      spend: reply.usage ? spendOf(model, reply.usage) : reply.billed ? reserved : NOTHING,
    };
    return { ended, received };
  }

  #announce(caller: Caller, call: number, wire: Events["call.started"]["wire"], body: Body, reserved: Spend) {
    const { place, attempt, role, model, conversations } = caller;
    const request = conversations.store(call, body, this.blobs);
    return this.journal.note("call.started", {
      place,
      attempt,
      call,
      role,
      model: modelName(model),
      wire,
      request,
      reserved,
    });
  }

  async #receive(
    caller: Caller,
    { key, wire, body, headers = {}, onChunk }: Call,
    gone: AbortSignal,
  ): Promise<Received> {
    const { model } = caller;
    if (this.tape) return this.tape(caller, body, onChunk);
    if (model.provider === "sim") return simulate(wire, body, fingerprint(this.contract.seed, key), onChunk);
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(), this.contract.limits.timeoutS * 1000);
    try {
      const signal = AbortSignal.any([gone, overdue.signal]);
      const received = await post({ model, wire, body: JSON.stringify(body), headers, onChunk, signal });
      const { failure } = received;
      return failure && overdue.signal.aborted
        ? { ...received, failure: { ...failure, message: NO_ANSWER } }
        : received;
    } finally {
      clearTimeout(timer);
    }
  }

  /** A gain measured across a change of model would be the model's, so such a reply is paid for and never used. */
  async #identified(role: string, reply: Reply): Promise<Reply> {
    if (!reply.served || !["compare", "evolve", "label-free"].includes(this.contract.method)) return reply;
    const first = await this.treasury.firstServed(role, reply.served);
    if (first === reply.served) return reply;
    const problem = `the model changed its identity from "${first}" to "${reply.served}". Resume when the first is served again, or start a new experiment`;
    return { ...reply, result: "failed", problem };
  }

  #signal({ abandoned }: Call): AbortSignal {
    return abandoned ? AbortSignal.any([this.interrupt, abandoned]) : this.interrupt;
  }
}

class OverBudget extends Error {}

/** A lowered limit that the reply never reached has changed nothing. */
function resultOf({ result, cutOff, usage }: Reply, { loweredBy, outputLimit }: Grant): Events["call.ended"]["result"] {
  if (result !== "answered" || !loweredBy || !(cutOff || (usage?.output ?? 0) >= outputLimit)) return result;
  return loweredBy === "run" ? "cut-by-run-cap" : "cut-by-cap";
}
