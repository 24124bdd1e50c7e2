import { basename, dirname } from "node:path";
import * as z from "zod";
import { experimentsIn, findFolder, isExperiment } from "../experiment/folder.js";
import { InputError } from "../input/error.js";
import { spineFile } from "../record/record.js";
import { serve } from "../report/page/server.js";
import { cellsIn } from "../report/source.js";
import { typed } from "../report/text.js";
import { type Arguments, flagsOf, Reader } from "./arguments.js";
import { print, printJson } from "./terminal.js";

export async function view(argv: Arguments): Promise<void> {
  const { dir, json, port } = flagsOf(Reader.extend({ port: z.int().min(0).max(65_535).default(0) }), argv);
  const named = findFolder(dir);
  const first = isExperiment(named) ? named : (experimentsIn(named).at(-1) ?? named);
  spineFile(first);
  // One experiment that is named in some other folder is not served with its neighbours.
  const folder = first !== named || basename(dirname(first)) === ".ralph" ? dirname(first) : undefined;
  const list = () =>
    (folder ? experimentsIn(folder).reverse() : [first]).flatMap((own) => [
      { dir: own, name: basename(own) },
      ...cellsIn(own).map((cell) => ({
        dir: cell,
        name: `${basename(own)} / ${basename(cell)}`,
      })),
    ]);
  const url = await serve({ first, list }, port).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EADDRINUSE" ? new InputError(`--port: ${port} is in use. Name another, or none.`) : error;
  });
  if (json) printJson({ dir: first, url });
  else print([`${typed(first)} is at ${url}`, "Ctrl-C ends the view, and no experiment."]);
}
