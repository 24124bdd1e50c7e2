import { withMethod } from "../experiment/method.js";
import type { ExperimentRecord } from "../record/record.js";
import { commonSummary, type ReportedMethod, type Summary } from "./method.js";
import { withCheckRates } from "./sections/checks.js";
import { withOrigins } from "./sections/origins.js";

/** An experiment's result, folded from its events alone. `summary` is what `--json` prints. */
export function resultOf(record: ExperimentRecord, methods: readonly ReportedMethod[]) {
  const { method, own } = withMethod(methods, record);
  const summary: Summary = { ...commonSummary(own), ...method.summarize(own) };
  return {
    summary,
    succeeded: method.succeeded?.(summary) ?? true,
    finding: () => withCheckRates(withOrigins(method.report(summary, own), summary), summary, own),
  };
}
