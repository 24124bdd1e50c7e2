import { writeFileSync } from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import * as z from "zod";
import { InputError } from "../input/error.js";
import { experimentsIn, findFolder, isExperiment } from "../lab/folder.js";
import { spineFile } from "../record/record.js";
import { findingsOf } from "../report/findings.js";
import { rendered } from "../report/rendered.js";
import { reportOf } from "../report/report.js";
import { cellsIn, readSource } from "../report/source.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf } from "./arguments.js";
import { EXIT } from "./main.js";
import { requireOutput } from "./output.js";
import { print, printJson, tell } from "./terminal.js";

const Format = z.enum(["text", "markdown", "html"]);
type Format = z.infer<typeof Format>;
const BY_ENDING: Readonly<Record<string, Format>> = {
  ".html": "html",
  ".htm": "html",
  ".md": "markdown",
  ".txt": "text",
};

const Reading = z.object({ dir: z.string().optional(), json: z.boolean().default(false) });

function findings(argv: Arguments): void {
  const { dir = ".", json, to } = flagsOf(Reading.extend({ to: z.string().min(1).optional() }), argv);
  if (json) throw new InputError("--json means nothing with --format findings, which writes Markdown.");
  if (to) requireOutput(to, resolve(dir));
  const page = findingsOf(resolve(dir));
  if (to) writeFileSync(to, page);
  else print([page.trimEnd()]);
}

export async function report(argv: Arguments): Promise<void> {
  if (argv.format === "findings") return findings(argv);
  const {
    dir: given,
    json,
    to,
    format: named,
  } = flagsOf(Reading.extend({ format: Format.optional(), to: z.string().min(1).optional() }), argv);
  const format = named ?? (to ? BY_ENDING[extname(to).toLowerCase()] : "text");
  if (!format)
    throw new InputError(`--to: expected a name that ends in .html, .md or .txt, but got ${to}. Or name the --format.`);
  if (json && named && !to)
    throw new InputError("--json takes standard output, so name a file for the report with --to.");
  const source = readSource(findFolder(given));
  if (to) requireOutput(to, source.record.dir);
  const found = reportOf(source);
  const file = to ?? (format === "html" && process.stdout.isTTY ? join(source.record.dir, "report.html") : undefined);
  if (file) writeFileSync(file, await rendered(format, found, source));

  const { alerts, answer, warnings, head } = found;
  if (json)
    printJson({
      dir: source.record.dir,
      head,
      damaged: source.damage !== undefined,
      alerts,
      answer,
      warnings,
      file: file ? resolve(file) : null,
    });
  else if (file) tell([...alerts, `Written: ${typed(file)}`, `head ${head}`]);
  else process.stdout.write(await rendered(format, found, source));
  process.exitCode = source.damage ? EXIT.no : EXIT.done;
}

export async function view(argv: Arguments): Promise<void> {
  const { dir, json, port } = flagsOf(Reading.extend({ port: z.int().min(0).max(65_535).default(0) }), argv);
  const named = findFolder(dir);
  const first = isExperiment(named) ? named : (experimentsIn(named).at(-1) ?? named);
  spineFile(first);
  // One experiment that is named in some other folder is not served with its neighbours.
  const folder = first !== named || basename(dirname(first)) === ".ralph" ? dirname(first) : undefined;
  const list = () =>
    (folder ? experimentsIn(folder).reverse() : [first]).flatMap((own) => [
      { dir: own, name: basename(own) },
      ...cellsIn(own).map((cell) => ({
        dir: cell,
        name: `${basename(own)} / ${basename(cell)}`,
      })),
    ]);
  const { serve } = await import("../report/page/server.js");
  const { url } = await serve({ first, list }, port).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new InputError(`--port: ${port} is in use. Name another, or none.`) : error;
  });
  if (json) printJson({ dir: first, url });
  else print([`${typed(first)} is at ${url}`, "Ctrl-C ends the view, and no experiment."]);
}
