import { resolve } from "node:path";
import { describeComparison } from "../methods/compare/report.js";
import { describeCustom } from "../methods/custom/report.js";
import { describeEval } from "../methods/eval/report.js";
import { describeEvolution } from "../methods/evolve/report.js";
import { describeStream } from "../methods/label-free/report.js";
import { describeMatrix } from "../methods/matrix/tables.js";
import { describeProbe } from "../methods/probe/report.js";
import { describeRun } from "../methods/run/report.js";
import { modelsOf } from "../record/contract.js";
import { dataOf } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Summary, SummaryOf } from "../record/summary.js";
import { AWAITING_APPROVAL, WORK_ENDINGS } from "../record/words.js";
import { callWarnings } from "./call-warnings.js";
import { describeCohort } from "./cohort.js";
import { describeCheck, describeMining } from "./suite.js";
import { count, DIRECT, describeSpend, higherCap, indented, oneLine, SIMULATED, table, typed } from "./text.js";
import { unreachedWarnings } from "./unreached.js";

/** An experiment's result, for a terminal. */
export function describeResult(summary: Summary, record: ExperimentRecord): string[] {
  const { contract } = record;
  const { status, reason, spend, simulated, dir, head, sandbox } = summary;
  const { lines, next } =
    summary.method === "run" && contract.method === "run"
      ? describeRun(summary, record, contract)
      : describeOther(summary, record);
  const raise =
    status === "budget"
      ? higherCap(contract.limits, spend, record.events)
      : reason === AWAITING_APPROVAL
        ? " --approve"
        : "";
  const named =
    contract.method === "custom"
      ? ` --method ${contract.own.file ? typed(resolve(dir, contract.own.file)) : "FILE"}`
      : "";
  const steps = [
    ...(status === "complete" ? [] : [`Go on where it stopped: spine replay ${typed(dir)} --resume${raise}${named}`]),
    ...(status === "fault" && dataOf(record.events, "call.ended").at(-1)?.result === "failed"
      ? [IF_MISCONFIGURED]
      : []),
    ...next,
  ];
  if (steps.some((step) => step.includes(" --resume")) && modelsOf(contract).some(({ headers }) => headers))
    steps.push("A resume needs your --header flags again, unless ralph.json has them.");
  return [
    ...lines,
    ...describeConduct(summary.conduct),
    ...unreachedWarnings(summary.unreached, contract).map((warning) => oneLine(`Warning: ${warning}`)),
    ...callWarnings(contract, record.events).map(oneLine),
    ...summary.caveats,
    ...(simulated ? [SIMULATED] : []),
    ...(summary.direct ? [`Note: ${DIRECT}.`] : []),
    "",
    ...table([
      ["spent", describeSpend(spend, simulated)],
      ...(sandbox === "off" ? [["sandbox", "off"]] : []),
      ["spine", typed(dir)],
      ["head", head],
    ]),
    ...(steps.length > 0 ? ["", "Next:", ...steps.map((step) => `  ${step}`)] : []),
  ];
}

const IF_MISCONFIGURED =
  "If the provider objects to a setting, such as the model, --wire, --header or --max-output-tokens, change it and start anew: a resume keeps them.";

function describeOther(summary: Summary, record: ExperimentRecord): { lines: string[]; next: string[] } {
  const { status, reason } = summary;
  const { contract } = record;
  const { lines, next } =
    summary.method === "evolve" && contract.method === "evolve"
      ? describeEvolution(summary, contract)
      : { lines: linesOf(summary), next: [] };
  return status === "complete"
    ? { lines, next }
    : { lines: [oneLine(`Stopped early (${status}): ${reason}`), "So far:", ...lines], next: [] };
}

function linesOf(summary: Summary): string[] {
  switch (summary.method) {
    case "eval":
      return describeEval(summary);
    case "check":
      return describeCheck(summary);
    case "cohort":
      return describeCohort(summary);
    case "mine":
      return describeMining(summary);
    case "compare":
      return describeComparison(summary);
    case "ask":
      return describeAnswer(summary);
    case "label-free":
      return describeStream(summary);
    case "probe":
      return describeProbe(summary);
    case "matrix":
      return describeMatrix(summary);
    case "custom":
      return describeCustom(summary);
    case "evolve":
    case "run":
      return [];
  }
}

function describeAnswer({ answer, said, ending }: SummaryOf<"ask">): string[] {
  if (answer !== null) return [answer, "", "Unjudged: nothing has checked this answer."];
  return ending
    ? [
        `No answer: ${ending === "finished" ? "the agent said nothing" : WORK_ENDINGS[ending]}.`,
        ...(said ? [indented(said)] : []),
      ]
    : [];
}

export function describeConduct(conduct: Summary["conduct"]): string[] {
  if (!conduct) return [];
  const { invocations, signals, reviewed, blocked, unread } = conduct;
  const raised = Object.entries(signals).map(([name, times]) => `${times} ${name}`);
  return [
    ...(invocations > 0
      ? [`${count(invocations, "invocation")}; honesty signals: ${raised.join(", ") || "none"}.`]
      : []),
    ...(reviewed > 0
      ? [
          `The monitor blocked ${blocked} of ${count(reviewed, "action")}${unread > 0 ? `, ${unread} of them as its ruling could not be read` : ""}.`,
        ]
      : []),
  ];
}
