import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Store } from "../../../shell/tree.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import { secretKeys } from "../../models/credentials.js";
import { modelsOf } from "../../record/contract.js";
import { git, repositoryRoot } from "../../tasks/git.js";
import { dropReasonByPaths } from "../../tasks/mining/commit.js";
import { History, headOf, listCommits } from "../../tasks/mining/history.js";
import { issueSourceOf } from "../../tasks/mining/issues.js";
import { MinedSuite } from "../../tasks/mining/mined-suite.js";
import { faultsToTry } from "../../tasks/synthesis/candidates.js";
import { DEFAULT_KINDS, type Fault, type FaultKind } from "../../tasks/synthesis/fault.js";
import { BLANK_TASK, type TaskSettings } from "../../tasks/task.js";
import { type Candidate, MINE_VERSION, type MineContract } from "./contract.js";
import { recipeOf } from "./mining.js";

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
  readonly fill?: boolean | undefined;
  readonly kinds?: readonly FaultKind[] | undefined;
  readonly rewrite?: boolean | undefined;
  readonly issues?: string | undefined;
}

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
      const { blobs } = context;
      const issues = mining.issues === undefined ? undefined : await issueSourceOf(mining.issues, root, blobs);
      const found = mining.synthesize ? { candidates: [], passedOver: {} } : await commitCandidates(root, mining);
      const { kinds = DEFAULT_KINDS } = mining;
      const faults =
        mining.synthesize || mining.fill
          ? await faultsIn(
              new History(root, blobs, secretKeys(modelsOf(common))),
              head,
              { ...mining, kinds },
              common.seed,
              blobs,
            )
          : [];
      if (found.candidates.length + faults.length === 0 && kinds.every((kind) => kind === "revert"))
        throw new InputError(`${root}: it has no past fix that can still be undone. Try other --kinds.`);
      if (found.candidates.length + faults.length === 0)
        throw new InputError(
          `${root}: it has no function in JavaScript, TypeScript, Python, Go or Rust in which to make a fault${mining.path.length > 0 ? " under --path" : ""}.`,
        );

      const passedOver: Record<string, number> = { ...found.passedOver };
      const { outcomes, size } = new MinedSuite(suite, blobs);
      const recipe = recipeOf(mining.template, MINE_VERSION);
      const isUntried = ({ id }: { id: string }) => {
        const outcome = outcomes.get(id);
        if (outcome && "dropped" in outcome && outcome.recipe === recipe)
          passedOver[outcome.dropped] = (passedOver[outcome.dropped] ?? 0) + 1;
        return !outcome || ("dropped" in outcome && outcome.recipe !== recipe);
      };
      const candidates = found.candidates.filter(isUntried);
      const untried = faults.filter(isUntried);
      const existing = size.tasks;
      const template = blobs.putDoc(mining.template);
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
        existingGroups: size.groups,
        wanted,
        ...(untried.length > 0 && {
          synthesis: {
            commit: head,
            faults: blobs.putDoc(untried),
            count: untried.length,
            kinds: [...kinds],
            combinations: [...outcomes.keys()].filter((id) => id.startsWith("combined-")),
          },
        }),
        issues,
        repeats: mining.repeats,
        wave: 16,
      };
    },
  };
}

const SUITE_FILES = [".mined", ".store", ".dependencies"];

interface Found {
  readonly candidates: Candidate[];
  readonly passedOver: Record<string, number>;
}

async function commitCandidates(root: string, { since, path, fill }: MineRequest): Promise<Found> {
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
  if (found.candidates.length > 0 || fill) return found;
  if (Object.keys(found.passedOver).length === 0)
    throw new InputError(`${root}: no commit matches --since and --path.`);
  const reasons = Object.entries(found.passedOver).map(([reason, count]) => `${reason}: ${count}`);
  throw new InputError(
    `${root}: no commit changes both code and tests (${reasons.join("; ")}). With little history, try --synthesize.`,
  );
}

async function faultsIn(
  history: History,
  commit: string,
  { template, path, kinds }: MineRequest & { kinds: readonly FaultKind[] },
  seed: number,
  store: Store,
): Promise<Fault[]> {
  const workspace = await history.treeAt(commit);
  if (!workspace) throw new InputError(`${history.root}: its newest commit is too large for a workspace.`);
  return faultsToTry(
    { ...BLANK_TASK, workspace, settings: template },
    { root: history.root, kinds, paths: path, seed },
    store,
  );
}
