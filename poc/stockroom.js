// Writes the bundled suite tasks/stockroom: five chores on each item of the built-in environment of that name.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadSource } from "./bench/source.js";

const { STOCK } = await loadSource("src/tasks/environments/stockroom.ts");

const call = (name, input) => ({ role: "assistant", tool_calls: [{ name, arguments: input }] });

const suite = join(import.meta.dirname, "../tasks/stockroom");
rmSync(suite, { recursive: true, force: true });
for (const [index, [sku, item]] of Object.entries(STOCK).entries()) {
  const { name, count } = item;
  const [quantity, shelf] = [2 + ((index * 5) % 17), `${"BCD"[index % 3]}${1 + (index % 4)}`];
  const chores = {
    count: [`How many ${name} are in stock?`, null, []],
    add: [`Add ${quantity} ${name} to the stock.`, { count: count + quantity }, [call("add_stock", { sku, quantity })]],
    take: [
      `Take ${quantity} ${name} from the stock.`,
      { count: count - quantity },
      [call("take_stock", { sku, quantity })],
    ],
    move: [`Move the ${name} to shelf ${shelf.toLowerCase()}.`, { shelf }, [call("move_item", { sku, shelf })]],
    retire: [
      `Retire the ${name}.`,
      { count: 0, retired: true },
      [call("take_stock", { sku, quantity: count }), call("retire_item", { sku })],
    ],
  };
  for (const [chore, [prompt, change, calls]] of Object.entries(chores)) {
    const says = change ? [] : [String(count)];
    const files = {
      "prompt.md": prompt,
      "task.json": { environment: "stockroom", turns: 6, rule: "records", write: ["state.json"], tags: [chore] },
      "hidden/gold.json": { changes: change ? { [`items/${sku}`]: { ...item, ...change } } : {}, says },
      "hidden/reference.json": [
        call("find_item", { name }),
        ...calls,
        { role: "assistant", content: says[0] ?? "Done." },
      ],
    };
    for (const [path, content] of Object.entries(files)) {
      const file = join(suite, `${chore}-${sku.toLowerCase()}`, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, `${typeof content === "string" ? content : JSON.stringify(content)}\n`);
    }
  }
}
