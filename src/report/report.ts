import { isInRepository, isSimulated, modelLabel } from "../record/contract.js";
import { Ledger } from "../record/ledger.js";
import { sum } from "../record/spend.js";
import { activityIn } from "./activity.js";
import { callWarnings } from "./call-warnings.js";
import type { Report } from "./document.js";
import { experimentsOf, unshownCellsOf } from "./experiments.js";
import { nextSteps } from "./result.js";
import { runRowsOf } from "./run-rows.js";
import { activitySections } from "./sections/activity.js";
import { conductSections, faultSections, spendSections } from "./sections/common.js";
import { changedPairSections, failureSections, suspicionSections } from "./sections/evidence.js";
import { feedbackLeakWarnings, greensAfterLeakIn } from "./sections/feedback-leaks.js";
import { asIndex, columnNamer, gridSections } from "./sections/grid.js";
import { readOr, type Source } from "./source.js";
import { spendOver, standingOf } from "./standing.js";
import { resultOf } from "./summary.js";
import { suspectedWarnings } from "./suspected.js";
import { DIRECT, describeSpend, SIMULATED } from "./text.js";
import { unreachedWarnings } from "./unreached.js";

/** An experiment's report, folded from its spine alone. */
export function reportOf(source: Source): Report {
  const { record, alerts } = source;
  const bare = { alerts, head: record.head, warnings: [], sections: [], runs: [], standing: null, activity: null };
  const nothing = (found: string) => ({
    found,
    sure: "Nothing is concluded.",
    cost: "not known",
    unshown: "Anything.",
  });
  if (record.events.length === 0) return { ...bare, title: "no experiment", answer: nothing("No event can be read.") };

  const { contract, events } = record;
  const simulated = isSimulated(contract);
  const experiments = experimentsOf(source);
  const runs = experiments.flatMap((each) => each.runs);
  const sides = [contract, contract.sideB ?? contract].flatMap(({ agent, model }) => [agent?.name, modelLabel(model)]);
  const title = [...new Set([contract.name, contract.method, ...sides])].filter(Boolean).join(" · ");
  const isRunning = source.state === "running";
  const everyCell = [...experiments, ...unshownCellsOf(source)];
  const common = [
    ...spendSections(everyCell, isRunning),
    ...faultSections(experiments, isRunning),
    ...conductSections(experiments),
  ];
  return readOr<Report>(
    () => {
      const { summary, finding: findingOf } = resultOf(record, source.methods);
      const finding = findingOf();
      const { sure, unshown } = finding;
      // A method words these as if the experiment had been stopped.
      const isOpenRun = contract.policy.isSingleRun && (isRunning || source.state === "dead");
      const unbegun = source.state === "queued" ? "Nothing has run." : isOpenRun && "The run has not ended.";
      const { found, sections = [] } = unbegun ? { found: unbegun } : finding;
      // A run in the user's own repository has no reference solution that feedback could leak.
      const withReferences = isInRepository(contract) ? [] : experiments;
      const taught = withReferences.flatMap(greensAfterLeakIn);
      const appendix = finding.appendix?.({ all: runs, taught }) ?? [];
      const columnOf = columnNamer(contract, finding);
      const rows = runRowsOf(experiments, finding, columnOf, isRunning);
      const isUnfinished = source.state !== "finished" && source.state !== "damaged";
      const soFar = isUnfinished ? spendOver(everyCell) : undefined;
      const spend = soFar ? (isRunning ? soFar.settled : sum([soFar.settled, soFar.reserved])) : summary.spend;
      const activity = activityIn(experiments, columnOf, finding.wholeHarness);
      return {
        ...bare,
        title,
        activity,
        runs: rows,
        standing: soFar ? standingOf(source, everyCell, soFar, nextSteps(summary, finding, record)) : null,
        answer: {
          found: simulated ? `${found} (Simulated model.)` : found,
          sure,
          cost: describeSpend(spend, simulated),
          unshown: simulated ? `${unshown} ${SIMULATED}` : unshown,
        },
        warnings: [
          ...unreachedWarnings(summary.unreached, finding),
          ...suspectedWarnings(summary.suspected, finding),
          ...(finding.warnings ?? []),
          ...feedbackLeakWarnings(withReferences, taught),
          ...experiments.flatMap((each) => callWarnings(each.record.contract, each.record.events)),
          ...summary.caveats,
          ...(summary.direct ? [`The ${DIRECT}.`] : []),
          ...(summary.sandbox === "off" && !simulated
            ? ["The sandbox was off, so the agent could reach its judge."]
            : []),
        ].map(asSentence),
        sections: [
          ...sections.map((section) => ({ ...section, isResult: true })),
          ...asIndex([
            ...changedPairSections(experiments, rows, finding.hasSides ? ["A", "B"] : ["before", "after"]),
            ...suspicionSections(experiments),
            ...failureSections(rows),
          ]),
          ...appendix,
          ...gridSections(finding, columnOf, runs, rows),
          ...activitySections(activity),
          ...common,
        ],
      };
    },
    (reason) => ({
      ...bare,
      title,
      answer: {
        ...nothing(`The result can't be read ${reason}.`),
        cost: describeSpend(Ledger.of(events).total(), simulated),
      },
      sections: common,
    }),
  );
}

/** A warning that stands alone starts with a capital, unless its first word is a path or a flag. */
const asSentence = (warning: string): string =>
  warning.replace(/^Warning: /, "").replace(/^[a-z](?=[a-z]*[ ,'])/, (first) => first.toUpperCase());
