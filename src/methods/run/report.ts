import { stripVTControlCharacters } from "node:util";
import { quote } from "shell-quote";
import { STALL_AFTER } from "../../../shell/ralph.js";
import type { Blobs, DocRef } from "../../../spine/blobs.js";
import { loadHarness } from "../../harness/harness.js";
import { describeCapReached } from "../../record/caps.js";
import { loadChanges } from "../../record/changes.js";
import { dataOf, type Event, type Events } from "../../record/events.js";
import { lastReadingOf } from "../../record/last-reading.js";
import { resultsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { type RunState, runsOf } from "../../record/runs.js";
import { describeDropped, describeSuspicion, describeVerdict, listed, WORK_ENDINGS } from "../../record/words.js";
import { withCode, withFactRows, withLines } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { readOr } from "../../report/source.js";
import { count, higherCap, oneLine, typed } from "../../report/text.js";
import { diffIn } from "../../report/transcript-entries.js";
import { RUN_PLACE, type RunContract } from "./contract.js";
import { adviceToExcuse, limitsOfGreen } from "./report-checks.js";
import { isCurrentRepository } from "./repository.js";
import { AWAITING_APPROVAL, LineageSaved } from "./steps.js";
import type { RunResult } from "./summary.js";

/** How `ralph run` ended: why, what was tried, and what the user can do next. */
export function reportRun(summary: Summary<RunResult>, record: RecordOf<RunContract>): Finding {
  const { contract } = record;
  const run = runsOf(record.events).get(RUN_PLACE);
  const { outcome, applied, files, conflicts, patch, dropped, dir, repository } = summary;
  const tried = (run?.attempts ?? []).map(({ worked, judged }) => {
    const changed = readOr(() => listed([...loadChanges(worked.changes, record.blobs).keys()], 3), String) || "nothing";
    const ending =
      worked.ending === "finished" || worked.ending === judged?.verdict.reason
        ? ""
        : ` (${WORK_ENDINGS[worked.ending]})`;
    return [
      `attempt ${worked.attempt}`,
      `changed ${changed}${ending}: ${judged ? describeVerdict(judged.verdict, true) : "not judged"}`,
    ];
  });
  const takePatch = patch
    ? [
        `Take the change${outcome === "green" ? "" : " as it stands, red"}: git -C ${typed(repository)} apply ${quote([patch])}`,
      ]
    : [];
  const last = run?.attempts.at(-1)?.judged;
  const [learned] = resultsOf(record.events, LineageSaved);
  const unjudged = last?.unjudged ?? [];
  const output =
    last?.verdict.reason === "exit-code" ? readOr(() => endOfOutput(last.judgement, record.blobs), String) : undefined;
  const rules = learned && readOr(() => count(loadHarness(learned.harness, record.blobs).rules.length, "rule"), String);
  const tree = isCurrentRepository(repository) ? "your working tree" : `the working tree at ${quote([repository])}`;
  const delivery = [
    unjudged.length > 0 &&
      `New test files, in the change but not judged (--allow PATH lets the judge see one): ${listed(unjudged)}`,
    dropped.length > 0 && `Dropped: ${describeDropped(dropped)}`,
    summary.droppedPatch &&
      `The judge never saw those edits. To take them: git -C ${typed(repository)} apply ${quote([summary.droppedPatch])}`,
    applied
      ? `Applied to ${tree}: ${listed(files, 10)}`
      : `Your working tree is as it was.${patch ? ` The patch is ${typed(patch)}` : ""}`,
    applied &&
      repository !== contract.repository &&
      `The run began in ${quote([contract.repository])}, and nothing was written there.`,
    rules && `The lineage now has ${rules}: see "ralph rules".`,
    summary.problem && `The change could not be applied: ${summary.problem}`,
    conflicts.length > 0 &&
      `The change was not applied, because these files were edited meanwhile: ${listed(conflicts)}`,
  ].flatMap((line) => line || []);
  const lifts =
    outcome !== "green" && dropped.some(({ reason }) => reason === "protected")
      ? ["If the work must change a protected file, run again with --allow PATH."]
      : [];
  const excusing = last ? adviceToExcuse(last.verdict, record) : [];
  const next = applied
    ? []
    : [
        ...(output ? ['The judge named no failed test. If its command is at fault, "ralph doctor" says how.'] : []),
        ...excusing,
        ...(excusing.length > 0 && outcome === "stalled"
          ? []
          : advice(summary, contract, record.events, `spine replay ${typed(dir)} --resume`)),
        ...lifts,
        ...takePatch,
        `See the prompts, replies and verdicts: spine show ${typed(dir)}`,
      ];
  const why = whyEnded(summary, run, record);
  const worked = run?.attempts.at(-1)?.worked;
  return {
    found: `The run is ${outcome}: ${why}`,
    headline: `${outcome}: ${oneLine(why)}`,
    sure: last ? `The last verdict: ${describeVerdict(last.verdict, true)}.` : "The judge gave no verdict.",
    unshown: "Whether the change is right where the judge does not look.",
    sections: [
      ...withLines(
        "Warning: the change may be written only to pass the tests",
        summary.suspicions.map(describeSuspicion),
      ),
      ...withFactRows("Attempts", tried),
      ...withLines("What the judge did not check", last?.verdict.green ? limitsOfGreen(last.verdict, contract) : []),
      ...withCode("The agent's last words", summary.said),
      ...withCode("The judge's output ended", output),
      { title: "Your repository", blocks: [{ kind: "text", lines: delivery }] },
    ],
    appendix: () =>
      withCode("The change", worked && readOr(() => diffIn(worked, contract.tasks[0]?.task, record.blobs), String)),
    next,
    listsSuspicions: true,
    resumeFlags: record.ending.reason === AWAITING_APPROVAL ? " --approve" : "",
  };
}

/** With no failed test to name, the output is the only clue. */
function endOfOutput(judgement: DocRef, blobs: Blobs): string | undefined {
  const reading = lastReadingOf(judgement, blobs);
  return (
    reading &&
    stripVTControlCharacters(blobs.text(reading.output)).trim().split("\n").slice(-10).join("\n").slice(-1000)
  );
}

function whyEnded(
  { outcome, attempts, reason }: Summary<RunResult>,
  run: RunState | undefined,
  { contract, events }: RecordOf,
): string {
  switch (outcome) {
    case "green":
      return `the judge passed attempt ${attempts}.`;
    case "red":
      return `the judge was still red after ${count(attempts, "attempt")}, which is the limit.`;
    case "stalled":
      return `the agent handed in the same tree ${STALL_AFTER} times.`;
    case "over-budget":
      return `${describeCapReached(contract, dataOf(events, "cap.reached").at(-1))}.`;
    case "impeded":
      return run ? `the agent could not work: ${run.reason}` : `${reason}.`;
    case "unjudged":
    case "invalid-harness":
    case "judge-fault":
    case "provider-fault":
    case "interrupted":
      return run?.reason ?? reason ?? "it was stopped.";
  }
}

function advice(
  { outcome, spend, attempts, reason }: Summary<RunResult>,
  { limits, agent }: RunContract,
  events: readonly Event[],
  resume: string,
): string[] {
  switch (outcome) {
    case "red":
      return [`Go on from here: ${resume} --attempts ${2 * limits.attempts}`];
    case "stalled":
      return ["More attempts would repeat it. Say more in the goal, or try another model or harness."];
    case "over-budget":
      if (attempts === 0) return [`Run again with a higher cap:${higherCap(limits, spend, events)}`];
      return [`Go on with a higher cap: ${resume}${higherCap(limits, spend, events)}`];
    case "impeded":
      if (attempts === 0) return ["Say more in the goal about how it should behave, or write the first test yourself."];
      return adviceWhenImpeded(dataOf(events, "call.ended").at(-1)?.cause, agent?.command !== undefined);
    case "judge-fault":
      if (reason?.endsWith("did not start."))
        return ["Check the service's start and ready commands in ralph.json, and run again."];
      return [
        "Check that the judge's command works here. The sandbox has no network; --mount PATH and --include GLOB show it more files.",
        'If a crash is the bug to be fixed, make it an ordinary failure: --judge "COMMAND || exit 1".',
        `If it only needs longer: ${resume} --judge-timeout SECONDS`,
      ];
    case "green":
    case "unjudged":
    case "invalid-harness":
    case "provider-fault":
    case "interrupted":
      return [];
  }
}

function adviceWhenImpeded(cause: Events["call.ended"]["cause"], isOwnCommand: boolean): string[] {
  if (cause === "overflow") return ["Give the model a larger context, or less to read."];
  if (cause === "refusal") return ["The model refused the work. Reword the goal, or try another model."];
  if (cause === "request") return ["The provider rejected the request that the agent wrote, for the reason above."];
  return isOwnCommand
    ? ["Check the agent's command. The sandbox shows PATH and the workspace; --mount PATH shows more."]
    : [];
}
