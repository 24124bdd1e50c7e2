import { writeFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { findExperimentFolder } from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { METHODS } from "../methods/registry.js";
import { findingsOf } from "../report/findings.js";
import { rendered } from "../report/rendered.js";
import { reportOf } from "../report/report.js";
import { readSource } from "../report/source.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { requireOutput } from "./output.js";
import { print, printJson, printToStderr } from "./terminal.js";
import { ReportFlags } from "./usage/settings.js";

type Format = Parameters<typeof rendered>[0];
const BY_ENDING: Readonly<Record<string, Format>> = {
  ".html": "html",
  ".htm": "html",
  ".md": "markdown",
  ".txt": "text",
};

function findings(argv: Arguments): void {
  const { dir = ".", json, to } = flagsOf(ReportFlags, argv);
  if (json) throw new InputError("--json means nothing with --format findings, which writes Markdown.");
  if (to) requireOutput(to, resolve(dir));
  const page = findingsOf(resolve(dir), METHODS);
  if (to) writeFileSync(to, page);
  else print([page.trimEnd()]);
}

export async function report(argv: Arguments): Promise<void> {
  const { dir: given, json, to, format: named } = flagsOf(ReportFlags, argv);
  if (named === "findings") return findings(argv);
  const format = named ?? (to ? BY_ENDING[extname(to).toLowerCase()] : "text");
  if (!format)
    throw new InputError(`--to: expected a name that ends in .html, .md or .txt, but got ${to}. Or name the --format.`);
  if (json && named && !to)
    throw new InputError("--json takes standard output, so name a file for the report with --to.");
  const source = readSource(findExperimentFolder(given), METHODS);
  if (to) requireOutput(to, source.record.dir);
  const found = reportOf(source);
  const file = to ?? (format === "html" && process.stdout.isTTY ? join(source.record.dir, "report.html") : undefined);
  if (file) writeFileSync(file, await rendered(format, found, source));

  const { alerts, answer, warnings, head, activity } = found;
  if (json)
    printJson({
      dir: source.record.dir,
      head,
      damaged: source.damage !== undefined,
      alerts,
      answer,
      warnings,
      activity,
      file: file ? resolve(file) : null,
    });
  else if (file) printToStderr([...alerts, `Written: ${typed(file)}`, `head ${head}`]);
  else process.stdout.write(await rendered(format, found, source));
  process.exitCode = source.damage ? EXIT.no : EXIT.done;
}
