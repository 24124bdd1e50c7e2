import { relative } from "node:path";
import { quote } from "shell-quote";
import type { Limits } from "../record/contract.js";
import { dataOf, type Event } from "../record/events.js";
import { type Spend, tokensOf } from "../record/spend.js";

/** For a name inside a line of ours, where a line break could forge the next line. */
export const oneLine = (text: string): string => text.replaceAll(/\s+/g, (gap) => (gap.includes("\n") ? " " : gap));

export const count = (n: number, noun: string): string => `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;

export const dollars = (usd: number): string => `$${usd >= 1 || usd === 0 ? usd.toFixed(2) : usd.toFixed(4)}`;

export function describeSpend({ usd, inputTokens, outputTokens, calls }: Spend, simulated: boolean): string {
  if (calls === 0) return "no model calls";
  const money = usd === null ? "no price known" : `${dollars(usd)}${simulated ? " (simulated)" : ""}`;
  return `${money}, ${inputTokens.toLocaleString("en-US")} tokens in, ${outputTokens.toLocaleString("en-US")} out, ${count(calls, "call")}`;
}

/** The flags that raise whichever cap was reached or is nearly spent, by enough for several more calls. */
export function higherCap({ maxUsd, maxTokens }: Limits, spend: Spend, events: readonly Event[]): string {
  const ROOM = { usd: 1, tokens: 500_000 };
  const { usd = 0, tokens = 0 } = dataOf(events, "cap.reached").at(-1)?.needed ?? {};
  const needsTokens = maxUsd === null || tokens > maxTokens || maxTokens - tokensOf(spend) < ROOM.tokens;
  const needsUsd = maxUsd !== null && (!needsTokens || usd > maxUsd || maxUsd - (spend.usd ?? 0) < ROOM.usd);
  const raised = (cap: number, room: number, needed: number) => Math.max(2 * cap, cap + room, Math.ceil(needed));
  return (
    (needsUsd ? ` --max-usd ${Number(raised(maxUsd, ROOM.usd, usd).toFixed(2))}` : "") +
    (needsTokens ? ` --max-tokens ${raised(maxTokens, ROOM.tokens, tokens)}` : "")
  );
}

/** A path as the user would type it from here. */
export function typed(path: string): string {
  const near = relative(".", path) || ".";
  return quote([near.startsWith("..") || near.startsWith("-") ? path : near]);
}

export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return cells.map((row) => `  ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ")}`.trimEnd());
}

export const indented = (text: string): string => text.trimEnd().replaceAll(/^/gm, "    ");

export const SIMULATED =
  "The model is simulated: this shows that the machinery works, and says nothing about real models.";

/** The last lines of a command that reads an experiment. */
export const footer = (head: string, simulated: boolean): string[] => [
  ...(simulated ? [SIMULATED] : []),
  `head ${head}`,
];

export const DIRECT =
  "direct mode is weaker: the network is open, the agent can read its login, spend is its own word, and the cap holds only between attempts";

/** A difference of two rates. */
export const points = (fraction: number): string => `${fraction < 0 ? "-" : "+"}${Math.abs(100 * fraction).toFixed(1)}`;

export const percent = (fraction: number): string =>
  `${Number((100 * fraction).toFixed(fraction < 0.01 || fraction > 0.99 ? 2 : 1))}%`;

/** In dollars where there is a price. */
export const dollarsOrTokens = (usd: number | null, tokens: number): string =>
  usd ? dollars(usd) : count(tokens, "token");

export const describeCost = (spend: Spend): string => dollarsOrTokens(spend.usd, tokensOf(spend));

export const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).replace(/\s+\S*$/, "")} ...` : text;

/** The most rows to print of a list. --json gives all of them. */
export const MAX_ROWS = 30;
