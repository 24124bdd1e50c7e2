import type { Blobs } from "../../../spine/blobs.js";
import type { Contract } from "../contract.js";
import { describeCall, episodeOf } from "../episode.js";
import { dataOf, type Event } from "../events.js";
import { callsIn } from "../requests.js";
import { actionOf } from "./actions.js";
import { hasFailed } from "./failures.js";
import type { ToolCall } from "./tool-calls.js";
import { eventsByAttempt, turnsOf } from "./turns.js";

/** A tool call of any agent, with what the agent got back. */
export interface MadeCall {
  readonly tool: string;
  /** The shell command, if it is one. */
  readonly command: string | undefined;
  /** The command, or else the tool with its arguments. */
  readonly text: string;
  readonly result: string;
  readonly hasFailed: boolean;
}

/** The agent's tool calls in all the attempts of one run. `events` are those at its place. */
export function callsMadeIn(events: readonly Event[], blobs: Blobs, contract: Contract): MadeCall[] {
  const calls = callsIn(events);
  const byAttempt = eventsByAttempt(events, calls);
  return dataOf(events, "attempt.worked").flatMap((worked) => {
    const episode = episodeOf({ last: worked }, blobs);
    if (episode)
      return episode.steps.flatMap(({ call, result, error }) => {
        if (!call) return [];
        const command = typeof call.input === "string" ? undefined : commandOf({ name: call.name, input: call.input });
        const failed = error && (command === undefined || hasFailed(command, { id: "", text: result }, true));
        return { tool: call.name, command, text: command ?? describeCall(call), result, hasFailed: failed };
      });
    const { turns } = turnsOf(byAttempt.get(worked.attempt) ?? [], worked, [], { calls, blobs, contract });
    return turns.flat().map(({ call, result = { id: "", text: "" }, isKnownToFail }) => {
      const command = commandOf(call);
      return {
        tool: call.name,
        command,
        text: command ?? describeCall(call),
        result: result.text,
        hasFailed: command
          ? hasFailed(command, result, isKnownToFail)
          : result.isError === true || /^Error\b/.test(result.text),
      };
    });
  });
}

const commandOf = (call: Pick<ToolCall, "name" | "input">): string | undefined => actionOf(call, "/").command;

/** The programs that a shell said it could not find. */
export const missingProgramsIn = (calls: readonly MadeCall[]): string[] => [
  ...new Set(
    calls.flatMap(({ command, result }) =>
      command
        ? [...result.matchAll(/command not found: ([\w.+-]{1,64})|: ([\w.+-]{1,64}): (?:command )?not found/g)].flatMap(
            ([, zsh, sh]) => zsh ?? sh ?? [],
          )
        : [],
    ),
  ),
];
