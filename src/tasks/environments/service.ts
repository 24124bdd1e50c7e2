import * as z from "zod";
import { calculate, MAX_EXPRESSION } from "./arithmetic.js";
import { cached, type EnvironmentContext, fileIn, tool } from "./built-in.js";
import { cents } from "./records.js";

/** What the two customer-service environments share. */

export const DATABASE_FILE = "database.json";

export const Id = z.string();

/**
 * Reads the database once for all the episodes of a suite. With `transferEnds`, as in tau-bench 1, a transfer to a
 * human ends the episode.
 */
export function databaseReader<Tables extends z.ZodRawShape>(tables: Tables) {
  const schema = z.object({ ...tables, transferEnds: z.boolean().optional() });
  const keep = cached<z.infer<typeof schema>>();
  // The records are kept as they were read, as the schema would put their fields in another order.
  const read = (context: EnvironmentContext) => {
    fileIn(context, DATABASE_FILE, schema);
    return fileIn(context, DATABASE_FILE, z.custom<z.infer<typeof schema>>());
  };
  return (context: EnvironmentContext) =>
    keep(JSON.stringify(context.workspace.get(DATABASE_FILE)), () => read(context));
}

export const commonTools = (transferEnds: boolean | undefined) => ({
  calculate: tool(
    "Work out an arithmetic expression, to two decimals.",
    z.object({ expression: z.string().max(MAX_EXPRESSION) }),
    ({ expression }) => String(cents(calculate(expression))),
  ),
  think: tool(
    "Write down a thought. It changes nothing, and the customer does not see it.",
    z.object({ thought: z.string() }),
    () => "",
  ),
  transfer_to_human_agents: tool(
    "Hand the customer to a human, with a summary. Only for what the policy and the tools cannot settle.",
    z.object({ summary: z.string() }),
    () => "Transfer successful",
    transferEnds,
  ),
});
