import * as z from "zod";
import { type Store, sorted, textOf } from "../../shell/tree.js";
import { isCliInstructions } from "./cli-files.js";
import { type Harness, withoutLayers } from "./harness.js";
import { IMPORT_LINE, plainText } from "./instructions.js";
import { LAYER_NAMES, LAYERS, LAYERS_FILE, layersNamedIn } from "./layers.js";
import { linesIn, type Section, sectionsIn } from "./sections.js";

const Named = z.object({
  name: z.string(),
  /** The size of its text, at four characters a token. A layer's code is never sent, so it has none. */
  tokens: z.number(),
});

/** A piece of a harness that can be taken out by itself. */
export const Part = z.discriminatedUnion("kind", [
  Named.extend({ kind: z.literal("section"), path: z.string(), start: z.number(), end: z.number() }),
  Named.extend({ kind: z.literal("skill"), path: z.string() }),
  Named.extend({ kind: z.literal("rule"), index: z.number() }),
  Named.extend({ kind: z.literal("layer"), layer: z.enum(LAYERS) }),
]);
export type Part = z.infer<typeof Part>;

export const estimatedTokens = (text: string): number => Math.ceil(text.length / 4);

const MAX_NAME = 60;
const shortened = (name: string): string => (name.length > MAX_NAME ? `${name.slice(0, MAX_NAME - 3)}...` : name);

/** The sections of a harness's instructions, its skills, its learned rules and its layers. No two have the same name. */
export function partsOf({ files, rules, layersOff = [] }: Harness, store: Store): Part[] {
  const ofFiles = sorted(files).flatMap(([path, entry]): Part[] => {
    const skill = /^(skills\/(.+))\/SKILL\.md$/i.exec(path);
    if (skill?.[1])
      return [
        {
          kind: "skill",
          name: `skill ${skill[2]}`,
          path: skill[1],
          tokens: estimatedTokens(textOf(entry, store) ?? ""),
        },
      ];
    if (!/^(nested\/.+\/)?AGENTS\.md$/.test(path) && !isCliInstructions(path)) return [];
    const text = textOf(entry, store) ?? "";
    const lines = linesIn(text);
    const file = path === "AGENTS.md" ? "" : `${path.replace(/^(nested|cli\/\w+)\//, "")}: `;
    // A line that only takes in the other instruction file is no instruction of its own.
    const isOwnText = ({ start, end }: Section) =>
      plainText(lines.slice(start, end).join("")).replace(IMPORT_LINE, "").trim() !== "";
    return sectionsIn(text)
      .filter(isOwnText)
      .map(({ name, start, end }) => ({
        kind: "section",
        name: file + shortened(name),
        path,
        start,
        end,
        tokens: estimatedTokens(lines.slice(start, end).join("")),
      }));
  });
  const layers = layersNamedIn(textOf(files.get(LAYERS_FILE), store) ?? "", layersOff);
  const parts: Part[] = [
    ...ofFiles,
    ...rules.map(
      ({ text }, index): Part => ({
        kind: "rule",
        name: `rule: ${shortened(text)}`,
        index,
        tokens: estimatedTokens(text),
      }),
    ),
    ...layers.map(
      (layer): Part => ({ kind: "layer", name: `layer ${layer} (${LAYER_NAMES[layer]})`, layer, tokens: 0 }),
    ),
  ];
  const uses = new Map<string, number>();
  return parts.map((part) => {
    const use = (uses.get(part.name) ?? 0) + 1;
    uses.set(part.name, use);
    return use === 1 ? part : { ...part, name: `${part.name} (${use})` };
  });
}

/** The harness without these parts of its own. Every other line stays as it was. */
export function withoutParts(harness: Harness, parts: readonly Part[], store: Store): Harness {
  const files = new Map(harness.files);
  for (const [path, entry] of harness.files) {
    if (parts.some((part) => part.kind === "skill" && path.startsWith(`${part.path}/`))) files.delete(path);
    const sections = parts.flatMap((part) => (part.kind === "section" && part.path === path ? part : []));
    if (sections.length === 0) continue;
    const text = linesIn(textOf(entry, store) ?? "")
      .filter((_, line) => !sections.some(({ start, end }) => start <= line && line < end))
      .join("");
    if (text.trim() === "") files.delete(path);
    else files.set(path, { file: store.put(text) });
  }
  const rules = harness.rules.filter((_, index) => !parts.some((part) => part.kind === "rule" && part.index === index));
  const layers = parts.flatMap((part) => (part.kind === "layer" ? part.layer : []));
  return layers.length > 0 ? withoutLayers({ ...harness, files, rules }, layers) : { ...harness, files, rules };
}
