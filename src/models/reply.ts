import { createParser } from "eventsource-parser";
import * as z from "zod";
import { isShallow } from "../input/json.js";
import { isStream, type Received } from "./upstream.js";
import type { Metered, Wire } from "./wires.js";

export interface Reply extends Metered {
  /**
   * - refused: the request itself was at fault, as with a context overflow, or the reply is too deep to read.
   *   That is the agent's failure.
   * - busy: nothing was billed, and waiting may help.
   * - broken: it may have been billed, and there is no whole answer.
   * - failed: waiting will not help.
   */
  readonly result: "answered" | "refused" | "busy" | "broken" | "failed";
  readonly billed: boolean;
  readonly problem?: string;
  /** The model that an answer names as its author. */
  readonly served?: string | undefined;
}

/** Anthropic's tool input is part of the reply's own JSON, and the provider package walks it by recursion. */
const MAX_REPLY_DEPTH = 1000;

/**
 * Classifies a reply by its status and its error object, never by what the model wrote. `ownRequest` says that we
 * built the request, so that a parameter which the provider rejects comes from the contract and not from the agent.
 */
export function readReply(wire: Wire, received: Received, ownRequest: boolean): Reply {
  const { status, failure } = received;
  if (failure && status === 0)
    return { result: failure.sent ? "broken" : "busy", billed: failure.sent, problem: `no reply (${failure.message})` };
  const values = valuesIn(received);
  const error = values.map(errorIn).find((each) => each !== undefined);
  if (status !== 200) {
    const problem = `HTTP ${status}: ${(error?.message ?? received.text).trim().slice(0, 500)}`;
    return { result: classify(status, error, ownRequest), billed: false, problem };
  }

  const metered = values.reduce(wire.meter, {});
  if (metered.complete && !error) {
    const whole = { billed: true, served: servedIn(values), ...metered };
    return ownRequest && !values.every((value) => isShallow(value, MAX_REPLY_DEPTH))
      ? { ...whole, result: "refused", problem: `the reply is nested more than ${MAX_REPLY_DEPTH} deep` }
      : { ...whole, result: "answered" };
  }
  // Some providers report a failure inside a 200.
  const inner =
    error && (OVERFLOW.test(describe(error)) ? "refused" : classify(Number(error.code) || 500, error, ownRequest));
  const problem =
    error?.message?.slice(0, 500) ??
    (failure ? `the reply broke off (${failure.message})` : `the reply is not a whole ${wire.name} response`);
  return { result: inner === "refused" || inner === "failed" ? inner : "broken", billed: true, problem };
}

/** The seconds that a provider asks us to wait, if it says. */
export function retryAfterS({ headers }: Received): number | undefined {
  const after = headers["retry-after"] ?? "";
  const seconds = [
    Number.parseFloat(String(headers["retry-after-ms"])) / 1000,
    Number.parseFloat(after),
    (Date.parse(after) - Date.now()) / 1000,
  ];
  return seconds.find((each) => each >= 0);
}

/** A reply's one JSON value, or the data of each of its events. */
export function valuesIn({ headers, text }: Pick<Received, "headers" | "text">): unknown[] {
  const texts: string[] = [];
  if (isStream(headers)) createParser({ onEvent: ({ data }) => texts.push(data) }).feed(`${text}\n\n`);
  else texts.push(text);
  return texts.map((each) => {
    try {
      return JSON.parse(each);
    } catch {
      return each;
    }
  });
}

const Named = z.object({ model: z.string().min(1) });
const Served = z.union([
  Named,
  z.object({ message: Named }).transform(({ message }) => message),
  z.object({ response: Named }).transform(({ response }) => response),
]);

/** Every format names the model in its whole reply, or in one of a stream's first events. */
const servedIn = (values: readonly unknown[]): string | undefined =>
  values
    .slice(0, 3)
    .map((value) => Served.safeParse(value).data?.model.slice(0, 200))
    .find(Boolean);

const ProviderError = z.union([
  z.string().transform((message) => ({ message, type: undefined, code: undefined })),
  z.object({
    message: z.string().nullish(),
    type: z.string().nullish(),
    code: z.union([z.string(), z.number()]).nullish(),
  }),
]);
type ProviderError = z.infer<typeof ProviderError>;

const Envelope = z.object({
  error: ProviderError.nullish(),
  response: z.object({ error: ProviderError.nullish() }).nullish().catch(undefined),
});

function errorIn(value: unknown): ProviderError | undefined {
  const { error, response } = Envelope.safeParse(value).data ?? {};
  return error ?? response?.error ?? undefined;
}

const describe = (error: ProviderError | undefined): string => `${error?.type} ${error?.code} ${error?.message}`;

const OVERFLOW = /context[ _](length|size|window|limit)|(prompt|input) is too long|request_too_large/i;
/** A message can echo the request, so only its start is trusted to be the provider's own words. */
const isAccount = ({ type, code, message }: ProviderError): boolean =>
  [type, code].some((each) =>
    /^(insufficient_quota|billing_\w+|invalid_api_key|authentication_error)$/.test(String(each)),
  ) || /^(Your credit balance is too low|You have reached your specified)/.test(message ?? "");
const CONTRACT =
  /unsupported|not support|unknown (parameter|field)|unrecognized|extra inputs|model_not_found|(valid|invalid) model|max_(completion_)?tokens|temperature|api key/i;

function classify(
  status: number,
  error: ProviderError | undefined,
  ownRequest: boolean,
): Exclude<Reply["result"], "answered" | "broken"> {
  const said = describe(error);
  if (error && isAccount(error)) return "failed";
  if (status === 429 || status === 408 || status === 409) return "busy";
  if (OVERFLOW.test(said) || status === 413) return "refused";
  if (status >= 500) return "busy";
  return (status === 400 || status === 422) && !(ownRequest && CONTRACT.test(said)) ? "refused" : "failed";
}
