import { dirname, resolve } from "node:path";
import { sorted, type Tree, textOf } from "../../shell/tree.js";
import type { Blobs } from "../../spine/blobs.js";
import { maxFileTextFor } from "../agents/oneshot/prompt-size.js";
import { agentNamed } from "../agents/registry.js";
import { loadHarness } from "../harness/harness.js";
import { spendOf } from "../models/prices.js";
import { type Drafted, isSimulated, modelLabel } from "../record/contract.js";
import { PairedUnit } from "../record/decisions.js";
import { type Estimate, type Reuse, SPLITS, type Split } from "../record/design.js";
import { dataOf } from "../record/events.js";
import { decisionsOf } from "../record/method-steps.js";
import { differenceOf, hasEvidence, rounded } from "../record/pair-statistics.js";
import { ExperimentRecord } from "../record/record.js";
import { contractAt } from "../record/sides.js";
import { sum, tokensOf } from "../record/spend.js";
import { mean, total } from "../stats/sums.js";
import { identitiesIn } from "../tasks/splits.js";
import { loadTask } from "../tasks/task.js";
import { childFoldersIn } from "./children.js";
import type { DraftContext } from "./draft.js";
import { experimentsIn, methodNameIn, nearestRalphFolder } from "./folder.js";
import { type KernelMethod, withMethod } from "./method.js";

type CommonContract = Omit<Drafted, "method">;

/**
 * Calls `take` on each experiment of these methods that is in .ralph, beside `out` or in `also`. Unreadable experiments
 * are skipped.
 */
export function readEarlier<T>(
  methods: readonly KernelMethod[],
  out: string | undefined,
  also: readonly string[],
  take: (record: ExperimentRecord) => T | undefined,
): T[] {
  const near = [nearestRalphFolder(), ...(out ? [dirname(resolve(out))] : [])]
    .flatMap(experimentsIn)
    .flatMap((dir) => [dir, ...childFoldersIn(dir)]);
  return [...new Set([...also, ...near])].flatMap((dir) => {
    try {
      const isWanted = dir !== resolve(out ?? "") && methods.some(({ name }) => name === methodNameIn(dir));
      return (isWanted ? take(ExperimentRecord.read(dir)) : undefined) ?? [];
    } catch {
      return [];
    }
  });
}

/** What earlier experiments tell a new one: how often its held-out tasks have been looked at, and what a run costs. */
export function fromEarlier(
  drafted: CommonContract,
  { blobs, methods }: DraftContext,
  { heldOut, out, also }: { heldOut: readonly string[]; out: string | undefined; also: readonly string[] },
): { reuse: Reuse; estimate: Estimate } {
  const held = identitiesIn(drafted, blobs, heldOut);
  const all = identitiesIn(drafted, blobs);
  const findings = readEarlier(
    methods.filter(({ policy }) => policy?.tasksUsed),
    out,
    also,
    (record) => {
      const { contract } = record;
      if (isSimulated(contract) !== isSimulated(drafted)) return undefined;
      const shares = (own: ReadonlySet<string>, ids?: string[]) =>
        [...identitiesIn(contract, record.blobs, ids)].some((each) => own.has(each));
      const { method, own } = withMethod(methods, record);
      const used = method.policy?.tasksUsed?.(own) ?? {};
      const uses = SPLITS.filter((split) => shares(held, used[split] ?? []));
      return {
        uses,
        estimate: shares(all) ? measured(record, drafted) : undefined,
      };
    },
  );
  const estimates = findings.flatMap(({ estimate }) => estimate ?? []);
  const disagreement = estimates.findLast((each) => each.disagreement !== undefined)?.disagreement;
  const times = (split: Split) => findings.filter(({ uses }) => uses.includes(split)).length;
  return {
    reuse: { train: times("train"), validation: times("validation"), scorecard: times("scorecard") },
    estimate: {
      ...(estimates.at(-1) ?? guessRunCost(drafted, blobs)),
      ...(disagreement !== undefined && { disagreement }),
    },
  };
}

const agentFingerprint = ({ agent, model, limits }: CommonContract): string =>
  JSON.stringify([agent, modelLabel(model), model?.price, model?.reasoningEffort, limits.attempts]);

/** From the runs that had the same agent and model. */
function measured({ events, contract }: ExperimentRecord, drafted: CommonContract): Estimate | undefined {
  const { model } = drafted;
  const wanted = agentFingerprint(drafted);
  const runs = dataOf(events, "run.ended").filter(
    ({ attempts, place }) => attempts > 0 && agentFingerprint(contractAt(contract, place)) === wanted,
  );
  const spend = sum(runs.map((run) => run.spend));
  if (runs.length === 0) return undefined;
  return {
    usd: model?.price ? (spend.usd ?? 0) / runs.length : null,
    tokens: Math.round(tokensOf(spend) / runs.length),
    measured: true,
    ...(!contract.sideB && disagreementIn(events)),
  };
}

const MIN_PAIRS_TO_MEASURE = 20;

/** One pair that differs is added, so that a lucky run of ties does not promise a test with no noise. */
function disagreementIn(events: ExperimentRecord["events"]): Pick<Estimate, "disagreement"> {
  const pairs = decisionsOf(events, PairedUnit)
    .flatMap((unit) => unit.pairs)
    .filter(hasEvidence);
  const squares = pairs.map((pair) => differenceOf(pair) ** 2);
  return pairs.length < MIN_PAIRS_TO_MEASURE ? {} : { disagreement: rounded(mean([...squares, 1])) };
}

/** An agent with tools sends its conversation again on every turn, mostly from the cache. */
const WITH_TOOLS = { input: 200_000, cacheRead: 160_000, output: 4000 };
const ONE_REPLY = 500;
const SAMPLED_TASKS = 8;

function guessRunCost({ agent, model, limits, harness, tasks }: CommonContract, blobs: Blobs): Estimate {
  if (!model) return { usd: 0, tokens: 0, measured: false };
  const lengthOf = (files: Tree) =>
    total(
      sorted(files)
        .slice(0, 200)
        .map(([, entry]) => textOf(entry, blobs)?.length ?? 0),
    );
  const shown = () => {
    const sampled = tasks.slice(0, SAMPLED_TASKS).map(({ task }) => loadTask(task, blobs));
    return (
      mean(
        sampled.map(
          ({ prompt, workspace, settings }) => prompt.length + Math.min(maxFileTextFor(settings), lengthOf(workspace)),
        ),
      ) + lengthOf(loadHarness(harness, blobs).files)
    );
  };
  const usage = agentNamed(agent?.name)?.isOneCall
    ? { input: 50 + shown() / 4, cacheRead: 0, output: Math.min(ONE_REPLY, model.maxOutputTokens) }
    : WITH_TOOLS;
  const spend = spendOf(model, { ...usage, cacheWrite: 0, cacheWrite1h: 0 });
  // Half the runs are taken to use every attempt.
  const attempts = (1 + limits.attempts) / 2;
  return { usd: spend.usd && spend.usd * attempts, tokens: Math.round(tokensOf(spend) * attempts), measured: false };
}
