import type * as z from "zod";

/** OpenAI's strict mode accepts only a subset of JSON Schema, and answers anything else with HTTP 400. */

type Node = z.core.JSONSchema.BaseSchema;

/** Puts one node in the strict form: an optional key is required and may be null, and a choice is an `anyOf`. */
export function makeStrict(node: Node): void {
  const { properties, required = [], oneOf } = node;
  if (oneOf && !node.anyOf) {
    node.anyOf = oneOf;
    delete node.oneOf;
  }
  const optional = Object.entries(properties ?? {}).filter(([key]) => !required.includes(key));
  if (!properties || optional.length === 0) return;
  for (const [key, field] of optional) properties[key] = { anyOf: [Object(field), { type: "null" }] };
  node.required = Object.keys(properties);
}

/** Removes the nulls that stand for optional keys from a reply to a strict schema. It modifies `value`. */
export function withoutStandInNulls(value: unknown, schema: z.ZodType): unknown {
  const drop = (issues: readonly z.core.$ZodIssue[], start: readonly PropertyKey[]): void => {
    for (const issue of issues) {
      const path = [...start, ...issue.path];
      const holder = path.slice(0, -1).reduce((inner, key) => Object(inner)[key], value);
      const key = path.at(-1);
      if (typeof key === "string" && Object(holder)[key] === null) delete Object(holder)[key];
      else if (issue.code === "invalid_union") drop(issue.errors.flat(), path);
    }
  };
  const { error } = schema.safeParse(value);
  if (!error) return value;
  const original = structuredClone(value);
  drop(error.issues, []);
  // A null that is simply wrong should be reported as one, and not as a missing key.
  return schema.safeParse(value).success ? value : original;
}

/**
 * Whether strict mode accepts a schema. A user's own may hold a record, a tuple or an open object, which have no strict
 * form.
 */
export const isStrict = (schema: unknown): boolean => Object(schema).type === "object" && isStrictNode(schema);

function isStrictNode(schema: unknown): boolean {
  const node: Node = Object(schema);
  const { type, properties = {}, required = [], items, anyOf = [] } = node;
  const inner = [Object.values(properties), Object.values(Object(node.definitions)), anyOf, items ? [items] : []];
  return (
    Boolean(type ?? node.anyOf ?? node.enum ?? node.$ref) &&
    !NOT_STRICT.some((keyword) => keyword in node) &&
    (node.format === undefined || FORMATS.includes(node.format)) &&
    (type !== "array" || items !== undefined) &&
    (type !== "object" ||
      (node.additionalProperties === false && Object.keys(properties).every((key) => required.includes(key)))) &&
    inner.flat().every(isStrictNode)
  );
}

const NOT_STRICT = ["allOf", "oneOf", "not", "uniqueItems", "propertyNames", "contentEncoding", "contentMediaType"];
const FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
