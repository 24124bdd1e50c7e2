import { capsTooLow } from "../record/caps.js";
import type { Contract } from "../record/contract.js";
import { dataOf, type Event } from "../record/events.js";
import { count } from "./text.js";

/** What happened to model calls that a reader must know, as it may have made runs red. */
export function callWarnings(contract: Contract, events: readonly Event[]): string[] {
  const ended = dataOf(events, "call.ended");
  const truncated = ended.filter(({ wordsSent }) => wordsSent !== undefined);
  const refusals = ended.filter(({ cause }) => cause === "refusal");
  const last = truncated.at(-1);
  return [
    ...(last
      ? [
          `Warning: the server has probably cut the prompt in ${count(truncated.length, "call")}: it counted ${count(last.spend.inputTokens, "input token")} where ${count(last.wordsSent ?? 0, "word")} were sent. Give it a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH).`,
        ]
      : []),
    ...(refusals[0]
      ? [`Warning: ${count(refusals.length, "call")} ended in a refusal. First, ${refusals[0].problem}`]
      : []),
    ...runCapWarnings(contract, events),
  ];
}

/** Warnings about runs that their own cap stopped. `ralph run` gets none, as its outcome already says so. */
function runCapWarnings(contract: Contract, events: readonly Event[]): string[] {
  const byFlag = new Map<string, { cap: number; needed: number; places: Set<string> }>();
  for (const reached of dataOf(events, "cap.reached"))
    for (const { flag, cap, needed } of capsTooLow(contract, reached)) {
      const all = byFlag.get(flag) ?? { cap, needed, places: new Set() };
      byFlag.set(flag, { cap, needed: Math.max(all.needed, needed), places: all.places.add(reached.place) });
    }
  return [...byFlag]
    .filter(([flag]) => flag.startsWith("--run-"))
    .map(
      ([flag, { cap, needed, places }]) =>
        `Warning: ${flag} ${cap} stopped ${count(places.size, "run")}. The next call of each would fit under ${flag} ${needed}.`,
    );
}
