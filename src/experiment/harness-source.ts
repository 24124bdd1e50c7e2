import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { copied, memoryStore, type Store } from "../../shell/tree.js";
import { cliFilesChanged, filesFor } from "../harness/cli-files.js";
import { FORM_FILE, linesOf, textsOf } from "../harness/edits.js";
import { readHarness } from "../harness/folder.js";
import { type Harness, loadHarness, NO_HARNESS } from "../harness/harness.js";
import { type CliLayout, cliLayoutOf } from "../harness/layouts.js";
import { InputError } from "../input/error.js";
import { findIn, isFolder } from "../input/files.js";
import { modelLabel } from "../record/contract.js";
import { Certification } from "../record/decisions.js";
import { idsOf, type Origin } from "../record/design.js";
import { decisionsOf } from "../record/method-steps.js";
import type { ExperimentRecord } from "../record/record.js";
import { NOTHING } from "../record/spend.js";
import { repositoryInstructions } from "../tasks/own-instructions.js";
import { identitiesIn } from "../tasks/splits.js";
import type { DraftContext } from "./draft.js";
import { readEarlier } from "./earlier-experiments.js";
import { isExperiment } from "./folder.js";
import { ofCommit, WAYS_TO_NAME_A_HARNESS } from "./harness-at-commit.js";
import { type Champion, championOf } from "./method.js";
import { readVerified } from "./stored.js";

/** A harness with the place that it came from. */
export interface HarnessWithOrigin {
  readonly harness: Harness;
  readonly origin: Origin;
  /** For a champion: its experiment, and the identities of the tasks that are still sealed there. */
  readonly sourceExperiment?: { dir: string; sealed: ReadonlySet<string> };
}

/**
 * Reads the harness that a user names, or with no name this repository's instructions. If its text is that of a
 * champion from an evolution near `out`, it inherits that evolution's record, even after it was written back or
 * committed.
 */
export async function harnessNamed(
  name: string | undefined,
  from: string,
  context: DraftContext,
  out: string | undefined,
  agent: string | undefined,
): Promise<HarnessWithOrigin> {
  const named = await read(name, from, context, cliLayoutOf(agent));
  if (named.origin.kind === "experiment") return named;
  const own = linesIn(named.harness, context.blobs);
  const searching = context.methods.filter(({ policy }) => policy?.champion);
  const inherited = readEarlier(searching, out, [], (record) => {
    const { contract, blobs } = record;
    const best = championOf(searching, record);
    if (!best) return undefined;
    const adopted = best.harness;
    const [initial = [], champion = []] = [contract.harness, adopted].map((ref) =>
      linesIn(loadHarness(ref, blobs), blobs),
    );
    const isSame =
      own.join("\n") === champion.join("\n") &&
      own.join("\n") !== initial.join("\n") &&
      cliFilesChanged(loadHarness(adopted, blobs).files, named.harness.files).length === 0;
    const inInitial = new Set(initial);
    const inOwn = new Set(own);
    const added = champion.filter((line) => !inInitial.has(line));
    // A champion that was edited later is still fitted to the train tasks, so it inherits those, but none of the
    // champion's claims.
    const isEditedChampion = added.length > 0 && added.every((line) => inOwn.has(line));
    const found = isSame || isEditedChampion ? ancestryOf(record, best) : undefined;
    return found && (isSame ? found : { ...found, ancestor: { ...found.ancestor, shown: [] } });
  }).at(-1);
  return inherited
    ? {
        ...named,
        origin: { ...named.origin, ancestor: inherited.ancestor },
        sourceExperiment: inherited.sourceExperiment,
      }
    : named;
}

/**
 * A harness's lines in a form that does not depend on the agent, so that a champion is recognised whichever agent it
 * was evolved for.
 */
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
): Promise<HarnessWithOrigin> {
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
  if (name.trim() === "") throw new InputError(`A harness's name is empty. ${WAYS_TO_NAME_A_HARNESS}`);

  const path = resolve(from, name);
  const experiment = path.replace(/(\/spine\.jsonl)?(#seed|#champion|#\d+)?$/, "");
  if (isExperiment(experiment)) return ofExperiment(experiment, name, context);

  if (!existsSync(path)) return ofCommit(name, from, context, cli);
  const origin = { label: name, path: relative(dir, path) };
  if (isRepository(path)) return { harness: await ofRepository(path), origin: { ...origin, kind: "repository" } };
  return { harness: readHarness(path, blobs), origin: { ...origin, kind: isFolder(path) ? "folder" : "file" } };
}

/** A repository's root stands for its instructions, unless a harness.json says that it is a harness folder. */
export const isRepository = (path: string): boolean => existsSync(join(path, ".git")) && !findIn(path, FORM_FILE);

function ofExperiment(dir: string, label: string, context: DraftContext): HarnessWithOrigin {
  const record = readVerified(dir, context.methods);
  const { contract, blobs } = record;
  const champion = championOf(context.methods, record);
  if (!champion)
    throw new InputError(
      `${label}: it is an experiment of the method "${contract.method}", and only an evolution has a champion, or a method that certifies one.`,
    );
  const { ancestor, sourceExperiment } = ancestryOf(record, champion);
  const wantsInitial = label.endsWith("#seed");
  const round = /#(\d+)$/.exec(label)?.[1];
  const candidate = round ? champion.candidateAt?.(Number(round)) : undefined;
  if (round && !candidate) throw new InputError(`${label}: no candidate ran in round ${round} of that evolution.`);
  const harness = loadHarness(wantsInitial ? contract.harness : (candidate ?? champion.harness), blobs);
  copied(harness.files, blobs, context.blobs);
  const { path } = champion.origin;
  const origin = {
    kind: "experiment",
    label,
    ...(path !== undefined && { path: relative(context.dir, resolve(dir, path)) }),
  } as const;
  return wantsInitial
    ? { harness, origin: { ...champion.origin, ...origin }, sourceExperiment }
    : { harness, origin: { ...origin, ancestor: candidate ? { ...ancestor, shown: [] } : ancestor }, sourceExperiment };
}

function ancestryOf({ contract, events, blobs, head, dir }: ExperimentRecord, champion: Champion) {
  const { origin, splits, shown, interval, opened } = champion;
  const of = (split: "train" | "scorecard") => identitiesIn(contract, blobs, idsOf(splits[split]));
  const ancestor = {
    head,
    seed: contract.harness.doc,
    model: modelLabel(contract.model),
    generation: (origin.ancestor?.generation ?? 0) + 1,
    shown,
    trained: [...new Set([...of("train"), ...(origin.ancestor?.trained ?? [])])],
    interval,
    spend: decisionsOf(events, Certification)[0]?.spend ?? NOTHING,
  };
  const isOpen = opened.some(({ stage }) => stage === "scorecard");
  return { ancestor, sourceExperiment: { dir, sealed: isOpen ? new Set<string>() : of("scorecard") } };
}
