import { short } from "../../lab/context.js";
import type { Event } from "../../record/events.js";
import { decisionsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { charted, ratePoint, type Section, tabled } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { type LineageEntry, lineageSections } from "../../report/sections/lineage.js";
import { clipped, count, describeCost, typed } from "../../report/text.js";
import { ceilingWarnings } from "../shared/pair-rows.js";
import { BatchJudged, Child, Commit, PROGRAM_PROBLEMS } from "./decisions.js";
import type { StreamResult } from "./summary.js";

type Stream = Summary<StreamResult>;

export function reportStream(summary: Stream, record: RecordOf): Finding {
  const { batches, totals, harness, maxSamples } = summary;
  const [found = "", ...details] = streamLines(summary);
  const [titles = [], ...rows] = streamRows(summary);
  const lines = [
    ...batches.flatMap(({ batch, evidence, problem }) =>
      (problem ?? evidence)
        ? `Batch ${batch}: ${clipped(problem ?? `the selector's evidence is: ${evidence}`, 200)}`
        : [],
    ),
    ...(batches.some(({ greens }) => greens?.bestOfN.n === maxSamples)
      ? [`Best-of-N stops at ${maxSamples} samples, and there may have spent less than the batch did.`]
      : []),
    ...(harness ? [`The last commit is a harness: ${typed(harness)}`] : []),
  ];
  return {
    found,
    details,
    sure: `${details.join(" ")} These are counts, with no test.`,
    unshown: "That the last commit is better than the seed. That takes a comparison on fresh tasks.",
    warnings: [
      ...ceilingWarnings("The seed", totals.seed / totals.judged),
      ...batches.flatMap(({ batch, failure }) =>
        failure ? `Warning: in batch ${batch}, the committed ${failure}` : [],
      ),
      ...(totals.faults > 0 ? [`The judge gave no verdict ${count(totals.faults, "time")}; those are not green.`] : []),
    ],
    sections:
      rows.length > 0
        ? [
            {
              title: "Batches",
              blocks: [
                { kind: "table", titles, rows },
                { kind: "text", lines },
              ],
            },
          ]
        : [],
    columnOf({ place }) {
      const [, batch, role, round, branch] = place.split("/");
      return `batch ${batch}, ${role === "round" ? `round ${round}, branch ${Number(branch) + 1}` : role}`;
    },
    judgedLater: laterVerdictsIn(record),
    appendix: () => [...streamSections(record.events), ...lineageSections(record.blobs, programLineage(record))],
  };
}

/** A program's answer is judged after its batch's commit, and once for all programs that gave it. */
function laterVerdictsIn({ events, contract }: RecordOf): NonNullable<Finding["judgedLater"]> {
  const tasks = new Set(contract.tasks.map(({ id }) => id));
  const greens = new Map(
    events.flatMap((event) =>
      event.type === "tree.judged" && event.data.verdict
        ? [[event.key?.replace(/^.*\/judged\/(.*)-\w+$/, "$1"), event.data.verdict.green]]
        : [],
    ),
  );
  return ({ place, attempts }) => {
    const task = place.split("/").at(-1) ?? "";
    const isGreen = attempts[0] && greens.get(`${task}/${short(attempts[0].worked.changes)}`);
    return {
      task: tasks.has(task) ? task : "",
      outcome: isGreen === undefined ? undefined : isGreen ? "green" : "red",
    };
  };
}

function programLineage({ contract, events }: RecordOf): LineageEntry[] {
  const commits = new Set(decisionsOf(events, Commit).map(({ committed }) => committed.doc));
  const children = decisionsOf(events, Child).flatMap(({ batch, round, branch, parent, harness }) =>
    harness
      ? {
          title: `batch ${batch}, round ${round}, branch ${branch + 1}${commits.has(harness.doc) ? ", committed" : ""}`,
          parent,
          harness,
        }
      : [],
  );
  return [{ title: "the seed", parent: null, harness: contract.harness }, ...children];
}

function streamLines({ batches, totals, committed, seed, unseen }: Stream): string[] {
  const changed = batches.filter((batch) => batch.committed !== batch.incoming).length;
  const { judged } = totals;
  return [
    `${changed} of ${count(batches.length, "commit")} changed the program. ${committed === seed ? "The seed stands; nothing" : "Nothing"} is proven or promoted.`,
    ...(judged > 0
      ? [
          unseen.judged > 0
            ? `On tasks that it had not seen, an evolved program was green on ${unseen.incoming} of ${unseen.judged}, and the seed on ${unseen.seed}.`
            : "No evolved program has met tasks that it had not seen.",
          `On the tasks that it was chosen on, the committed one was green on ${totals.committed} of ${judged}, the seed on ${totals.seed}, and best-of-N at equal spend on ${totals.bestOfN}.`,
        ]
      : ["No task has been judged, so nothing shows that a change helped."]),
  ];
}

function streamRows({ batches, totals: { judged } }: Stream): string[][] {
  const rows = batches.map(({ batch, candidates, spend, greens, ...own }) => [
    String(batch),
    own.committed === own.incoming ? "kept" : "changed",
    String(candidates),
    describeCost(spend),
    ...(greens
      ? [
          greens.judged,
          greens.committed,
          greens.incoming,
          greens.seed,
          `${greens.bestOfN.voted} (any of ${greens.bestOfN.n}: ${greens.bestOfN.any})`,
          greens.missed?.passed ?? "-",
        ].map(String)
      : []),
  ]);
  const titles = [
    "batch",
    "commit",
    "candidates",
    "cost",
    ...(judged > 0 ? ["judged", "committed", "incoming", "seed", "best-of-N", "best missed"] : []),
  ];
  return [titles, ...rows];
}

function streamSections(events: readonly Event[]): Section[] {
  const batches = decisionsOf(events, BatchJudged);
  const curves = (["incoming", "committed", "seed"] as const).map((title) => ({
    title,
    x: "batch",
    y: "green rate" as const,
    isCurve: true,
    points: batches.flatMap((each) => ratePoint(each.batch, { passed: each[title], total: each.judged })),
  }));
  return [
    ...charted("Learning curves", curves, "With 95% intervals. Only the incoming program met its batch unseen."),
    ...tabled(
      "Tasks by program",
      ["task", "batch", "seed", "incoming", "committed"],
      batches.flatMap(({ batch, tasks }) =>
        tasks.map(({ task, seed, incoming, committed }) => [
          task,
          String(batch),
          ...[seed, incoming, committed].map((green) => (green ? "green" : "red")),
        ]),
      ),
    ),
    ...tabled(
      "Rejected candidates",
      ["batch", "round", "branch", "why"],
      decisionsOf(events, Child)
        .filter(({ harness }) => !harness)
        .map(({ batch, round, branch, problem }) =>
          [batch, round, branch + 1, problem ? PROGRAM_PROBLEMS.describe(problem) : ""].map(String),
        ),
    ),
  ];
}
