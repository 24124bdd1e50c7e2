import type { SpineEvent } from "../../spine/chain.js";
import { describeMark } from "../record/checks.js";
import type { Event } from "../record/events.js";
import { describeSignal } from "../record/invocations.js";
import { describeVerdict } from "../record/words.js";
import { describeCoreDecision } from "./decisions.js";
import type { ReportedMethod } from "./method.js";
import { describeSpend, oneLine } from "./text.js";

/** What a spine's first line says that is needed to describe its later lines. */
export interface SpineHeader {
  readonly simulated: boolean;
  readonly method: ReportedMethod | undefined;
}

/** One line of a spine on one line of text. `event` is what it holds, where its type is known. */
export function describeEvent(stored: SpineEvent, event: Event | undefined, header: SpineHeader): string {
  const place = event && "place" in event.data ? event.data.place : "";
  return oneLine(
    [
      String(stored.seq).padStart(5),
      stored.at.slice(11, 19),
      stored.type.padEnd(18),
      place,
      event && detail(event, header),
    ]
      .filter(Boolean)
      .join("  "),
  ).trimEnd();
}

function detail(event: Event, { simulated, method }: SpineHeader): string | undefined {
  const { type, data } = event;
  switch (type) {
    case "experiment.started":
      return `${data.contract.method} ${data.contract.name}`;
    case "experiment.ended":
      return [data.status, data.reason].filter(Boolean).join(": ");
    case "run.ended":
    case "run.stopped":
      return [data.outcome, data.reason].filter(Boolean).join(": ");
    case "attempt.worked":
      return `attempt ${data.attempt}, ${data.ending}`;
    case "attempt.judged":
      return `attempt ${data.attempt}, ${data.verdict.green ? "green" : "red"}: ${describeVerdict(data.verdict, false)}`;
    case "call.started":
      return `${data.role}, ${data.model}`;
    case "call.ended":
      return `${data.result}, ${data.problem ?? describeSpend(data.spend, simulated)}`;
    case "invocation.started":
      return data.id;
    case "invocation.ended":
      return `${data.id} ${data.outcome}`;
    case "signal.raised":
      return `${data.id} ${describeSignal(data.signal)}`;
    case "check.marked":
      return `${data.name}${data.spend ? " (model-marked)" : ""}: ${describeMark(data)}`;
    case "monitor.ruled":
      return data.blocked ? `blocked: ${data.reason}` : "let through";
    case "layer.acted":
      return `${data.layer} ${data.action} ${data.tool ?? ""}`;
    case "tool.used":
      return data.tool;
    case "run.started":
    case "baseline.judged":
      return data.task;
    case "decision.made":
      return method?.describeDecision?.(event) ?? describeCoreDecision(event) ?? data.decision.kind;
    case "lease.lost":
      return `${data.worker}: ${data.reason}`;
    case "stage.opened":
      return data.stage;
    default:
      return undefined;
  }
}
