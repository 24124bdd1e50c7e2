import type { SummaryOf } from "../../record/summary.js";
import { clipped, count, describeCost, oneLine, table, typed } from "../../report/text.js";

type Stream = SummaryOf<"label-free">;

export function describeStream(summary: Stream): string[] {
  const { batches, totals, harness, maxSamples } = summary;
  return [
    ...streamLines(summary),
    ...table(streamRows(summary)),
    ...batches.flatMap(({ batch, evidence, problem }) =>
      (problem ?? evidence)
        ? oneLine(`Batch ${batch}: ${clipped(problem ?? `the selector's evidence is: ${evidence}`, 200)}`)
        : [],
    ),
    ...batches.flatMap(({ batch, failure }) =>
      failure ? oneLine(`Warning: in batch ${batch}, the committed ${failure}`) : [],
    ),
    ...(batches.some(({ greens }) => greens?.bestOfN.n === maxSamples)
      ? [`Best-of-N stops at ${maxSamples} samples, and there may have spent less than the batch did.`]
      : []),
    ...(totals.faults > 0 ? [`The judge gave no verdict ${count(totals.faults, "time")}; those are not green.`] : []),
    ...(harness ? [`The last commit is a harness: ${typed(harness)}`] : []),
  ];
}

export function streamLines({ batches, totals, committed, seed, unseen }: Stream): string[] {
  const changed = batches.filter((batch) => batch.committed !== batch.incoming).length;
  const { judged } = totals;
  return [
    `${changed} of ${count(batches.length, "commit")} changed the program. ${committed === seed ? "The seed stands" : `The last is ${committed.slice(0, 12)}`}; nothing is proven or promoted.`,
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

export function streamRows({ batches, totals: { judged } }: Stream): string[][] {
  const rows = batches.map(({ batch, candidates, spend, greens, ...own }) => [
    String(batch),
    own.committed === own.incoming ? "kept" : own.committed.slice(0, 12),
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
