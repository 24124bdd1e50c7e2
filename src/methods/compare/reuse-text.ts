import type { Reused } from "../../record/reused.js";
import { type Section, tabled } from "../../report/document.js";
import { describeCost } from "../../report/text.js";

export const reusedWarnings = (reused: Reused | undefined): string[] =>
  reused
    ? [
        "A's reused runs were timed at another moment, so the ratio of times may reflect the machine or the provider.",
        "comparisons that share A's runs share its luck. If its results guided your edit, or you keep the best of several, a false gain is likelier than the error rate says. Confirm that one on fresh tasks.",
      ]
    : [];

export const reusedSections = (reused: Reused | undefined): Section[] =>
  reused
    ? tabled(
        "Reused runs of A",
        ["task", "trial", "outcome", "cost", "place in the source"],
        reused.runs.map(({ task, trial, outcome, spend, from }) => [
          task,
          String(trial),
          outcome,
          describeCost(spend),
          from,
        ]),
        `Taken from ${reused.label}, at the head ${reused.head}. Their transcripts are there.`,
      )
    : [];
