import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { readVerified } from "../lab/experiment.js";
import { experimentsIn, findFolder } from "../lab/folder.js";
import { CELLS_FOLDER } from "../record/contract.js";
import { describeWithheld, redact } from "../report/redact.js";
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
  const cells = experimentsIn(join(record.dir, CELLS_FOLDER)).map(readVerified);
  const { head, ...withheld } = redact(record, to);
  for (const cell of cells) redact(cell, join(to, CELLS_FOLDER, basename(cell.dir)));
  if (json) printJson({ dir: resolve(to), head, withheld: { ...withheld, blobs: withheld.blobs.length } });
  else
    print([
      `Written: ${typed(to)}`,
      describeWithheld(withheld),
      "It still holds the settings, and the names of tasks, files, folders and models. Read its spine.jsonl before you pass it on.",
      `head ${head}`,
    ]);
}
