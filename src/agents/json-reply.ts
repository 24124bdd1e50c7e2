import * as z from "zod";
import { type Checked, check, isShallow } from "../input/json.js";
import type { Request } from "../models/converse.js";
import { makeStrict, withoutStandInNulls } from "../models/strict-schema.js";
import type { WorkEnding } from "../record/events.js";
import { WORK_ENDINGS } from "../record/words.js";
import { LATEST_READER } from "./replies/reader.js";

/** Asking a model for JSON, and reading it. */

export function replySchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    target: "draft-7",
    override({ jsonSchema }) {
      boundLists(jsonSchema);
      makeStrict(jsonSchema);
    },
  });
  return rest;
}

export const requestFor = (role: string, prompt: string, schema: object): Request => ({
  prompt: [{ role: "user", content: [{ type: "text", text: prompt }] }],
  responseFormat: { type: "json", name: role, schema },
});

/** A small model under a grammar can repeat a list's members until it runs out of tokens. */
function boundLists(jsonSchema: z.core.JSONSchema.BaseSchema): void {
  const { items } = jsonSchema;
  if (typeof items === "object" && "enum" in items && items.enum) jsonSchema.maxItems ??= items.enum.length;
}

export function valueIn<T>(
  { ending, text }: { ending: WorkEnding; text: string },
  schema: z.ZodType<T>,
  reader = LATEST_READER,
): Checked<T> {
  if (ending !== "finished") return { ok: false, error: ending === "refused" ? text : WORK_ENDINGS[ending] };
  // A server that ignores the schema lets the model wrap its JSON in thoughts, prose or a fence.
  const reply = reader.withoutThoughts(text);
  for (const candidate of [reply, fencedIn(reply), reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1)]) {
    try {
      const value: unknown = JSON.parse(candidate ?? "");
      return check(schema, isShallow(value) ? withoutStandInNulls(value, schema) : value);
    } catch {}
  }
  return { ok: false, error: "the reply holds no JSON object" };
}

/** In two searches, as one would read to the end again from every fence that is never closed. */
function fencedIn(reply: string): string | undefined {
  const opened = /```(?:json)?\s*(\{.*)/s.exec(reply)?.[1];
  return /^.*?\}(?=\s*```)/s.exec(opened ?? "")?.[0];
}
