import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readChain, SPINE_FILE } from "../../spine/chain.js";
import { isLockFile } from "../../spine/lock.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { CELLS_FOLDER } from "../record/contract.js";

export const RALPH_FOLDER = ".ralph";
export const IGNORE_ALL = "*\n";
const OWN_FILES = [".gitignore", "blobs", CELLS_FOLDER, SPINE_FILE];

/** Makes a new experiment's folder. `removeIfEmpty` takes it away again, with the folders that were made above it. */
export function makeFolder(out: string | undefined, name: string): { dir: string; removeIfEmpty(): void } {
  const dir = resolve(out ?? unusedName(name));
  if (existsSync(dir)) refuseIfUsed(dir);
  const firstMade = make(dir);
  const removeIfEmpty = () => {
    for (
      let made = dir;
      firstMade && made.startsWith(firstMade) && readdirSync(made).length === 0;
      made = dirname(made)
    )
      rmdirSync(made);
  };
  return { dir, removeIfEmpty };
}

/** Call it only while holding the folder's lock, and only if nothing has been spent. */
export function removeOwnFiles(dir: string): void {
  for (const file of OWN_FILES) rmSync(join(dir, file), { recursive: true, force: true });
}

/**
 * Removes the children left by a command that was killed while drafting them, which has spent nothing. Call it only
 * while holding the folder's lock.
 */
export const removeChildren = (dir: string): void => rmSync(join(dir, CELLS_FOLDER), { recursive: true, force: true });

export const alreadyUsed = (dir: string): InputError =>
  new InputError(
    `--out: ${dir} already holds an experiment. Go on with it by "spine replay ${dir} --resume", or name a new folder.`,
  );

/** Gives the topmost folder that it had to make, if any. */
function make(dir: string): string | undefined {
  try {
    const firstMade = mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, ".gitignore"), IGNORE_ALL);
    return firstMade;
  } catch (error) {
    const why = MKDIR_ERRORS[(error as NodeJS.ErrnoException).code ?? ""];
    if (!why) throw error;
    throw new InputError(`${dir}: the experiment's folder cannot be made there, as ${why}. Name another with --out.`);
  }
}

const MKDIR_ERRORS: Readonly<Record<string, string>> = {
  ENOTDIR: "a part of that path is not a folder",
  EEXIST: "a part of that path is not a folder",
  ENOENT: "a part of that path leads nowhere",
  ELOOP: "its links go round in a circle",
  ENAMETOOLONG: "its name is too long",
  EACCES: "you may not write there",
  EPERM: "you may not write there",
  EROFS: "that disk is read-only",
};

/** The given folder, that of a given spine file, or else the newest experiment here. */
export function findExperimentFolder(
  given: string | undefined,
  wanted?: { label: string; test(dir: string): boolean },
): string {
  if (given !== undefined) return resolve(given.endsWith(SPINE_FILE) && !isFolder(given) ? dirname(given) : given);
  if (existsSync(SPINE_FILE)) return resolve(".");
  const newest = experimentsIn(nearestRalphFolder()).findLast((dir) => wanted?.test(dir) ?? true);
  if (!newest)
    throw new InputError(
      `There is no ${wanted ? `${wanted.label} ` : ""}experiment in ${resolve(RALPH_FOLDER)}. Name its folder.`,
    );
  return newest;
}

/** The .ralph of this folder, or else of the nearest one above it in the same repository. */
export function nearestRalphFolder(): string {
  let here = resolve(".");
  while (!isFolder(join(here, RALPH_FOLDER)) && !existsSync(join(here, ".git")) && here !== dirname(here))
    here = dirname(here);
  return join(here, RALPH_FOLDER);
}

export const isExperiment = (dir: string): boolean => existsSync(join(dir, SPINE_FILE));

/**
 * The method's name from a spine's first line, without verifying it. This avoids reading a long spine that is of no
 * interest.
 */
export function methodNameIn(dir: string): string | undefined {
  const descriptor = openSync(join(dir, SPINE_FILE), "r");
  const start = Buffer.alloc(512);
  readSync(descriptor, start);
  closeSync(descriptor);
  return /"contract":\{"method":"([\w-]+)"/.exec(start.toString())?.[1];
}

/** The experiments in a folder, oldest first. */
export function experimentsIn(folder: string): string[] {
  return (isFolder(folder) ? readdirSync(folder) : [])
    .map((name) => resolve(folder, name))
    .filter(isExperiment)
    .map((dir) => {
      const { birthtimeMs, mtimeMs } = statSync(join(dir, SPINE_FILE));
      return { dir, began: birthtimeMs || mtimeMs };
    })
    .sort((a, b) => a.began - b.began)
    .map(({ dir }) => dir);
}

function unusedName(name: string): string {
  const time = new Date().toISOString().replaceAll(/[-:Z]/g, "").replaceAll(/[T.]/g, "-");
  return join(RALPH_FOLDER, `${name.replaceAll(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 60)}-${time}`);
}

/** A folder may be empty, or hold what a command left that was killed before its first event. */
function refuseIfUsed(dir: string): void {
  if (!isFolder(dir)) throw new InputError(`--out: ${dir} is a file. Name a new folder.`);
  const spine = existsSync(join(dir, SPINE_FILE)) ? readChain(join(dir, SPINE_FILE), () => {}) : undefined;
  if (spine && (spine.events > 0 || spine.damage)) throw alreadyUsed(dir);
  const names = readdirSync(dir).filter((name) => !isLockFile(name));
  const isOurs = names.includes(".gitignore") && IGNORE_ALL.startsWith(readFileSync(join(dir, ".gitignore"), "utf8"));
  if (names.length > 0 && !(isOurs && names.every((name) => OWN_FILES.includes(name)))) {
    throw new InputError(`--out: ${dir} is not empty. Name a new folder.`);
  }
}
