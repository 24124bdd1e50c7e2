import { join } from "node:path";
import { resultsOf } from "../../record/method-steps.js";
import { withFactRows } from "../../report/document.js";
import { count, typed } from "../../report/text.js";
import { naturally } from "../../stats/natural-order.js";
import { UNFAIRNESS } from "../../tasks/fairness/unfairness.js";
import { listedNames } from "../check/report.js";
import { defineMethod } from "../define.js";
import { rewriteCommand } from "./command.js";
import { ORIGINAL_PROMPT, PromptDescribed, PromptRewritten, RewriteContract, UNFAIR_FOLDER } from "./contract.js";

/** Makes the prompts of an existing suite fair. */
export const rewriteMethod = defineMethod({
  name: "rewrite",
  version: 1,
  contract: RewriteContract,
  steps: [PromptDescribed, PromptRewritten],
  command: rewriteCommand,
  plan: ({ tasks, suite }) => ({
    work: `the prompts of ${count(tasks.length, "task")}, in place in ${suite}`,
    maxRuns: 0,
  }),
  run: async (contract, lab) => (await import("./run.js")).rewrite(contract, lab),
  summarize({ events, contract }) {
    const tasks = resultsOf(events, PromptRewritten)
      .map(({ task, result, stated, unfair }) => ({
        task,
        result,
        stated,
        reason: unfair ? UNFAIRNESS.describe(unfair) : null,
      }))
      .sort((a, b) => naturally(a.task, b.task));
    const counted = (wanted: string) => tasks.filter(({ result }) => result === wanted).length;
    return {
      suite: contract.suite,
      total: contract.tasks.length,
      rewritten: counted("rewritten"),
      setAside: counted("set-aside"),
      tasks,
    };
  },
  report: ({ suite, total, rewritten, setAside, tasks }) => ({
    found: `Of ${count(total, "task")}, ${rewritten} got a new prompt, and ${setAside} ${setAside === 1 ? "was" : "were"} set aside.`,
    details: [
      ...(rewritten > 0
        ? [
            `Each old prompt is beside the new one, as ${ORIGINAL_PROMPT}. Earlier results on these tasks do not compare with new ones.`,
          ]
        : []),
      ...(setAside > 0 ? [`The tasks that were set aside are in ${typed(join(suite, UNFAIR_FOLDER))}.`] : []),
    ],
    sure: "The prompts state the names and texts that the hidden tests were found to need.",
    unshown: "That a prompt says what behaviour is wanted.",
    warnings: tasks.flatMap(({ task, result }) =>
      result === "edited-meanwhile" ? `${task} was changed after this command began, and is left as it is.` : [],
    ),
    sections: [
      ...withFactRows(
        "Now stated",
        tasks.flatMap(({ task, result, stated }) =>
          result === "rewritten" && stated.length > 0 ? [[task, listedNames(stated)]] : [],
        ),
      ),
      ...withFactRows(
        "Set aside",
        tasks.flatMap(({ task, reason }) => (reason ? [[task, reason]] : [])),
      ),
    ],
  }),
  progress: () => ({ status: () => "rewriting" }),
});
