import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { check, readJson } from "../input/json.js";
import type { Draws } from "../stats/draws.js";
import { formWithin, KNOBS, type Knob, type Knobs, KnobsFile } from "./form.js";

const Value = z.union([z.string(), z.number(), z.array(z.string())]);

/** One file of the catalog: the ways in which one knob may change. */
export const Mutation = z.strictObject({
  knob: z.enum(KNOBS),
  /** Values to put in its place. */
  set: z.array(Value).optional(),
  /** Members to add to a list, or to take out of it. */
  toggle: z.array(z.string()).optional(),
  /** Amounts to add to a number. */
  step: z.array(z.int()).optional(),
});
export type Catalog = readonly z.infer<typeof Mutation>[];

export const Change = z.object({ knob: z.enum(KNOBS), from: Value, to: Value });
export type Change = z.infer<typeof Change>;

export function readCatalog(folder: string): z.infer<typeof Mutation>[] {
  const names = isFolder(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.json$/i.test(name)) : [];
  if (names.length === 0) throw new InputError(`${folder}: expected a folder of mutations, one .json file each.`);
  return names.sort().map((name) => {
    const file = join(folder, name);
    const mutation = readJson(file, Mutation);
    const { knob, set = [], toggle = [], step = [] } = mutation;
    if (set.length + toggle.length + step.length === 0)
      throw new InputError(`${file}: expected "set", "toggle" or "step".`);
    for (const value of [...set, ...toggle.map((member) => [member]), ...step.map(() => 1)]) {
      const checked = check(KnobsFile, { [knob]: value });
      if (!checked.ok) throw new InputError(`${file}: ${checked.error}`);
    }
    return mutation;
  });
}

/** Every legal change of one knob that the catalog offers. */
export function changesOf(knobs: Knobs, catalog: Catalog, attemptLimit: number): Change[] {
  const form = formWithin(attemptLimit);
  const current = { ...knobs, attempts: Math.min(knobs.attempts, attemptLimit) };
  return catalog.flatMap(({ knob, set = [], toggle = [], step = [] }) => {
    const from = current[knob];
    const members: string[] = Array.isArray(from) ? from : [];
    const values = [
      ...set,
      ...toggle.map((member) =>
        members.includes(member) ? members.filter((each) => each !== member) : [...members, member],
      ),
      ...step.map((amount) => Number(from) + amount),
    ];
    return values.flatMap((value) => {
      const to = form.safeParse({ ...current, [knob]: value }).data?.[knob];
      return to === undefined || isDeepStrictEqual(to, from) ? [] : [{ knob, from, to }];
    });
  });
}

/** The least recently tried knob goes first, and of its values the least recently tried. Ties are drawn. */
export function nextChange(offered: readonly Change[], tried: readonly Change[], draws: Draws): Change | undefined {
  const lastTried = (knob: Knob, to?: Change["to"]) =>
    tried.findLastIndex((each) => each.knob === knob && (to === undefined || isDeepStrictEqual(each.to, to)));
  const [knob] = draws
    .shuffled([...new Set(offered.map((each) => each.knob))])
    .sort((a, b) => lastTried(a) - lastTried(b));
  const values = draws.shuffled(offered.filter((each) => each.knob === knob));
  return values.sort((a, b) => lastTried(a.knob, a.to) - lastTried(b.knob, b.to))[0];
}

export const changed = (knobs: Knobs, { knob, to }: Change): Knobs => ({ ...knobs, [knob]: to });
