import * as z from "zod";
import type { Draws } from "../../stats/draws.js";

/**
 * Fills in a JSON Schema. A field takes the value of a sentence "Set FIELD to VALUE" in the request, and is drawn
 * evenly from its legal values where there is none. A list of free text restates the request's JSON in such sentences.
 */
export function fillIn(schema: unknown, request: string, draws: Draws): Record<string, unknown> {
  const fields = Object.entries(Schema.safeParse(schema).data?.properties ?? {});
  return Object.fromEntries(
    fields.map(([name, field]) => {
      const told = request.split(`Set ${name} to `)[1]?.match(/^(\[("[\w-]+",?)*\]|"[\w-]+"|[1-9]\d*)/)?.[0];
      return [name, told && !told.includes(",]") ? JSON.parse(told) : drawn(field, request, draws)];
    }),
  );
}

const Field = z.object({
  enum: z.array(z.unknown()).optional(),
  minimum: z.number().default(0),
  maximum: z.number().default(0),
  items: z.object({ enum: z.array(z.unknown()).optional() }).optional(),
});
/** An optional field is asked for as itself or null. */
const Optional = z.object({ anyOf: z.tuple([Field, z.object({ type: z.literal("null") })]) });
const Schema = z.object({
  properties: z.record(z.string(), z.union([Optional.transform(({ anyOf }) => anyOf[0]), Field])),
});

function drawn(field: z.infer<typeof Field>, request: string, draws: Draws): unknown {
  if (field.enum) return draws.pick(field.enum);
  if (field.items?.enum) return field.items.enum.filter(() => draws.next() < 0.5);
  if (!field.items) return field.minimum + Math.floor(draws.next() * (field.maximum - field.minimum + 1));
  const settings = [...request.matchAll(/"(\w+)":(\[[^\]]*\]|"[^"]*"|\d+)/g)].map(
    ([, name, value]) => `Set ${name} to ${value}.`,
  );
  return settings.flatMap((_, index) => (index % 2 === 0 ? [settings.slice(index, index + 2).join(" ")] : []));
}
