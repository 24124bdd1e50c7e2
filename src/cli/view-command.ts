import { basename, dirname } from "node:path";
import { childFoldersIn } from "../experiment/children.js";
import { experimentsIn, findExperimentFolder, isExperiment } from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { METHODS } from "../methods/registry.js";
import { spineFile } from "../record/record.js";
import { serve } from "../report/page/server.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printJson } from "./terminal.js";
import { ViewFlags } from "./usage/settings.js";

export async function view(argv: Arguments): Promise<void> {
  const { dir, json, port = 0 } = flagsOf(ViewFlags, argv);
  const named = findExperimentFolder(dir);
  const first = isExperiment(named) ? named : (experimentsIn(named).at(-1) ?? named);
  spineFile(first);
  // One experiment that is named in some other folder is not served with its neighbours.
  const folder = first !== named || basename(dirname(first)) === ".ralph" ? dirname(first) : undefined;
  const list = () =>
    (folder ? experimentsIn(folder).reverse() : [first]).flatMap((own) => [
      { dir: own, name: basename(own) },
      ...childFoldersIn(own).map((cell) => ({
        dir: cell,
        name: `${basename(own)} / ${basename(cell)}`,
      })),
    ]);
  const url = await serve({ first, list }, port, METHODS).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new InputError(`--port: ${port} is in use. Name another, or none.`) : error;
  });
  if (json) printJson({ dir: first, url });
  else print([`${typed(first)} is at ${url}`, "Ctrl-C ends the view, and no experiment."]);
}
