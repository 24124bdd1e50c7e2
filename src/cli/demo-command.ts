import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startExperiment } from "../experiment/experiment.js";
import { makeFolder } from "../experiment/folder.js";
import { METHODS } from "../methods/registry.js";
import { demoExperimentsIn } from "../project/demo.js";
import { dataOf } from "../record/events.js";
import { describeDropped } from "../record/words.js";
import { rendered } from "../report/rendered.js";
import { reportOf } from "../report/report.js";
import { readSource } from "../report/source.js";
import { resultOf } from "../report/summary.js";
import { SIMULATED, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { print, printJson, printToStderr } from "./terminal.js";
import { DemoFlags } from "./usage/settings.js";
import { withProgress } from "./with-progress.js";

export async function demo(argv: Arguments): Promise<void> {
  const { out, json, jobs } = flagsOf(DemoFlags, argv);
  const { dir } = makeFolder(out, "demo");
  const say = json ? printToStderr : print;
  const results = await withProgress({ jobs }, async (options) => {
    const done = [];
    for (const [index, { name, description, draft }] of demoExperimentsIn(dir).entries()) {
      say([`${index + 1}. ${description}`]);
      const record = await startExperiment(draft, join(dir, name), { ...options, watch: () => () => {} });
      const source = readSource(record.dir, METHODS);
      const found = reportOf(source);
      const report = join(dir, `${name}.html`);
      writeFileSync(report, await rendered("html", found, source));
      const dropped = dataOf(record.events, "attempt.worked").flatMap((worked) => worked.dropped);
      const lines = [
        ...found.alerts,
        ...(dropped.length > 0 ? [`Its edit was dropped: ${describeDropped(dropped)}.`] : []),
        found.answer.found,
      ];
      say([...lines.map((line) => `   ${line}`), ""]);
      done.push({ name, report, ...resultOf(record, METHODS).summary });
      if (record.ending.status !== "complete") break;
    }
    return done;
  });
  if (results.at(-1)?.status !== "complete") process.exitCode ||= EXIT.resumable;
  if (json) return printJson({ dir, acts: results });
  print([
    SIMULATED,
    "",
    ...table([
      ["the report", typed(results.at(-1)?.report ?? dir)],
      ["all three", `spine view ${typed(dir)}`],
      ["next", "ralph init, in your own repository"],
      ["a local model", "ralph eval house-rules --model ollama/NAME, or see docs/use/local-model.md"],
    ]),
  ]);
}
