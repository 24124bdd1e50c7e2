import { dirname, resolve } from "node:path";
import { isWithin } from "../../shell/toolchains.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";

/** Refuses a `--to` that can't be written, or that would write over the experiment which is being read. */
export function requireOutput(to: string, dir: string): void {
  if (isFolder(to) || !isFolder(dirname(to)))
    throw new InputError(`--to: expected a file in a folder that is there, but got ${to}.`);
  if (["blobs", "spine.jsonl", "withheld.json", "cells"].some((own) => isWithin(`${dir}/${own}`, resolve(to))))
    throw new InputError(`--to: ${to} is part of the experiment. Name another file.`);
}
