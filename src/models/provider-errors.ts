import * as z from "zod";
import type { Events } from "../record/events.js";

/** Finding a provider's error in its reply, and saying whose fault it is. */

export interface ProviderError {
  readonly message: string;
  /** Its type, its code, and the like. */
  readonly codes: readonly string[];
  /** The HTTP status that the error itself states. */
  readonly status: number | undefined;
  /** The field of the request that it names. */
  readonly param: string;
}

/**
 * Who wrote a request. "ralph": all of it is ours. "guest": a harness's or a user's code wrote the messages.
 * "external": another program sent it.
 */
export type Author = "ralph" | "guest" | "external";

type ErrorClass = Pick<Events["call.ended"], "cause"> & { readonly result: "refused" | "busy" | "failed" };

export function errorIn(value: unknown): ProviderError | undefined {
  // Gemini sends its error as the one member of an array.
  const envelope = Envelope.safeParse(Array.isArray(value) ? value[0] : value).data;
  const choice = envelope?.choices?.find(({ error, finish_reason }) => error ?? finish_reason === "error");
  const isBareError = envelope?.type === "error" || envelope?.object === "error";
  return (
    envelope?.error ??
    envelope?.response?.error ??
    (choice && (choice.error ?? plainError('the reply ended with "error"'))) ??
    (isBareError ? Stated.safeParse(value).data : undefined)
  );
}

export const plainError = (message: string): ProviderError => ({ message, codes: [], status: undefined, param: "" });

export function classifyError(status: number, error: ProviderError, author: Author): ErrorClass {
  const hasCode = (pattern: RegExp) => error.codes.some((code) => pattern.test(code));
  if (isSetUpError(error)) return { result: "failed" };
  if (status === 429 || status === 408 || status === 409) return { result: "busy" };
  if (hasCode(POLICY_CODE) || POLICY.test(error.message)) return { result: "refused", cause: "refusal" };
  // Groq answers 413 to a request that is larger than the account's tokens a minute.
  if (status === 413) return hasCode(/rate_limit/) ? { result: "failed" } : { result: "refused", cause: "overflow" };
  const isAboutRequest = status === 400 || status === 422 || /^No endpoints found that support/.test(error.message);
  // A server that has run out of memory may speak of its context size too.
  const mayBeOverflow = isAboutRequest || (status >= 500 && /exceed|too long/i.test(error.message));
  if (hasCode(OVERFLOW) || (mayBeOverflow && OVERFLOW.test(error.message)))
    return { result: "refused", cause: "overflow" };
  if (status >= 500) return { result: "busy" };
  const isAuthorsFault =
    (author === "external" && !OUTPUT_LIMIT.test(error.message)) ||
    (author === "guest" && MESSAGES.test(`${error.param} ${error.message}`));
  return isAboutRequest && isAuthorsFault ? { result: "refused", cause: "request" } : { result: "failed" };
}

/** Whether no request could succeed: the key is bad, the account has no credit, or the model is gone. */
export const isSetUpError = ({ codes, message }: ProviderError): boolean =>
  codes.some((code) => SET_UP_CODE.test(code)) || SET_UP.some((pattern) => pattern.test(message));

/** Whether the provider may take the same request with a lower output limit than this one. */
export const namesOutputLimit = ({ message, param }: ProviderError, limit: number): boolean =>
  /max_?(completion_?|output_?)?tokens/i.test(`${param} ${message}`) || new RegExp(`\\b${limit}\\b`).test(message);

const SET_UP_CODE =
  /^(insufficient_quota|billing_\w+|invalid_api_key|authentication_error|API_KEY_INVALID|model_(not_found|decommissioned|deprecated)|DeploymentNotFound)$/;
/** A message can echo the request, so only its start is trusted to be the provider's own words. */
const SET_UP = [
  /^(Your credit balance is too low|You have reached your specified|User location is not supported)/,
  /^(API key (not valid|expired)|(Incorrect|Invalid) API key|Please pass a valid API key|Missing (or invalid )?Authorization)/i,
  /^anthropic-workspace-id /,
  /^(The )?models?[:/ ] ?\S+ (does not exist|(is )?not found|is no longer|has been (deprecated|decommissioned|retired))/i,
  /^(\S+ is not a valid model ID|model: \S+$|Invalid model|No endpoints found for )/,
];
const POLICY_CODE = /^(content_filter|content_policy_violation|invalid_prompt|(bio|cyber)_policy)$/;
const POLICY = /^(Output blocked by content filtering|.{0,100} requires moderation.{0,100}was flagged)/;
const OVERFLOW =
  /context[ _](length|size|window|limit)|(prompt|input) is too long|request_too_large|string_above_max_length|input token count.{0,40} exceeds|maximum (prompt|model) length|reduce the length of the messages/i;
/** The gateway sets the output limit of every request. */
const OUTPUT_LIMIT = /^(Unsupported parameter: 'max_\w+'|max_tokens(: \d+ >| is too large))/;
const MESSAGES = /\b(messages?|input|contents?|prefill|roles?)\b/i;

const Code = z.union([z.string(), z.number()]).nullish().catch(undefined);
const Text = z.string().nullish().catch(undefined);

const Stated = z.union([
  z.string().min(1).transform(plainError),
  z
    .object({
      message: Text,
      type: Code,
      code: Code,
      param: Text,
      // OpenRouter's own message is only "Provider returned error".
      metadata: z.object({ raw: Text }).nullish().catch(undefined),
      details: z.array(z.object({ reason: Code })).catch([]),
    })
    .transform(
      ({ message, type, code, param, metadata, details }): ProviderError => ({
        message: [message, metadata?.raw].filter(Boolean).join(": "),
        codes: [type, code, ...details.map(({ reason }) => reason)].filter(Boolean).map(String),
        status: Number(code) >= 400 && Number(code) < 600 ? Number(code) : undefined,
        param: param ?? "",
      }),
    ),
]);
const MaybeError = Stated.nullish().catch(undefined);

const Envelope = z.object({
  type: Text,
  object: Text,
  error: MaybeError,
  response: z.object({ error: MaybeError }).nullish().catch(undefined),
  choices: z
    .array(z.object({ error: MaybeError, finish_reason: Text }))
    .nullish()
    .catch(undefined),
});
