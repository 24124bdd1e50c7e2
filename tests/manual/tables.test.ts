import { writeFileSync } from "node:fs";
import t from "tap";
import * as z from "zod";
import { Config } from "../../src/experiment/project-file.js";
import { Settings } from "../../src/experiment/settings.js";
import { CohortFile } from "../../src/methods/cohort/file.js";
import { EvolveFile } from "../../src/methods/evolve/file.js";
import { METHODS } from "../../src/methods/registry.js";
import { exampleModel } from "../../src/models/providers.js";
import { SCHEMAS } from "../../src/record/events.js";
import { TaskFile } from "../../src/tasks/task.js";
import { read } from "../support/world.js";
import { MANUAL_FILES, PAGES } from "./pages.js";

const jsonSchemaOf = (schema) => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
const code = (value) => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
const table = (header, rows) =>
  [
    `| ${header.join(" | ")} |`,
    `|${"---|".repeat(header.length)}`,
    ...rows.map((row) => `| ${row.join(" | ")} |`),
  ].join("\n");

function valuesOf(field) {
  const { type, anyOf, items, minimum, maximum, exclusiveMinimum } = field;
  if (field.enum) return field.enum.map(code).join(", ");
  if (anyOf) return anyOf.map(valuesOf).join(" or ");
  if (type === "array") return items ? `list of ${valuesOf(items)}` : "list";
  if (type !== "integer" && type !== "number") return type;
  const [least, most] = [minimum, maximum].map((bound) =>
    Math.abs(bound) < Number.MAX_SAFE_INTEGER ? bound : undefined,
  );
  const lower = exclusiveMinimum === undefined ? least !== undefined && `from ${least}` : `above ${exclusiveMinimum}`;
  return [type, lower, most !== undefined && `${exclusiveMinimum === undefined ? "" : "up "}to ${most}`]
    .filter(Boolean)
    .join(" ");
}

/** The keys of an object are listed too, where they are described. */
function rowsOf({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([key, field]) => {
    const meaning = prefix.startsWith("roles") ? undefined : field.description;
    const fallback =
      "default" in field ? ` (default: ${code(field.default)})` : required.includes(key) ? " (required)" : "";
    const inner = (field.anyOf ?? [field]).flatMap((each) => rowsOf(each, `${prefix}${key}.`));
    if (!meaning && !prefix && key !== "$schema" && inner.length === 0) throw new Error(`"${key}" has no description`);
    return [...(meaning ? [[prefix + key, valuesOf(field), meaning + fallback]] : []), ...inner];
  });
}

const keys = (schema, isWanted = () => true) =>
  table(
    ["Key", "Values", "Meaning"],
    rowsOf(jsonSchemaOf(schema)).flatMap(([key, ...rest]) => (isWanted(key) ? [[code(key), ...rest]] : [])),
  );
const isOwn = (key) => !(key in Settings.shape);

const TABLES = {
  settings: keys(Settings),
  project: keys(Config, isOwn),
  task: keys(TaskFile),
  cohort: keys(CohortFile, isOwn),
  evolve: keys(EvolveFile, (key) => isOwn(key) && !/^(matrix|batch|branches|maxSamples)/.test(key)),
  "label-free": keys(EvolveFile, (key) => /^(batch|branches|rounds|maxSamples)/.test(key)),
  matrix: keys(EvolveFile, (key) => key.startsWith("matrix")),
  events: table(
    ["Event", "Records", "Fields"],
    Object.entries({
      ...SCHEMAS,
      ...Object.fromEntries(METHODS.flatMap(({ steps = [] }) => steps.map(({ name, schema }) => [name, schema]))),
    })
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([type, { description, shape }]) => [
        code(type),
        description.trim(),
        Object.keys(shape).map(code).join(", "),
      ]),
  ),
};

t.test("the manual's reference tables are what the schemas give; if not, npm run docs", async (t) => {
  const placed = [];
  for (const page of PAGES) {
    const filled = read(page).replace(/(<!-- table: (\S+) -->\n).*?(<!-- end -->)/gs, (_, start, name, end) => {
      placed.push(name);
      return `${start}${TABLES[name]}\n${end}`;
    });
    if (t.writeSnapshot) writeFileSync(page, filled);
    t.equal(read(page), filled, page);
  }
  t.same(placed.sort(), Object.keys(TABLES).sort());
});

t.test("the manual's examples name the models that the source has for them; if not, npm run docs", async (t) => {
  const HOSTED = /\b(anthropic|openai|gemini|openrouter)\/(anthropic\/)?(claude|gpt|gemini)-[\w.-]*\w/g;
  const pages = ["README.md", ...MANUAL_FILES];
  const naming = pages.filter((page) => /\.(md|yml)$/.test(page) && read(page).match(HOSTED));
  t.ok(naming.length > 0);
  for (const page of naming) {
    const named = read(page).replace(HOSTED, (_, provider) => exampleModel(provider));
    if (t.writeSnapshot) writeFileSync(page, named);
    t.equal(read(page), named, page);
  }
});
