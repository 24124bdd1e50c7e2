import type { Draws } from "../../stats/draws.js";

/** How often it writes a call as prose, puts a number in quotes, and corrects a failed call without a hint. */
const RATES = { prose: 0.1, quotes: 0.4, learns: 0.2 };

const CHORE = /^(How many|Add|Take|Move the|Retire the) (?:(\d+) )?(\w+)(?: to shelf (\w+))?/;

export interface Dialogue {
  readonly task: string;
  readonly descriptions: string;
  /** The calls so far, with their results. */
  readonly steps: readonly { name: string; arguments: string; result: string }[];
  /** What it was told after the last result. */
  readonly remark: string;
}

/**
 * Simulates an agent on the five kinds of stockroom task. It writes shelves in capitals, and empties an item before
 * retiring it, only if the request says to.
 */
export function stockroomAgent({ task, descriptions, steps, remark }: Dialogue, draws: Draws) {
  const [, chore, amount, name, shelf = ""] = CHORE.exec(task) ?? [];
  if (!chore) return undefined;
  const done = steps.filter(({ result }) => result.startsWith("{"));
  const { sku, count } = JSON.parse(done.at(-1)?.result ?? "{}");
  const failed = steps.at(-1) === done.at(-1) ? undefined : steps.at(-1);
  const learns = failed !== undefined && (/twice/.test(remark + failed.result) || draws.next() < RATES.learns);
  if (failed && !learns) return { content: "", call: { name: failed.name, arguments: failed.arguments } };

  const number = (value: number) => (!learns && draws.next() < RATES.quotes ? String(value) : value);
  const plans: Record<string, [string, object][]> = {
    Add: [["add_stock", { sku, quantity: number(Number(amount)) }]],
    Take: [["take_stock", { sku, quantity: number(Number(amount)) }]],
    "Move the": [["move_item", { sku, shelf: /capitals/.test(descriptions) ? shelf.toUpperCase() : shelf }]],
    "Retire the": /take_stock/.test(task)
      ? [
          ["take_stock", { sku, quantity: number(count) }],
          ["retire_item", { sku }],
        ]
      : [["retire_item", { sku }]],
  };
  const [tool, input] = [["find_item", { name }] as const, ...(plans[chore] ?? [])][done.length] ?? [];
  if (!tool) return { content: `(simulated) There are now ${count}.` };
  return draws.next() < RATES.prose
    ? { content: `(simulated) I call ${JSON.stringify({ name: tool, arguments: input })}` }
    : { content: "", call: { name: tool, arguments: JSON.stringify(input) } };
}
