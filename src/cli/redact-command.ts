import { join, resolve } from "node:path";
import { SpineError } from "../../spine/error.js";
import { withheldIn } from "../../spine/withheld.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { isNewFolder } from "../input/files.js";
import { METHODS } from "../methods/registry.js";
import { CELLS_FOLDER, childrenOf } from "../record/contract.js";
import { spineFile } from "../record/record.js";
import { describeWithheld, redact } from "../report/redact.js";
import { readSource } from "../report/source.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf, refuseFlags } from "../settings/arguments.js";
import { leadsInto } from "./output.js";
import { print, printJson } from "./terminal.js";
import { ExportFlags } from "./usage/settings.js";

export async function exportRedacted(argv: Arguments): Promise<void> {
  const { dir: given, to, json } = flagsOf(ExportFlags.pick({ dir: true, to: true, json: true }), argv);
  refuseFlags(argv, ["format", "trial", "side"], "--redact, which copies the whole experiment");
  if (!to || !isNewFolder(to))
    throw new InputError("--redact writes a copy of the experiment, so name a new folder for it with --to.");
  const dir = findExperimentFolder(given);
  if (leadsInto(dir, to)) throw new InputError(`--to: ${to} lies inside the experiment. Name a folder outside it.`);
  const { record, damage } = readSource(dir, METHODS);
  if (damage) throw new SpineError("damaged", `${spineFile(dir)}, ${damage}`);
  const cells = childrenOf(record.contract).map(({ name }) => join(CELLS_FOLDER, name));
  const copy = [dir, ...cells.map((cell) => join(dir, cell))].find(withheldIn);
  if (copy) throw new InputError(`${copy} is a redacted copy already.`);

  const { head, ...withheld } = await redact(dir, to, METHODS);
  const inCells = await Promise.all(cells.map((cell) => redact(join(dir, cell), join(to, cell), METHODS)));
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
