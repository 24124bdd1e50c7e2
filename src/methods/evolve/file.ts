import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { SURFACES, type Surface } from "../../harness/edits.js";
import { InputError } from "../../input/error.js";
import { bundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import type { Proposal } from "../../lab/experiment.js";
import { needsOf } from "../../lab/fitting.js";
import { freeze } from "../../lab/freeze.js";
import { fromNeighbours } from "../../lab/neighbours.js";
import { harnessNamed, type Sourced } from "../../lab/origin.js";
import { overridden, SearchLimits, Settings } from "../../lab/settings.js";
import { ModelSettings } from "../../models/settings.js";
import { Cell, type ContractOf } from "../../record/contract.js";
import { idsOf, type Origin, Profile, SELECTORS, SPLITS, type Split, type Unit } from "../../record/design.js";
import { heldBackOf } from "../../record/forecast.js";
import { DEFAULT_SHARES, identityOf, splitsOf } from "../../tasks/splits.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import type { TaskContent } from "../../tasks/task.js";
import { TestSettings, testOf } from "../compare/test.js";
import { POOLED_SIZES, POOLING, PROFILE, RECIPE, SIZES } from "./recipe.js";

const Ratio = z.number().min(0.01).max(1000);

/** What both the file and the command line may say. */
export const Evolving = z
  .strictObject({
    ...TestSettings.shape,
    ...SearchLimits.shape,
    tasks: z.string().min(1).describe("the suite"),
    goal: z
      .enum(["better", "cheaper"])
      .describe("`cheaper` is at least 10% cheaper, and worse by less than `margin` (default: `better`)"),
    gate: z.enum(["betting", "bootstrap"]).describe("the test that certifies (default: `betting`)"),
    method: z
      .enum(["search", "label-free"], 'expected "search" or "label-free"; the way of searching is named by "selector"')
      .describe("whether the search sees verdicts (default: `search`)"),
    batch: z.int().min(1).max(1000).describe("tasks in a batch, in seeded order; a group stays whole (default: 10)"),
    branches: z.int().min(1).max(26).describe("lines of descent in each batch (default: 3)"),
    selector: z.enum(SELECTORS).describe("how the search picks its champion (default: `race`)"),
    surfaces: z
      .array(z.enum(SURFACES))
      .min(1)
      .describe(
        "what may be edited (default: what can be written back to the seed's files, and layers where they or environments are in use)",
      ),
    candidates: z
      .int()
      .min(1)
      .max(100)
      .describe("how many champions you mean to try on this validation split; alpha is divided by it (default: 1)"),
    maxCostRatio: Ratio.describe(
      "the most that the champion's runs may cost, as a multiple of the seed's (default: 2)",
    ),
    maxTimeRatio: Ratio.describe("the same for their time (default: no limit)"),
    profile: z.string().min(1).describe("a file that labels failures, or `finance` (default: the built-in one)"),
  })
  .partial();
type Evolving = z.infer<typeof Evolving>;

const Size = z.int().min(200).max(1_000_000);

/** An evolution's experiment file. Its paths are relative to the file. */
export const EvolveFile = z
  .strictObject({
    ...Settings.shape,
    ...Evolving.shape,
    $schema: z.string(),
    name: z.string().min(1).describe("for the experiment's folder (default: the file's)"),
    splits: z
      .strictObject({
        train: z.number().positive(),
        validation: z.number().positive(),
        scorecard: z.number().min(0).default(0),
      })
      .describe(
        "the shares of `train`, `validation` and `scorecard` among tasks that name no `split`; a group stays whole (default: 2, 3 and 1)",
      ),
    sizes: z
      .strictObject({
        edits: z.int().min(1).max(100).describe("edits in a proposal (default: 3)"),
        change: Size.describe("characters in a proposal (default: 2000)"),
        harness: Size.describe("characters in the harness (default: 32000)"),
        evidence: Size.min(1000).describe("characters in the evidence (default: 16000)"),
      })
      .partial(),
    horizon: z
      .int()
      .min(1)
      .describe("the later runs over which the controls spread the cost of the search (default: 1000)"),
    maxSamples: z
      .int()
      .min(1)
      .max(1000)
      .describe("the most samples of best-of-N; 1 buys none beyond the seed's run (default: 16)"),
    matrix: z
      .strictObject({
        methods: z
          .array(Cell.shape.method)
          .min(1)
          .describe("selectors, and the method with no labels (default: the file's)"),
        models: z
          .array(
            z.union([
              z
                .string()
                .min(1)
                .transform((model) => ({ model })),
              ModelSettings.required({ model: true }),
            ]),
          )
          .min(1)
          .describe("names, or objects with `model` and its settings, such as `baseUrl` (default: the file's)"),
        suites: z.array(z.string().min(1)).min(1).describe("suites (default: the file's `tasks`)"),
        seeds: z
          .array(z.int())
          .min(1)
          .describe("seeds for the search; every cell has the splits of the file's own `seed` (default: that seed)"),
        trials: z.int().min(1).max(100).describe("runs on each scorecard task (default: 1)"),
      })
      .partial(),
  })
  .partial();

export interface Asked {
  readonly file: string | undefined;
  readonly flags: Evolving;
  /** The command line's, and with no file the project's too. */
  readonly settings: Settings;
  readonly out: string | undefined;
}

export type EvolveFile = z.infer<typeof EvolveFile>;

export const DEFAULT_RUNS = 2000;

export function suiteNamed({ file: path, flags }: Pick<Asked, "file" | "flags">, file: EvolveFile): string {
  const name = flags.tasks ?? file.tasks;
  if (name) return locateSuite(name, flags.tasks ? "." : dirname(path ?? "."));
  throw new InputError(
    path ? `${path}: name the suite in "tasks", or with --tasks.` : "Name an experiment file, or a suite with --tasks.",
  );
}

/** What a matrix settles for each of its cells. */
export interface InMatrix {
  readonly cells: number;
  readonly splitSeed: number;
  readonly trials: number;
  /** Whether any cell writes layers. All then have the same agent, and may edit them. */
  readonly hasScreen: boolean;
}

export function proposeEvolution(
  { file: path, flags, settings: given, out }: Asked,
  file: EvolveFile,
  matrix?: InMatrix,
): Proposal {
  const folder = dirname(path ?? ".");
  const asked = { ...file, ...flags };
  const { goal = "better", gate = "betting", selector = "race", alpha = 0.05, margin = 0.1 } = asked;
  const candidates = (asked.candidates ?? 1) * (matrix?.cells ?? 1);
  if (!matrix && (asked.batch ?? asked.branches ?? asked.maxSamples))
    throw new InputError('"batch", "branches" and "maxSamples" belong to the method "label-free".');
  if (goal === "cheaper" && selector !== "race")
    throw new InputError(`The selector "${selector}" counts greens, so the goal "cheaper" needs the selector "race".`);
  if (selector === "screen" && asked.surfaces?.some((surface) => !SCREENED.includes(surface)))
    throw new InputError(
      'The selector "screen" changes one layer at a time, so its surfaces are "layers" and "skills".',
    );
  if (goal === "cheaper" && gate === "bootstrap")
    throw new InputError(
      'The goal "cheaper" needs the gate "betting": the bootstrap cannot show that a harness is no worse.',
    );
  const source = suiteNamed({ file: path, flags }, file);
  const name = file.name ?? (path ? basename(path).replace(/\.json$/i, "") : `evolve-${basename(source)}`);
  const profile = asked.profile ? profileNamed(asked.profile, flags.profile ? "." : folder) : PROFILE;
  const settings = overridden(file, folder, given);

  return {
    name,
    async draw(site) {
      const sourced = await harnessNamed(given.harness ?? file.harness, given.harness ? "." : folder, site, out);
      const { harness, origin, past } = sourced;
      const tasks = [...readSuite(source, site.blobs)];
      const need =
        selector === "screen" || matrix?.hasScreen || asked.surfaces?.includes("layers")
          ? ({ agent: "tools", why: "the search writes layers" } as const)
          : undefined;
      const common = await freeze(
        { name, settings, agent: "oneshot", attempts: 1, roles: ["proposer"], source, tasks, harness, need },
        site,
      );
      if (goal === "cheaper" && !common.model)
        throw new InputError('The goal "cheaper" needs an agent whose model calls are metered. Add --model.');

      const splits = inherited(
        splitsOf(tasks, file.splits ?? DEFAULT_SHARES, matrix?.splitSeed ?? common.seed),
        tasks,
        sourced,
      );
      for (const split of matrix ? SPLITS : (["train", "validation"] as const))
        if (splits[split].length === 0)
          throw new InputError(
            `${asked.tasks}: no task is left for the ${split} split. Add tasks, or change "split" in their task.json.`,
          );

      const heldOut = idsOf([...splits.validation, ...splits.scorecard]);
      const surfaces =
        asked.surfaces ??
        (selector === "screen"
          ? SCREENED
          : surfacesOf(
              origin,
              [...(need ? [need] : []), ...needsOf([harness], tasks)].some(({ agent }) => agent === "tools"),
            ));
      const contract: ContractOf<"evolve"> = {
        method: "evolve",
        ...common,
        limits: { ...common.limits, maxRuns: asked.maxRuns ?? DEFAULT_RUNS, rounds: asked.rounds ?? 200 },
        origin,
        goal,
        splits,
        surfaces: SURFACES.filter((surface) => surfaces.includes(surface)),
        gate,
        test: testOf({ ...asked, alpha: alpha / candidates, margin }),
        candidates,
        maxCostRatio: asked.maxCostRatio ?? 2,
        maxTimeRatio: asked.maxTimeRatio ?? null,
        horizon: file.horizon ?? 1000,
        recipe: RECIPE,
        sizes: { ...SIZES, ...(selector !== "race" && POOLED_SIZES[selector]), ...file.sizes },
        profile,
        ...fromNeighbours(common, site.blobs, { heldOut, out, also: past ? [past.dir] : [] }),
        opened: [],
        ...(selector !== "race" && { pooling: POOLING[selector] }),
        ...(matrix && { closing: { trials: matrix.trials } }),
      };
      requireOneRound(contract);
      return contract;
    },
  };
}

/** What a champion was trained on can prove nothing about its descendants, and what was sealed for it stays sealed. */
function inherited(
  drawn: Record<Split, Unit[]>,
  tasks: readonly TaskContent[],
  { origin, past }: Sourced,
): Record<Split, Unit[]> {
  const among = (identities: ReadonlySet<string>) => {
    const ids = new Set(tasks.filter((task) => identities.has(identityOf(task))).map(({ id }) => id));
    return (unit: Unit) => unit.tasks.some((id) => ids.has(id));
  };
  const [isTrained, isSealed] = [among(new Set(origin.ancestor?.trained)), among(past?.sealed ?? new Set())];
  const splits: Record<Split, Unit[]> = { train: [], validation: [], scorecard: [] };
  for (const split of SPLITS)
    for (const unit of drawn[split])
      splits[isTrained(unit) ? "train" : isSealed(unit) ? "scorecard" : split].push(unit);
  return splits;
}

const SCREENED: readonly Surface[] = ["skills", "layers"];

/** Those that can be written back to where the seed came from. Layers are among them where layers or environments are in use. */
function surfacesOf({ kind, path = "" }: Origin, isLayered: boolean): readonly Surface[] {
  if (kind === "folder" || kind === "bundled") return SURFACES.filter((surface) => surface !== "layers" || isLayered);
  if (/\.json$/i.test(path)) return ["knobs"];
  if (/\.m?js$/i.test(path)) return ["layers"];
  if (kind === "file" || /\.md$/i.test(path)) return ["instructions"];
  return isLayered ? ["instructions", ...SCREENED] : ["instructions", "skills"];
}

function profileNamed(name: string, from: string): Profile {
  const own = resolve(from, name);
  return readJson(name === "finance" && !existsSync(own) ? bundled("poc/finance-profile.json") : own, Profile);
}

/** A selector that runs the whole pool can do nothing with less than the seed's turn and one candidate's, to its end. */
function requireOneRound(contract: ContractOf<"evolve">): void {
  const { pooling, splits, limits } = contract;
  const [pool, runs] = [idsOf(splits.train).length, limits.maxRuns ?? 0];
  const [needed, spare] = [
    pool * (pooling?.selector === "screen" ? 4 : 2),
    Math.floor(runs - heldBackOf(runs, contract)),
  ];
  if (pooling && spare < needed)
    throw new InputError(
      `The selector "${pooling.selector}" needs ${needed} runs for one proposal on ${pool} train tasks, and --max-runs leaves ${spare} for the search. Raise it, or give train a smaller share in "splits".`,
    );
}
