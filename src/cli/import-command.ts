import { resolve } from "node:path";
import { count, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { total } from "../stats/sums.js";
import { counting } from "../tasks/formats/counting.js";
import { FormatFlags } from "../tasks/formats/format.js";
import { FORMATS } from "../tasks/formats/formats.js";
import { type Importing, importSuite, type Manifest } from "../tasks/import.js";
import { Slice, SliceFlags } from "../tasks/slice.js";
import { EXIT } from "./main.js";
import { catchInterrupt } from "./signals.js";
import { print, printJson, printToStderr } from "./terminal.js";
import { GenerateFlags, ImportSource, NewSuite } from "./usage/settings.js";

export function importTasks(argv: Arguments): Promise<void> {
  const { format, source } = flagsOf(ImportSource, argv);
  const flags = flagsOf(FormatFlags, argv);
  const slice = new Slice(flagsOf(SliceFlags, argv));
  return makeSuite(argv, { format, source, flags, slice });
}

export function generateTasks(argv: Arguments): Promise<void> {
  const { kind: _, ...size } = flagsOf(GenerateFlags, argv);
  return makeSuite(argv, {
    format: "counting",
    own: counting(size),
    source: "counting",
    flags: {},
    slice: new Slice(),
  });
}

async function makeSuite(argv: Arguments, importing: Omit<Importing, "to" | "interrupt">): Promise<void> {
  const { json, to } = flagsOf(NewSuite, argv);
  const interrupt = catchInterrupt();
  interrupt.addEventListener("abort", () => printToStderr(["Interrupted. Removing what was written so far."]));
  try {
    const manifest = await importSuite({ ...importing, to, interrupt });
    process.exitCode = EXIT.done; // An interrupt that came too late has removed nothing.
    const { skipped: reasons, ...rest } = manifest;
    if (json) printJson({ suite: resolve(to), ...rest, skipped: total(Object.values(reasons)), reasons });
    else print(describeImport(manifest, typed(to)));
  } catch (error) {
    if (!interrupt.aborted) throw error;
  }
}

function describeImport({ format, records, imported, skipped, notes, splits }: Manifest, suite: string): string[] {
  const section = (title: string, counts: Record<string, number>) =>
    Object.keys(counts).length > 0
      ? [title, ...table(Object.entries(counts).map(([text, times]) => [String(times), text]))]
      : [];
  return [
    `${count(imported, "task")} in ${suite}, from ${count(records, "record")}.`,
    ...section("Splits:", splits),
    ...section("Skipped:", skipped),
    ...section("Notes:", notes),
    "",
    "Next:",
    ...(
      FORMATS.get(format)?.next?.(suite) ?? [
        `See which tasks are sound on this machine: ralph tasks check ${suite}`,
        `Judge a model, or answers that you have: ralph eval ${suite} --model MODEL (or --answers FILE)`,
      ]
    ).map((step) => `  ${step}`),
  ];
}
