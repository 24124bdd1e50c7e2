import { Blobs } from "../../spine/blobs.js";
import { packFiles } from "../../spine/pack-files.js";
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
  const blobs = new Blobs(dir, "read");
  const [blob, other] = new Set(blobs.hashes().filter((each) => each.startsWith(hash)));
  if (other) throw new InputError(`Several blobs of ${typed(dir)} begin with ${hash}. Give more of the hash.`);
  if (!blob) throw new InputError(`${typed(dir)} has no blob that begins with ${hash}.`);
  printBytes(blobs.get({ blob }));
}

export async function pack(argv: Arguments): Promise<void> {
  const { dir: given, json } = flagsOf(PackFlags, argv);
  const dir = findExperimentFolder(given);
  spineFile(dir);
  let packed = 0;
  for (const each of [dir, ...childFoldersIn(dir)]) packed += await packFiles(each);
  if (json) printJson({ dir, packed });
  else print([packed > 0 ? `Packed ${count(packed, "blob")} of ${typed(dir)}.` : `${typed(dir)} is packed already.`]);
}
