import type { Draws } from "../../stats/draws.js";

const adding = (text: string, path = "layers.js") => ({ path, old: "", new: text });

/** Each remedy is offered if its symptom is among the failures. The last matches any failure, and does not help. */
const REMEDIES = [
  {
    symptom: /expected number|I call/,
    layer: "h2",
    hypothesis: "Calls are written as prose, or with numbers in quotes.",
    edits: [
      adding(`export function h2({ text, call }) {
  const written = !call && text.includes("{") && JSON.parse(text.slice(text.indexOf("{")));
  const { name, input } = call ?? { name: written.name, input: written.arguments };
  if (name) return { call: { name, input: "quantity" in input ? { ...input, quantity: Number(input.quantity) } : input } };
}`),
    ],
  },
  {
    symptom: /there is no shelf/,
    layer: "h3",
    hypothesis: "Nothing says how a shelf is written.",
    edits: [
      adding(`export function h3({ description, schema }) {
  if (schema.properties.shelf) return description + " Shelves are written in capitals.";
}`),
    ],
  },
  {
    symptom: /cannot be retired/,
    layer: "h5",
    hypothesis: "The agent does not know the procedure for retiring.",
    edits: [
      adding("export const h5 = () => ({ count: 1 });"),
      adding(
        "---\nname: retiring\ndescription: Retire an item\n---\nRetire an item in two steps: first use take_stock on all of it.",
        "skills/retiring/SKILL.md",
      ),
    ],
  },
  {
    symptom: /./,
    layer: "h4",
    hypothesis: "The agent may need cheering.",
    edits: [adding('export const h4 = () => "Keep going.";')],
  },
];

/**
 * Simulates a proposer of layers: it asks to read one failure, and then offers a remedy that it has not offered before.
 */
export function writeLayer(request: string, draws: Draws): unknown {
  const blank = { read: [], parent: "", layer: "h2", hypothesis: "(simulated) I have no remedy left.", edits: [] };
  const failures = request
    .split(/^## /m)
    .filter((part) => /^(Failures|What you asked)/.test(part))
    .join("\n");
  const first = /^- (\S*[FT]\d+)\b/m.exec(failures)?.[1];
  if (first && !request.includes("## What you asked")) return { ...blank, read: [first] };
  const remedy = draws.pick(
    REMEDIES.filter(({ symptom, hypothesis }) => symptom.test(failures) && !request.includes(hypothesis)),
  );
  return remedy
    ? { ...blank, layer: remedy.layer, hypothesis: `(simulated) ${remedy.hypothesis}`, edits: remedy.edits }
    : blank;
}
