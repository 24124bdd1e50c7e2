import type { SummaryOf } from "../record/summary.js";
import { count, indented, table, typed } from "./text.js";

export function describeCheck({ total, sound, tasks }: SummaryOf<"check">): string[] {
  const rows = tasks.flatMap(({ task, problems, exitCodeOnly }) => [
    ...problems.map((problem) => [task, problem]),
    ...(exitCodeOnly ? [[task, "note: its judge gives an exit code and no test report"]] : []),
  ]);
  return [`${sound} of ${count(total, "task")} sound.`, ...table(rows)];
}

export function describeMining({ suite, kept, total, tried, untried, dropped, examples }: SummaryOf<"mine">): string[] {
  const reasons = Object.entries(dropped).sort(([, a], [, b]) => b - a);
  return [
    `${count(kept, "task")} kept of ${tried} tried. ${typed(suite)} holds ${total}.${untried > 0 ? ` A higher --limit goes on with ${count(untried, "more candidate")}.` : ""}`,
    ...(reasons.length > 0 ? ["Dropped:", ...table(reasons.map(([reason, times]) => [String(times), reason]))] : []),
    ...Object.entries(examples).flatMap(([reason, example]) => ["", `An example of "${reason}":`, indented(example)]),
    ...(dropped["the reference is red"]
      ? ["", "Where references are red, check that --setup and --judge fit the older commits."]
      : []),
    ...(kept > 0
      ? ["", "Read some of the prompts. Where commit messages say too little, mine into a new folder with --rewrite."]
      : []),
  ];
}
