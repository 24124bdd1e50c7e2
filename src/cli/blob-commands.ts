import { Blobs, isHash } from "../../spine/blobs.js";
import { packFiles } from "../../spine/pack-files.js";
import { withheldIn } from "../../spine/withheld.js";
import { childFoldersIn } from "../experiment/children.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { spineFile } from "../record/record.js";
import { count, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printBytes, printJson } from "./terminal.js";
import { BlobFlags, PackFlags } from "./usage/settings.js";

export function printBlob(argv: Arguments): void {
  const { hash, dir: given } = flagsOf(BlobFlags, argv);
  const dir = findExperimentFolder(given);
  spineFile(dir);
  const found = new Map<string, Blobs>();
  for (const each of [dir, ...childFoldersIn(dir)]) {
    const blobs = new Blobs(each, "read");
    for (const blob of [...(withheldIn(each)?.blobs ?? []), ...blobs.hashes()])
      if (blob.startsWith(hash) && isHash(blob)) found.set(blob, blobs);
  }
  const [first, other] = found;
  if (other) throw new InputError(`Several blobs of ${typed(dir)} begin with ${hash}. Give more of the hash.`);
  if (!first) throw new InputError(`${typed(dir)} has no blob that begins with ${hash}.`);
  const [blob, blobs] = first;
  printBytes(blobs.get({ blob }));
}

export async function pack(argv: Arguments): Promise<void> {
  const { dir: given, json } = flagsOf(PackFlags, argv);
  const dir = findExperimentFolder(given);
  spineFile(dir);
  let packed = 0;
  for (const each of [dir, ...childFoldersIn(dir)]) packed += await packFiles(each).catch(explainFullDisk);
  if (json) printJson({ dir, packed });
  else print([packed > 0 ? `Packed ${count(packed, "blob")} of ${typed(dir)}.` : `${typed(dir)} is packed already.`]);
}

function explainFullDisk(error: NodeJS.ErrnoException): never {
  if (error.code !== "ENOSPC" && error.code !== "EDQUOT") throw error;
  throw new InputError("The disk is full, and packing needs room for a second copy of the blobs. None was lost.");
}
