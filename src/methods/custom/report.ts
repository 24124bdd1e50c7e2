import { resolve } from "node:path";
import { holdoutTerms } from "../../lab/certify.js";
import type { RecordOf } from "../../record/record.js";
import { tabled } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { clipped, describeCost, typed } from "../../report/text.js";
import { championFinding, championNextSteps } from "../shared/champion-report.js";
import type { CustomContract } from "./contract.js";
import { type CustomResult, harnessNames } from "./summary.js";

const shown = (value: unknown): string => clipped(typeof value === "string" ? value : JSON.stringify(value), 500);

export function reportCustom(summary: Summary<CustomResult>, record: RecordOf<CustomContract>): Finding {
  const { name, result, status, harnesses, decisions, certified, dir } = summary;
  const { contract } = record;
  const { holdout, own, opened = [] } = contract;
  const resumeFlags = ` --method ${own.file ? typed(resolve(dir, own.file)) : "FILE"}`;
  const finding = {
    found:
      status !== "complete"
        ? `${name} has not ended.`
        : result === null
          ? `${name} has ended.`
          : `${name}: ${shown(result)}`,
    sure: "That is the method's own word. The greens are the judge's.",
    unshown: "That one harness is better than another, unless the method tests it soundly.",
    sections: [
      ...tabled(
        "Harnesses",
        ["harness", "green", "cost"],
        harnesses.map(({ name: label, passed, total, spend }) => [label, `${passed} of ${total}`, describeCost(spend)]),
        "Each on the tasks that it ran, which may differ.",
      ),
      ...tabled(
        "Decisions",
        ["name", "value"],
        decisions.map((decision) => [decision.name, shown(decision.value)]),
      ),
    ],
    harnessNames: harnessNames(contract),
    resumeFlags,
  };
  if (!holdout || !certified) return finding;

  const whole = { ...summary, ...certified };
  const terms = { ...holdoutTerms(holdout), test: holdout.test, opened };
  const champion = championFinding(whole, record, terms, "the method named no other champion");
  return {
    ...finding,
    ...champion,
    details: [...champion.details, finding.found],
    sections: [...champion.sections, ...finding.sections],
    next:
      certified.champion === certified.seed
        ? []
        : championNextSteps(whole, holdout.origin.kind === "bundled", resumeFlags),
  };
}
