import type { LanguageModelV3Content } from "@ai-sdk/provider";
import { Stop } from "../../shell/stop.js";
import type { Blobs } from "../../spine/blobs.js";
import { NOTHING, type Spend } from "../record/spend.js";
import type { Caller } from "./call.js";
import type { Gateway } from "./gateway.js";
import { modelName, wireOf } from "./providers.js";
import { type Prompting, translate } from "./translation.js";
import { WIRES } from "./wires.js";

export interface Request extends Prompting {
  /** A harness's or a user's code wrote the messages, so a provider's objection to them is the agent's failure. */
  readonly isGuest?: boolean;
}

export interface ModelReply {
  readonly ending: "finished" | "cut-off" | "refused" | "over-budget";
  /** The reply's text, or the provider's reason for refusing. */
  readonly text: string;
  readonly content: readonly LanguageModelV3Content[];
  readonly spend: Spend;
}

/** One durable model call for a built-in agent or a role. */
export async function converse(
  gateway: Gateway,
  blobs: Blobs,
  caller: Caller,
  key: string,
  { isGuest, ...request }: Request,
): Promise<ModelReply> {
  const { model } = caller;
  const translated = await translate(model, request);
  if (translated instanceof Error) {
    const text = `${modelName(model)} cannot take this request: ${translated.message}`;
    if (isGuest) return { ending: "refused", text, content: [], spend: NOTHING };
    throw new Stop("provider-fault", text);
  }
  const { body, headers, read } = translated;
  const exchange = await gateway.call(caller, {
    key,
    author: isGuest ? "guest" : "ralph",
    wire: WIRES[wireOf(model)],
    body,
    headers,
    problemWith: (text) => read(text).then((reply) => (reply instanceof Error ? unreadable(reply) : undefined)),
  });
  const spend = exchange?.spend ?? NOTHING;
  if (!exchange || exchange.result === "cut-by-run-cap") return { ending: "over-budget", text: "", content: [], spend };
  if (exchange.result === "refused") return { ending: "refused", text: exchange.problem ?? "", content: [], spend };
  const reply = await read(blobs.text(exchange.response));
  // A new call has passed `problemWith`, so this happens only with a reply from an older spine.
  if (reply instanceof Error) return { ending: "refused", text: unreadable(reply), content: [], spend };
  const { content, finishReason } = reply;
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { ending: finishReason.unified === "length" ? "cut-off" : "finished", text, content, spend };
}

const unreadable = ({ message }: Error): string => `the reply could not be read: ${message.slice(0, 300)}`;
