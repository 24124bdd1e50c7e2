import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isWithin } from "../../shell/toolchains.js";
import { SPINE_FILE } from "../../spine/chain.js";
import { WITHHELD_FILE } from "../../spine/withheld.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { CELLS_FOLDER } from "../record/contract.js";

/** Refuses a `--to` that can't be written, or that would write over the experiment which is being read. */
export function requireOutput(to: string, dir: string): void {
  if (isFolder(to) || !isFolder(dirname(to)))
    throw new InputError(`--to: expected a file in a folder that is there, but got ${to}.`);
  if (["blobs", SPINE_FILE, WITHHELD_FILE, CELLS_FOLDER].some((own) => leadsInto(join(dir, own), to)))
    throw new InputError(`--to: ${to} is part of the experiment. Name another file.`);
}

/** Whether `path` is `place` or lies in it, through any links. Neither need exist. */
export const leadsInto = (place: string, path: string): boolean => isWithin(real(place), real(path));

const real = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(real(dirname(resolve(path))), basename(path));
