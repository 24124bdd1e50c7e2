import * as z from "zod";
import { type BuiltIn, refuse, tool } from "./built-in.js";
import { stateOf, Table } from "./records.js";

/**
 * A small stockroom, for trying layers offline. Its descriptions leave two things out on purpose: shelves are written
 * in capitals, and an item is retired only once none is left.
 */

const NAMES =
  "anchors bolts brackets casters clamps dowels gaskets hinges latches nails pulleys rivets screws springs valves washers";

export const STOCK = Object.fromEntries(
  NAMES.split(" ").map((name, index) => [
    `S${410 + 7 * index}`,
    { name, count: 23 + ((index * 29) % 71), shelf: `A${1 + (index % 4)}`, retired: false },
  ]),
);

export function stockroom(): BuiltIn {
  const items = new Table(STOCK);
  const itemOf = (sku: string) => items.get(sku) ?? refuse(`there is no item with the sku "${sku}"`);
  const set = (sku: string, fields: Partial<(typeof STOCK)[string]>) => ({
    sku,
    ...items.put(sku, { ...itemOf(sku), ...fields }),
  });
  const sku = z.string();
  const Amount = z.object({ sku, quantity: z.int().min(1).max(1000) });
  const tools = {
    find_item: tool("Look up an item's sku, count and shelf.", z.object({ name: z.string() }), ({ name }) => {
      const [found] = items.all().find(([, item]) => item.name === name) ?? refuse(`there is no item named "${name}"`);
      return { sku: found, ...itemOf(found) };
    }),
    add_stock: tool("Add to an item's count.", Amount, ({ sku: id, quantity }) =>
      set(id, { count: itemOf(id).count + quantity }),
    ),
    take_stock: tool("Take from an item's count.", Amount, ({ sku: id, quantity }) =>
      quantity > itemOf(id).count ? refuse("there are not so many") : set(id, { count: itemOf(id).count - quantity }),
    ),
    move_item: tool("Move an item to a shelf.", z.object({ sku, shelf: z.string() }), ({ sku: id, shelf }) =>
      /^[A-D][1-4]$/.test(shelf) ? set(id, { shelf }) : refuse(`there is no shelf "${shelf}"`),
    ),
    retire_item: tool("Retire an item.", z.object({ sku }), ({ sku: id }) =>
      itemOf(id).count > 0 ? refuse("it cannot be retired while some are in stock") : set(id, { retired: true }),
    ),
  };
  return { tools, end: (ending) => stateOf({ items }, ending) };
}
