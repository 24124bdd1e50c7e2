import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import { isWithin } from "../../shell/toolchains.js";
import { SpineError } from "../../spine/error.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { readVerified } from "../lab/experiment.js";
import { findFolder } from "../lab/folder.js";
import { CELLS_FOLDER } from "../record/contract.js";
import { describeWithheld, redact } from "../report/redact.js";
import { cellsIn, readSource } from "../report/source.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf } from "./arguments.js";
import { print, printJson } from "./terminal.js";

const Flags = z.object({
  dir: z.string().optional(),
  to: z.string().min(1).optional(),
  json: z.boolean().default(false),
});

export function exportRedacted(argv: Arguments): void {
  const { dir, to, json } = flagsOf(Flags, argv);
  const stray = ["format", "trial", "side"].find((flag) => argv[flag] !== undefined);
  if (stray) throw new InputError(`--${stray} means nothing with --redact, which copies the whole experiment.`);
  if (!to || (existsSync(to) && (!isFolder(to) || readdirSync(to).length > 0)))
    throw new InputError("--redact writes a copy of the experiment, so name a new folder for it with --to.");
  const record = readVerified(findFolder(dir));
  if (isWithin(record.dir, resolve(to)))
    throw new InputError(`--to: ${to} lies inside the experiment. Name a folder outside it.`);
  const { damage } = readSource(record.dir);
  if (damage) throw new SpineError("damaged", damage);
  const cells = cellsIn(record.dir).map(readVerified);
  const { head, ...withheld } = redact(record, to);
  const inCells = cells.map((cell) => redact(cell, join(to, CELLS_FOLDER, basename(cell.dir))));
  if (json) printJson({ dir: resolve(to), head, withheld: { ...withheld, blobs: withheld.blobs.length } });
  else
    print([
      `Written: ${typed(to)}`,
      describeWithheld([withheld, ...inCells]),
      "It still holds the settings, the names of tasks, files, folders and models, and the hash of what is withheld, against which a short answer can be guessed.",
      "Read each spine.jsonl in it before you pass it on.",
      `head ${head}`,
    ]);
}
