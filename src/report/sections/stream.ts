import { decisionsOf, type Event } from "../../record/events.js";
import { charted, ratePoint, type Section, tabled } from "../document.js";

export function streamSections(events: readonly Event[]): Section[] {
  const batches = decisionsOf(events, "hindsight");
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
      decisionsOf(events, "child")
        .filter(({ harness }) => !harness)
        .map(({ batch, round, branch, problem }) => [batch, round, branch, problem].map(String)),
    ),
  ];
}
