import { findExperimentFolder } from "../experiment/folder.js";
import { isSimulated } from "../record/contract.js";
import { ExperimentRecord, requireOwnRuns } from "../record/record.js";
import { outcomeOf } from "../record/runs.js";
import { describeEntries, isAskedAt, selectRuns } from "../report/show.js";
import { count, footer, oneLine, table, typed } from "../report/text.js";
import { transcriptReader } from "../report/transcript-entries.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printJson } from "./terminal.js";
import { ShowFlags } from "./usage/settings.js";

export function show(argv: Arguments): void {
  const { dir, json, run: name } = flagsOf(ShowFlags, argv);
  const record = requireOwnRuns(ExperimentRecord.read(findExperimentFolder(dir)));
  const simulated = isSimulated(record.contract);
  const entriesOf = transcriptReader(record);
  const common = { dir: record.dir, head: record.head, simulated };
  const runs = selectRuns(record, name);
  const [run] = runs;
  const isQuestion = name !== undefined && run?.place !== name && isAskedAt(record, name);

  if (run && runs.length === 1 && !isQuestion) {
    const { place, task, reason } = run;
    const outcome = outcomeOf(run);
    const scenes = entriesOf(run);
    if (json) printJson({ ...common, place, task, outcome, reason, scenes });
    else
      print([
        oneLine(`${place}${task && `, task ${task}`}: ${outcome}${reason ? ` (${reason})` : ""}`),
        ...describeEntries(scenes),
        "",
        ...footer(record.head, simulated),
      ]);
    return;
  }

  const asked = isQuestion ? entriesOf({ place: name }) : undefined;
  const rows = runs.map((each) => ({ place: each.place, task: each.task, outcome: outcomeOf(each) }));
  if (json) printJson({ ...common, runs: rows, scenes: asked });
  else
    print([
      ...(asked ? [oneLine(name ?? ""), ...describeEntries(asked), ""] : []),
      `${count(runs.length, "run")}.${run ? ` Show one with: spine show ${typed(record.dir)} --run PLACE` : ""}`,
      ...table(rows.map(Object.values)),
      ...footer(record.head, simulated),
    ]);
}
