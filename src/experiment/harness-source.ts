import { existsSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, posix, relative, resolve } from "node:path";
import { Checkout } from "../../shell/checkout.js";
import { removeFolder } from "../../shell/folder.js";
import { copied, foldersOf, memoryStore, resolveIn, type Store, type Tree } from "../../shell/tree.js";
import { cliFilesChanged, filesFor } from "../harness/cli-files.js";
import { linesOf, textsOf } from "../harness/edits.js";
import { readHarness } from "../harness/folder.js";
import { bundledHarness } from "../harness/guests.js";
import { type Harness, loadHarness, NO_HARNESS } from "../harness/harness.js";
import { type CliLayout, cliLayoutOf } from "../harness/layouts.js";
import { ownFilesIn } from "../harness/own-files.js";
import { InputError } from "../input/error.js";
import { findIn, isFolder } from "../input/files.js";
import { evolutionSummary } from "../methods/evolve/summary.js";
import { modelLabel } from "../record/contract.js";
import { idsOf, type Origin } from "../record/design.js";
import { decisionsOf } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import { repositoryRoot } from "../tasks/git.js";
import { commitNamed, History } from "../tasks/mining/history.js";
import { repositoryInstructions, withImports } from "../tasks/own-instructions.js";
import { identitiesIn } from "../tasks/splits.js";
import { readNeighbours } from "./earlier-experiments.js";
import { readVerified } from "./experiment.js";
import { isExperiment } from "./folder.js";
import type { DraftContext } from "./freeze.js";
import { exampleNamed } from "./settings.js";

/** A harness with the place that it came from. */
export interface Sourced {
  readonly harness: Harness;
  readonly origin: Origin;
  /** For a champion: its experiment, and the identities of the tasks that are still sealed there. */
  readonly past?: { dir: string; sealed: ReadonlySet<string> };
}

/**
 * Reads the harness that a user names. With no name it is the instructions of the repository here. One that is the
 * champion of an evolution near `out` keeps that past, though it has been written back or committed since.
 */
export async function harnessNamed(
  name: string | undefined,
  from: string,
  context: DraftContext,
  out: string | undefined,
  agent: string | undefined,
): Promise<Sourced> {
  const named = await read(name, from, context, cliLayoutOf(agent));
  if (named.origin.kind === "experiment") return named;
  const own = linesIn(named.harness, context.blobs);
  const kin = readNeighbours(["evolve"], out, [], (record) => {
    const { contract, events, blobs } = record;
    const adopted =
      decisionsOf(events, "frozen")[0]?.champion ??
      decisionsOf(events, "proposal").findLast(({ fate }) => fate === "adopted")?.harness;
    if (!adopted) return undefined;
    const [seed = [], champion = []] = [contract.harness, adopted].map((ref) =>
      linesIn(loadHarness(ref, blobs), blobs),
    );
    const isSame =
      own.join("\n") === champion.join("\n") &&
      own.join("\n") !== seed.join("\n") &&
      cliFilesChanged(loadHarness(adopted, blobs).files, named.harness.files).length === 0;
    const inSeed = new Set(seed);
    const inOwn = new Set(own);
    const added = champion.filter((line) => !inSeed.has(line));
    // One that was edited since is as flattered by the train tasks, and has none of the champion's proof.
    const isHeir = added.length > 0 && added.every((line) => inOwn.has(line));
    const found = isSame || isHeir ? pastOf(record) : undefined;
    return found && (isSame ? found : { ...found, ancestor: { ...found.ancestor, shown: [] } });
  }).at(-1);
  return kin ? { ...named, origin: { ...named.origin, ancestor: kin.ancestor }, past: kin.past } : named;
}

/** As any agent would get them, so that a champion is known whichever agent it was evolved for. */
function linesIn(harness: Harness, store: Store): string[] {
  const scratch = memoryStore();
  const merged = { ...harness, files: filesFor(copied(harness.files, store, scratch), undefined, scratch) };
  return [...textsOf(merged, scratch)]
    .flatMap(([path, text]) =>
      linesOf(text)
        .split("\n")
        .filter(Boolean)
        .map((line) => `${path} ${line}`),
    )
    .sort();
}

async function read(
  name: string | undefined,
  from: string,
  context: DraftContext,
  cli: CliLayout | undefined,
): Promise<Sourced> {
  const { dir, blobs } = context;
  const ofRepository = async (root: string) => ({
    ...NO_HARNESS,
    files: await repositoryInstructions(root, blobs, cli),
  });
  if (name === undefined)
    return {
      harness: await ofRepository("."),
      origin: { kind: "repository", label: "this repository's instructions" },
    };
  if (name === "none") return { harness: NO_HARNESS, origin: { kind: "none", label: name } };
  if (name.trim() === "") throw new InputError(`A harness's name is empty. ${KINDS}`);

  const path = resolve(from, name);
  const experiment = path.replace(/(\/spine\.jsonl)?(#seed|#champion|#\d+)?$/, "");
  if (isExperiment(experiment)) return ofExperiment(experiment, name, context);

  if (!existsSync(path)) return ofCommit(name, from, context, cli);
  const origin = { label: name, path: relative(dir, path) };
  if (isRepository(path)) return { harness: await ofRepository(path), origin: { ...origin, kind: "repository" } };
  return { harness: readHarness(path, blobs), origin: { ...origin, kind: isFolder(path) ? "folder" : "file" } };
}

/** A repository's root stands for its instructions, unless a harness.json says that it is a harness folder. */
export const isRepository = (path: string): boolean => existsSync(join(path, ".git")) && !findIn(path, "harness.json");

const KINDS =
  "Give a folder, an AGENTS.md, a harness.json, a layers.js, a git ref, REF:PATH, none, a bundled harness such as starter-layers, or the folder of an evolution.";

function ofExperiment(dir: string, label: string, context: DraftContext): Sourced {
  const record = readVerified(dir);
  const { contract, blobs } = record;
  const evolution = pastOf(record);
  if (!evolution || contract.method !== "evolve")
    throw new InputError(
      `${label}: it is an experiment of the method "${contract.method}", and only an evolution has a champion.`,
    );
  const { champion, ancestor, past } = evolution;
  const isSeed = label.endsWith("#seed");
  const round = /#(\d+)$/.exec(label)?.[1];
  const candidate = decisionsOf(record.events, "proposal").find((each) => String(each.round) === round)?.harness;
  if (round && !candidate) throw new InputError(`${label}: no candidate ran in round ${round} of that evolution.`);
  const harness = loadHarness(isSeed ? contract.harness : (candidate ?? { doc: champion }), blobs);
  copied(harness.files, blobs, context.blobs);
  const { path } = contract.origin;
  const origin = {
    kind: "experiment",
    label,
    ...(path !== undefined && { path: relative(context.dir, resolve(dir, path)) }),
  } as const;
  return isSeed
    ? { harness, origin: { ...contract.origin, ...origin }, past }
    : { harness, origin: { ...origin, ancestor: candidate ? { ...ancestor, shown: [] } : ancestor }, past };
}

function pastOf({ contract, events, blobs, head, dir }: ExperimentRecord) {
  if (contract.method !== "evolve") return undefined;
  const { champion, claim, certification, generation } = evolutionSummary(events, contract);
  const of = (split: "train" | "scorecard") => identitiesIn(contract, blobs, idsOf(contract.splits[split]));
  const ancestor = {
    head,
    seed: contract.harness.doc,
    model: modelLabel(contract.model),
    generation,
    shown: claim.shown,
    trained: [...new Set([...of("train"), ...(contract.origin.ancestor?.trained ?? [])])],
    interval: certification?.interval ?? null,
    spend: decisionsOf(events, "certification")[0]?.spend ?? NOTHING,
  };
  const isOpen = contract.opened.some(({ stage }) => stage === "scorecard");
  return { champion, ancestor, past: { dir, sealed: isOpen ? new Set<string>() : of("scorecard") } };
}

/** REF is the repository's instructions at that commit, and REF:PATH a harness's file or folder in it. */
async function ofCommit(
  name: string,
  from: string,
  { dir, blobs }: DraftContext,
  cli: CliLayout | undefined,
): Promise<Sourced> {
  const [, ref = "", inner = ""] = /^([^:]*):?(.*)$/s.exec(name) ?? [];
  const root = await repositoryRoot(from).catch(() => undefined);
  const commit = root && (await commitNamed(root, ref));
  // It has no path on record, so that a champion is never written back into the package.
  const ours = exampleNamed(name, from) ?? bundledHarness(resolve(from, name));
  if (!commit && ours) return { harness: readHarness(ours, blobs), origin: { kind: "bundled", label: name } };
  if (!root || !commit) throw new InputError(`${name}: there is no such file, folder or commit. ${KINDS}`);
  const path = posix
    .join(/^\.\.?(\/|$)/.test(inner) ? relative(root, resolve(from)) : "", inner)
    .replace(/^\.\/?$|\/$/, "");
  const scratch = memoryStore();
  const history = new History(root, scratch, []);
  const readWanted = (isWanted: (path: string) => boolean) => withTargets(history, commit, isWanted);
  const tree = await (path ? readWanted(within([path])) : withImports(scratch, cli, readWanted));
  const origin = { kind: "git", label: `${name} (${commit.slice(0, 8)})` } as const;
  if (!path)
    return { harness: { ...NO_HARNESS, files: copied(ownFilesIn(tree, scratch, cli).files, scratch, blobs) }, origin };
  if (tree.size === 0) throw new InputError(`${name}: the commit ${commit.slice(0, 8)} has no ${path}.`);
  return {
    harness: checkedOut(tree, path, ref, scratch, blobs),
    origin: { ...origin, path: relative(dir, join(root, path)) },
  };
}

function checkedOut(tree: Tree, path: string, ref: string, from: Store, to: Store): Harness {
  const folder = mkdtempSync(join(tmpdir(), "ralph-ref-"));
  try {
    new Checkout(folder, from).setTree(tree);
    return readHarness(join(folder, path), to);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message.replaceAll(`${folder}/`, `${ref}:`)) : error;
  } finally {
    removeFolder(folder);
  }
}

const within = (roots: readonly string[]) => (path: string) =>
  [path, ...foldersOf(path)].some((each) => roots.includes(each));

/** The wanted files of a commit, with what their links lead to. A link that leaves the commit is left out. */
async function withTargets(history: History, commit: string, wanted: (path: string) => boolean): Promise<Tree> {
  for (let targets: string[] = []; ; ) {
    const tree = await history.treeAt(commit, (path) => wanted(path) || within(targets)(path));
    if (!tree)
      throw new InputError(`${basename(history.root)}: the harness in the commit ${commit.slice(0, 8)} is too large.`);
    const links = [...tree].flatMap(([path, entry]) =>
      "link" in entry ? [posix.join(posix.dirname(path), entry.link, ".")] : [],
    );
    if (links.length === targets.length)
      return new Map([...tree].filter(([path]) => resolveIn(tree, path) !== undefined));
    targets = links;
  }
}
