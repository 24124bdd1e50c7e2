import { amended, type Raises } from "../experiment/amend.js";
import type { Champion } from "../experiment/method.js";
import { InputError } from "../input/error.js";
import { Certification, ChampionFrozen } from "../record/decisions.js";
import { idsOf, type Opening } from "../record/design.js";
import { Ledger } from "../record/ledger.js";
import { decisionsOf } from "../record/method-steps.js";
import { measure } from "../record/pair-statistics.js";
import { unitsAt } from "../record/pairs.js";
import type { ExperimentRecord } from "../record/record.js";
import { tokensOf } from "../record/spend.js";
import { count, dollarsOrTokens } from "../report/text.js";

/** For the estimate: a control may spend about what the champion costs, plus a share of the search's cost. */
const CONTROL_MARKUP = 1.5;

/**
 * Plans a stage. It can be opened only once, so every problem is looked for first. Undefined if it has been opened
 * already.
 */
export function planOpening(
  record: ExperimentRecord,
  champion: Champion,
  stage: Opening["stage"],
  asked: number | undefined,
  raises: Raises,
) {
  const { contract, events, dir } = record;
  if (!champion.stages.includes(stage)) throw new InputError(`${dir}: only an evolution has the ${stage} stage.`);
  const earlier = champion.opened.find((opening) => opening.stage === stage);
  if (earlier && asked !== undefined && asked !== earlier.trials)
    throw new InputError(`--trials: this stage opens once, and was opened with ${earlier.trials}.`);
  if (earlier) return undefined;
  const [frozen] = decisionsOf(events, ChampionFrozen);
  if (frozen && champion.splits.validation.length === 0)
    throw new InputError(
      `${dir}: this stage follows validation, and no task was held out for that. Test the champion with "ralph compare" on other tasks.`,
    );
  if (!frozen || decisionsOf(events, Certification).length === 0)
    throw new InputError(
      record.ending.status === "complete"
        ? `${dir}: no proposal was adopted, so there is no champion to try.`
        : `${dir}: its champion is not frozen and through validation yet. Finish it with "spine replay ${dir} --resume".`,
    );
  const tasks = idsOf(champion.splits[stage === "scorecard" ? "scorecard" : "validation"]).length;
  if (tasks === 0) throw new InputError(`${dir}: its suite has no scorecard tasks.`);

  const trials = asked ?? frozen.pairs;
  const { cost, pairs } = measure(unitsAt(events, "validation"));
  const priced = (initial: number, champion: number) =>
    ((stage === "scorecard" ? initial + champion : champion + 2 * CONTROL_MARKUP * Math.max(initial, champion)) *
      tasks *
      trials) /
    Math.max(1, pairs);
  const usd = priced(cost.a.usd ?? 0, cost.b.usd ?? 0);
  const tokens = Math.ceil(priced(tokensOf(cost.a), tokensOf(cost.b)));
  const { maxUsd, maxTokens } = amended(contract, raises) ?? contract.limits;
  const spent = Ledger.of(events).total();
  const short = [
    maxUsd !== null &&
      (spent.usd ?? 0) + usd > maxUsd &&
      `--max-usd ${Math.ceil(100 * ((spent.usd ?? 0) + 1.25 * usd)) / 100}`,
    tokensOf(spent) + tokens > maxTokens && `--max-tokens ${tokensOf(spent) + Math.ceil(1.25 * tokens)}`,
  ].filter(Boolean);
  const work = `${count(trials, "pair")} on ${count(tasks, "task")}, for about ${dollarsOrTokens(usd, tokens)}`;
  const problem =
    short.length > 0
      ? `That is more than the experiment's budget has left. Raise it with ${short.join(" ")}.`
      : undefined;
  return { opening: { stage, trials }, tasks, usd: maxUsd === null ? null : usd, tokens, work, problem };
}
