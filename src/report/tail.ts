import type { SpineEvent } from "../../spine/chain.js";
import type { Decision } from "../record/decisions.js";
import { type Event, parseEvent } from "../record/events.js";
import { describeSignal } from "../record/invocations.js";
import { describeVerdict } from "../record/words.js";
import { describeSpend, oneLine } from "./text.js";

/** One event on one line. */
export function describeEvent(stored: SpineEvent, simulated: boolean): string {
  const event = parseEvent(stored);
  const place = event && "place" in event.data ? event.data.place : "";
  return oneLine(
    [
      String(stored.seq).padStart(5),
      stored.at.slice(11, 19),
      stored.type.padEnd(18),
      place,
      event && detail(event, simulated),
    ]
      .filter(Boolean)
      .join("  "),
  ).trimEnd();
}

function detail({ type, data }: Event, simulated: boolean): string | undefined {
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
      return describeDecision(data.decision);
    case "lease.lost":
      return `${data.worker}: ${data.reason}`;
    case "stage.opened":
      return data.stage;
    default:
      return undefined;
  }
}

export function describeDecision(decision: Decision): string {
  switch (decision.kind) {
    case "turn":
      return `${decision.arm}/${decision.lineage}/${decision.generation} ${decision.origin}: ${decision.outcome}`;
    case "unit": {
      const greens = (side: "a" | "b") => decision.pairs.filter((pair) => pair[side] === "green").length;
      return `${decision.stage} ${decision.unit}: green in ${greens("a")} of ${decision.pairs.length} with A, and ${greens("b")} with B`;
    }
    case "proposal":
      return `proposal ${decision.round}: ${decision.fate}${decision.detail && ` (${decision.detail.slice(0, 120)})`}`;
    case "child":
      return `batch ${decision.batch}, round ${decision.round}, branch ${decision.branch + 1}: ${decision.harness ? "a new program" : `its parent stays, as ${decision.problem.slice(0, 120)}`}`;
    case "commit":
      return `batch ${decision.batch}: ${decision.committed.doc === decision.incoming.doc ? "the incumbent stays" : `${decision.committed.doc.slice(0, 12)} is committed`}`;
    case "pruning":
      return `${decision.layer} ${decision.dropped ? "is switched off" : "stays"}`;
    case "frozen":
      return `the champion ${decision.champion.doc.slice(0, 12)} is frozen, and goes to validation`;
    case "custom":
      return `${decision.name}: ${decision.json.slice(0, 120)}`;
    case "comparison":
      return decision.decision;
    case "certification":
      return decision.promoted ? "promoted" : "not promoted";
    default:
      return decision.kind;
  }
}
