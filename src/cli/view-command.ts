import { hash } from "node:crypto";
import { readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { childFoldersIn } from "../experiment/children.js";
import {
  experimentsIn,
  findExperimentFolder,
  isExperiment,
  nearestRalphFolder,
  RALPH_FOLDER,
} from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { METHODS } from "../methods/registry.js";
import { spineFile } from "../record/record.js";
import { addressOf } from "../report/page/served.js";
import { serve } from "../report/page/server.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printJson } from "./terminal.js";
import { ViewFlags } from "./usage/settings.js";

export async function view(argv: Arguments): Promise<void> {
  const { dir, json, port } = flagsOf(ViewFlags, argv);
  const named = dir === undefined && !isExperiment(".") ? nearestRalphFolder() : findExperimentFolder(dir);
  if (dir !== undefined && !isFolder(named)) spineFile(named);
  // One experiment that is named in some other folder is not served with its neighbours.
  const isAlone = isExperiment(named) && basename(dirname(named)) !== RALPH_FOLDER;
  const folder = isExperiment(named) ? dirname(named) : named;
  const experiments = () => (isAlone ? [named].filter(isExperiment) : experimentsBelow(folder));
  const list = () =>
    experiments()
      .flatMap((own) => [own, ...childFoldersIn(own)])
      .map((own) => ({ dir: own, name: relative(folder, own) }));

  const isInUse = (error: NodeJS.ErrnoException) => error.code === "EADDRINUSE";
  const origin = await serve(list, port ?? portFor(isAlone ? named : folder), METHODS).catch((error) => {
    if (isInUse(error) && port === undefined) return serve(list, 0, METHODS);
    throw isInUse(error) ? new InputError(`--port: ${port} is in use. Name another, or none.`) : error;
  });
  const [first] = isExperiment(named) ? [named] : experiments();
  const url = origin + (first ? addressOf(first) : "/");
  if (json) printJson({ dir: first ?? null, url });
  else
    print([
      first ? `${typed(first)} is at ${url}` : `${typed(folder)} has no experiment yet. They will appear at ${url}`,
      ...(first && !isAlone ? [`All experiments are at ${origin}/`] : []),
      "Ctrl-C ends the view, and no experiment.",
    ]);
}

/** The same folder gets the same port, so that an open page outlasts a restart. */
const portFor = (folder: string): number => 20_000 + (Number.parseInt(hash("sha256", folder).slice(0, 8), 16) % 10_000);

/** Newest first, and then those in folders of their own, as the demo's are. */
const experimentsBelow = (folder: string): string[] => [
  ...experimentsIn(folder).reverse(),
  ...(isFolder(folder) ? readdirSync(folder) : [])
    .map((name) => join(folder, name))
    .filter((inner) => !isExperiment(inner))
    .sort()
    .flatMap(experimentsIn)
    .reverse(),
];
