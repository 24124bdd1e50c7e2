import { withTimeLimit } from "../../shell/clock.js";
import type { Blobs } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import { type Contract, modelsOf } from "../record/contract.js";
import type { Events } from "../record/events.js";
import { pinnedAs } from "../record/sides.js";
import { NOTHING, type Spend } from "../record/spend.js";
import { fingerprint } from "../stats/draws.js";
import type { Call, Caller, RecordedReplies } from "./call.js";
import { secretKeys, withoutKeys } from "./credentials.js";
import type { ExperimentBudget } from "./experiment-budget.js";
import { spendOf } from "./prices.js";
import { isSetUpError, namesOutputLimit } from "./provider-errors.js";
import { modelName, wireOf } from "./providers.js";
import { type Reply, readReply } from "./reply.js";
import { NO_ANSWER } from "./retry-policy.js";
import type { Grant } from "./run-caps.js";
import { simulate } from "./sim/sim.js";
import { isStream } from "./stream-header.js";
import { StreamWithoutKeys, streamWithoutKeys } from "./stream-keys.js";
import { wordsIfTruncated } from "./truncation.js";
import { type Received, send } from "./upstream.js";
import type { Body } from "./wires.js";

type Ended = Events["call.ended"];

/** Makes one try of a call that has its reservation: it records the start, sends, and meters the reply. */
export class Sender {
  readonly #keys: string[];

  constructor(
    private readonly contract: Contract,
    private readonly journal: Journal<Events>,
    private readonly blobs: Blobs,
    private readonly experimentBudget: ExperimentBudget,
    private readonly recordedReplies: RecordedReplies | undefined,
  ) {
    this.#keys = secretKeys(modelsOf(contract));
  }

  /** `cancelled` aborts when nobody waits for the reply any more. The caller records `ended`. */
  async tryOnce(caller: Caller, call: Call, grant: Grant, reserved: Spend, cancelled: AbortSignal) {
    const { place, model } = caller;
    const body = call.wire.limited(call.body, grant.outputLimit, model);
    await this.announce(caller, grant.call, call.wire.name, body, reserved);

    const replayed = this.recordedReplies?.(caller, body, call.onChunk);
    const received = replayed ?? (await this.#receiveWithoutKeys(caller, { ...call, body }, cancelled));
    if (received.status > 0) this.experimentBudget.reached.add(model.baseUrl);

    const read = readReply(call.wire, received, call.author);
    const reply = replayed ? { ...read, ...replayed.recorded } : await this.#checked(caller, call, received, read);
    const isAbandoned = received.failure && cancelled.aborted && reply.result !== "answered";
    const ended: Ended = {
      place,
      call: grant.call,
      result: isAbandoned ? "abandoned" : resultOf(reply, grant, caller),
      cause: reply.cause,
      status: received.status,
      response: this.blobs.put(received.text),
      problem: reply.problem,
      served: reply.served,
      estimated: reply.billed && !reply.usage,
      wordsSent: reply.usage && model.provider !== "sim" ? wordsIfTruncated(body, reply.usage.input) : undefined,
      spend: reply.usage ? spendOf(model, reply.usage) : reply.billed ? reserved : NOTHING,
    };
    return { ended, received };
  }

  announce(caller: Caller, call: number, wire: Events["call.started"]["wire"], body: Body, reserved: Spend) {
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

  /** Neither the chunks that the caller is given nor the whole reply holds a key. */
  async #receiveWithoutKeys(caller: Caller, call: Call, cancelled: AbortSignal): Promise<Received> {
    const keys = this.#keys;
    if (keys.length === 0) return this.#receive(caller, call, cancelled);
    const stream = new StreamWithoutKeys(keys);
    // Latin-1 keeps every byte as it is, also where a chunk ends inside a character.
    const passOn = (text: string) => text && call.onChunk?.(Buffer.from(text, "latin1"));
    const onChunk = (chunk: Buffer) => passOn(stream.push(chunk.toString("latin1")));
    const raw = await this.#receive(caller, call.onChunk ? { ...call, onChunk } : call, cancelled);
    passOn(stream.end());
    return { ...raw, text: (isStream(raw.headers) ? streamWithoutKeys : withoutKeys)(raw.text, keys) };
  }

  async #receive(
    { model }: Caller,
    { key, wire, body, headers = {}, onChunk }: Call,
    cancelled: AbortSignal,
  ): Promise<Received> {
    if (model.provider === "sim") return simulate(wire, body, fingerprint(this.contract.seed, key), onChunk);
    return withTimeLimit(this.contract.limits.timeoutS, cancelled, async (signal) => {
      const received = await send({ model, wire: wire.name, path: wire.path, body, headers, onChunk, signal });
      const { failure } = received;
      const isOverdue = signal.aborted && signal.reason !== cancelled.reason;
      return failure && isOverdue ? { ...received, failure: { ...failure, message: NO_ANSWER } } : received;
    });
  }

  /**
   * Reclassifies a reply if it is for an API that the provider lacks, comes from a changed model, or cannot be parsed.
   */
  async #checked({ place, role, model }: Caller, call: Call, { status, text }: Received, reply: Reply): Promise<Reply> {
    // If a program calls an API that this provider does not serve, that is the program's failure and not a provider
    // fault.
    const isUnserved = [404, 405, 501].includes(status) && call.wire.name !== wireOf(model);
    if (isUnserved && reply.error && !isSetUpError(reply.error))
      return { ...reply, result: "refused", cause: "request" };
    const problem =
      (await this.#changeOfModel(pinnedAs(this.contract, place, role), reply.served)) ??
      (reply.result === "answered" ? await call.problemWith?.(text) : undefined);
    return problem ? { ...reply, result: "failed", cause: undefined, problem } : reply;
  }

  /** A gain measured across a change of model would be the model's, so such a reply is paid for and never used. */
  async #changeOfModel(role: string, served: string | undefined): Promise<string | undefined> {
    if (!served || !this.contract.policy.pinsModel) return undefined;
    const first = await this.experimentBudget.firstServed(role, served);
    return first === served
      ? undefined
      : `the model changed its identity from "${first}" to "${served}". Resume when the first is served again, or start a new experiment`;
  }
}

function resultOf(reply: Reply, { loweredBy, outputLimit }: Grant, { model }: Caller): Ended["result"] {
  const { result, cutOff, usage, error, billed } = reply;
  const mayBeLowered = outputLimit > (model.minOutputTokens ?? Infinity) && !billed && result !== "busy";
  if (mayBeLowered && error && namesOutputLimit(error, outputLimit)) return "output-limit-too-high";
  // A lowered limit that the reply never reached has changed nothing.
  if (result !== "answered" || !loweredBy || !(cutOff || (usage?.output ?? 0) >= outputLimit)) return result;
  return loweredBy === "run" ? "cut-by-run-cap" : "cut-by-cap";
}
