import { guard } from "../../../shell/guard.js";
import type { Blobs } from "../../../spine/blobs.js";
import { listed } from "../../record/words.js";
import type { Plan } from "../../report/method.js";
import { loadTask, protectionsOf, type Task } from "../../tasks/task.js";
import type { RunContract } from "./contract.js";

export const planRun = (contract: RunContract, blobs: Blobs): Plan => ({
  work: `one run in ${contract.repository}${contract.writeTests ? ", on tests that it drafts first" : ""}${contract.learn ? ", learning from a green" : ""}`,
  maxRuns: 1,
  rows: repositoryRows(contract, blobs),
});

function repositoryRows(contract: RunContract, blobs: Blobs): string[][] {
  return contract.tasks.flatMap(({ task: ref }) => {
    const task = loadTask(ref, blobs);
    const { launched } = guard(protectionsOf(task), task.workspace, task.hidden, blobs);
    const rows = [
      ["judge", task.settings.judge ?? ""],
      [
        "protected",
        `tests, runner configuration, dependencies${launched.length > 0 ? `, and what the judge runs: ${listed(launched)}` : ""}`,
      ],
      ...accessRows(task, contract.withheld),
    ];
    return rows.filter(([, value]) => value);
  });
}

/** The protected files that the agent may change, the dependencies that it is lent, and the files that it cannot see. */
export const accessRows = ({ settings, dependencies }: Task, withheld: readonly string[]): string[][] => [
  ["allowed", listed(settings.allow ?? [])],
  ["lent", listed(dependencies.map(({ path }) => path))],
  ["withheld", listed(withheld)],
];
