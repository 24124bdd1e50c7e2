import type { LanguageModelV3Message } from "@ai-sdk/provider";
import { Stop } from "../../shell/stop.js";
import type { Customer, Job } from "./agent.js";
import { fromUser } from "./tools/transcript.js";

/**
 * The marks by which a customer ends the conversation. Ours uses only STOP, and recorded conversations use all three.
 */
export const GOODBYE = /###(STOP|TRANSFER|OUT-OF-SCOPE)###/;

/** A customer who is played by a model. It sees its own brief and the agent's messages, and no tool call. */
export function playedCustomer(brief: string, converse: Job["converse"]): Customer {
  const messages: LanguageModelV3Message[] = [{ role: "system", content: roleFor(brief) }];
  return async (message) => {
    messages.push(fromUser(message ?? GREETING));
    const { ending, text } = await converse({ prompt: messages });
    // Once the agent has spoken, it may have caused the refusal. So that is a red for the agent, and not a fault that
    // voids the run.
    if (ending === "refused" && message === undefined)
      throw new Stop("judge-fault", `the customer's model refused its brief: ${text}`);
    if (ending === "refused") return { text: `The customer's request was refused: ${text}`, ending };
    if (ending === "over-budget") return { text, ending };
    // The customer may not leave before the agent has spoken, or the agent would pass every task in which nothing is to
    // change.
    const isLeaving = message !== undefined && GOODBYE.test(text);
    const said = (isLeaving ? text : text.replace(GOODBYE, "").trim()) || "Hello?";
    messages.push({ role: "assistant", content: [{ type: "text", text: said }] });
    return { text: said, ending: isLeaving ? "finished" : undefined };
  };
}

const GREETING = "Hello. What can I do for you?";

const roleFor = (
  brief: string,
): string => `You play a customer who is talking to a company's agent. This is who you are, \
and what you want:

${brief}

Write only the customer's next message, in your own words. Tell the agent what this step needs, and keep the rest until \
you are asked. If the text above does not give a fact, say that you don't know it. When all that you came for has been \
done or finally refused, or you are handed to a human, end your message with ###STOP###.`;
