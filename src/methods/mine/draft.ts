import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { hasTestName, matcher } from "../../../shell/guard.js";
import { type Store, sorted, textOf } from "../../../shell/tree.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import { secretKeys } from "../../models/credentials.js";
import { modelsOf } from "../../record/contract.js";
import { Draws, fingerprint } from "../../stats/draws.js";
import { git, repositoryRoot } from "../../tasks/git.js";
import { dropReasonByPaths, isCode } from "../../tasks/mining/commit.js";
import { functionsIn } from "../../tasks/mining/functions.js";
import { History, headOf, listCommits } from "../../tasks/mining/history.js";
import { readMiningOutcomes } from "../../tasks/mining/mined-suite.js";
import type { TaskSettings } from "../../tasks/task.js";
import type { Candidate, MineContract } from "./contract.js";

interface MineRequest {
  readonly repository: string;
  readonly to: string;
  /** What every task's task.json starts from. */
  readonly template: TaskSettings;
  readonly since?: string | undefined;
  readonly path: readonly string[];
  /** How many tasks the suite should hold. */
  readonly limit: number;
  readonly repeats: number;
  readonly synthesize?: boolean | undefined;
  readonly rewrite?: boolean | undefined;
}

/** A hash of the task template. A dropped candidate is tried again when this changes. */
export const recipeOf = (template: TaskSettings): string =>
  fingerprint(
    Object.entries(template)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );

export async function draftMining(mining: MineRequest, settings: Settings): Promise<ExperimentDraft<MineContract>> {
  if (!isFolder(mining.repository))
    throw new InputError(`${mining.repository}: expected the folder of a git repository.`);
  const root = await repositoryRoot(mining.repository);
  const suite = resolve(mining.to);
  const head = await headOf(root);
  if (
    existsSync(suite) &&
    (!isFolder(suite) ||
      !(readdirSync(suite).length === 0 || SUITE_FILES.some((name) => existsSync(join(suite, name)))))
  ) {
    throw new InputError(`--to: ${suite} is in use, and is no mined suite. Name a new folder.`);
  }
  const name = `mine-${basename(root)}`;
  return {
    name,
    async build(context) {
      const common = await freeze(
        { name, settings, agent: null, attempts: 1, roles: mining.rewrite ? ["writer"] : [], source: root, tasks: [] },
        context,
      );
      const keys = secretKeys(modelsOf(common));
      const found = mining.synthesize
        ? await functionCandidates(new History(root, context.blobs, keys), head, mining, common.seed, context.blobs)
        : await commitCandidates(root, mining);
      const passedOver = { ...found.passedOver };
      const outcomes = readMiningOutcomes(suite);
      const recipe = recipeOf(mining.template);
      const candidates = found.candidates.filter(({ id }) => {
        const outcome = outcomes.get(id);
        if (outcome && "dropped" in outcome && outcome.recipe === recipe)
          passedOver[outcome.dropped] = (passedOver[outcome.dropped] ?? 0) + 1;
        return !outcome || ("dropped" in outcome && outcome.recipe !== recipe);
      });
      const existing = [...outcomes].filter(([id, outcome]) => "kept" in outcome && existsSync(join(suite, id))).length;
      const template = context.blobs.putDoc(mining.template);
      const wanted = Math.max(0, mining.limit - existing);
      const sandbox = { ...common.sandbox, hidden: [...common.sandbox.hidden, suite] };
      return {
        method: "mine",
        ...common,
        sandbox,
        repository: root,
        suite,
        template,
        candidates,
        passedOver,
        existing,
        wanted,
        repeats: mining.repeats,
        wave: 4,
      };
    },
  };
}

const SUITE_FILES = [".mined", ".store", ".dependencies"];

interface Found {
  readonly candidates: Candidate[];
  readonly passedOver: Record<string, number>;
}

async function commitCandidates(root: string, { since, path }: MineRequest): Promise<Found> {
  const isShallow = (await git(root, ["rev-parse", "--is-shallow-repository"])).toString().trim() === "true";
  const orphan = isShallow
    ? 'has no parent in this shallow clone ("git fetch --unshallow" brings it)'
    : "has no parent";
  const found: Found = { candidates: [], passedOver: {} };
  for (const { commit, hasParent, paths } of await listCommits(root, since, path)) {
    const reason = hasParent ? dropReasonByPaths(paths) : orphan;
    if (reason) found.passedOver[reason] = (found.passedOver[reason] ?? 0) + 1;
    else found.candidates.push({ id: commit.slice(0, 12), commit });
  }
  if (found.candidates.length > 0) return found;
  if (Object.keys(found.passedOver).length === 0)
    throw new InputError(`${root}: no commit matches --since and --path.`);
  const reasons = Object.entries(found.passedOver).map(([reason, count]) => `${reason}: ${count}`);
  throw new InputError(
    `${root}: no commit changes both code and tests (${reasons.join("; ")}). With little history, try --synthesize.`,
  );
}

const MAX_FUNCTIONS = 5000;

/**
 * The functions that could be blanked out, with those that a test mentions first. Blanking one later shows whether a
 * test really depends on it.
 */
async function functionCandidates(
  history: History,
  commit: string,
  { path: wanted }: MineRequest,
  seed: number,
  store: Store,
): Promise<Found> {
  const tree = sorted((await history.treeAt(commit)) ?? new Map());
  const named = new Set(
    tree.filter(([path]) => hasTestName(path)).flatMap(([, entry]) => textOf(entry, store)?.match(/\w+/g) ?? []),
  );
  const isWanted = wanted.length > 0 ? matcher(wanted) : () => true;
  const candidates = new Map<string, Candidate>();
  for (const [path, entry] of tree.filter(([each]) => isCode(each) && isWanted(each))) {
    for (const span of await functionsIn(path, textOf(entry, store) ?? "")) {
      const id = `${span.name.replaceAll(/\W/g, "_").slice(0, 40)}-${fingerprint(path, span.name).slice(0, 6)}`;
      candidates.set(id, { id, commit, blank: { path, ...span } });
    }
  }
  if (candidates.size === 0)
    throw new InputError(
      `${history.root}: it has no JavaScript, TypeScript or Python function of three lines or more to blank.`,
    );
  const isNamed = ({ blank }: Candidate) => Number(named.has(blank?.name ?? ""));
  return {
    candidates: new Draws(seed)
      .shuffled([...candidates.values()])
      .sort((a, b) => isNamed(b) - isNamed(a))
      .slice(0, MAX_FUNCTIONS),
    passedOver: {},
  };
}
