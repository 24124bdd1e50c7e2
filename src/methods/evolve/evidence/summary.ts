import type { Blobs } from "../../../../spine/blobs.js";
import type { Run } from "../../../lab/results.js";
import { activityReader } from "../../../record/activity/run-activity.js";
import { totalActivity } from "../../../record/activity/totals.js";
import { runsOf } from "../../../record/runs.js";
import { sectionsAsText } from "../../../report/render-text.js";
import { activitySections } from "../../../report/sections/activity.js";
import { count, table } from "../../../report/text.js";
import { grouped } from "../../../stats/grouped.js";
import { naturally } from "../../../stats/natural-order.js";
import type { Turn } from "../turn.js";
import { clustersOf, headline } from "./digest.js";
import { failingCallSections } from "./failing-calls.js";
import { harnessNames, taskAliases } from "./names.js";

/** The page of the evidence folder to read first. */
export function summaryOf(turn: Turn, blobs: Blobs): string {
  const { contract, training, champion } = turn;
  const aliases = taskAliases(training);
  const runs = champion.allRuns;
  const failures = clustersOf(champion.failures, turn, blobs).map(
    ([title, own]) =>
      `- ${title}: ${own
        .map(({ task }) => aliases.get(task.id) ?? "")
        .sort(naturally)
        .join(", ")}`,
  );
  const activity = activityOf(runs, turn, blobs);
  return `${[
    "# Summary",
    `The harness to improve is ${harnessNames(turn).get(champion.ref.doc) ?? "the champion"}. It passed ${passes(runs)} runs, on ${count(champion.runs.size, "task")}, and took about ${count(champion.tokensPerRun, "token")} a run. Up to the table of tasks, this page is about those runs.`,
    ...(training.hasScored ? [] : [`No harness has passed a task yet, in ${count(training.runs.length, "run")}.`]),
    ...failingCallSections(champion, contract, blobs, Infinity),
    ...(failures.length > 0
      ? [`## Failures\n\nThe labels come from simple rules and may be wrong.\n\n${failures.join("\n")}`]
      : []),
    ...(activity ? [`## What the agent did\n\n${activity}`] : []),
    `## Tasks\n\nThe runs that passed, under each harness.\n\n${taskTable(turn, blobs)}`,
  ].join("\n\n")}\n`;
}

const passes = (runs: readonly Run[]): string =>
  `${runs.filter(({ succeeded }) => succeeded).length} of ${runs.length}`;

function activityOf(runs: readonly Run[], { contract }: Turn, blobs: Blobs): string {
  const each = runs.flatMap(({ events, task }) =>
    [...runsOf(events).values()].map(activityReader({ events, blobs, contract }, { rootOf: () => task.mountPoint })),
  );
  const sections = activitySections({ groups: [{ name: "", ...totalActivity(each) }], heldOutRuns: 0 });
  return contract.model && !contract.model.direct ? sectionsAsText(sections).join("\n").trim() : "";
}

function taskTable(turn: Turn, blobs: Blobs): string {
  const names = harnessNames(turn);
  const byTask = grouped(turn.training.runs, ({ run }) => run.task.id);
  const rows = [...taskAliases(turn.training)].flatMap(([id, alias]) => {
    const own = byTask.get(id);
    if (!own) return [];
    const byHarness = grouped(own, ({ harness }) => harness);
    const cells = [...names.keys()].map((harness) => {
      const runs = byHarness.get(harness)?.map(({ run }) => run);
      return runs ? passes(runs) : "-";
    });
    return [[alias, ...cells, headline(own[0].run, blobs)]];
  });
  return table([["task", ...names.values(), "its first line"], ...rows]).join("\n");
}
