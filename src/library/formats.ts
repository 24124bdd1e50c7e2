import type * as z from "zod";
import { isTreePath, type Store } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { treeOf } from "../tasks/formats/format.js";
import { Slice } from "../tasks/slice.js";
import type { TaskFile } from "../tasks/task.js";

type Files = Readonly<Record<string, string | Buffer>>;

/** One task of a benchmark. The files are by path, as in a task's folder. */
export interface TaskDraft {
  readonly id: string;
  readonly prompt: string;
  /** Its task.json. */
  readonly settings: Omit<z.output<typeof TaskFile>, "split" | "tags" | "source" | "base">;
  /** In the benchmark's own word: train, dev, validation or test. */
  readonly split?: string;
  readonly tags?: readonly string[];
  readonly workspace?: Files;
  readonly hidden?: Files;
  readonly solution?: Files;
}

/** Reads one benchmark's files. */
export interface Format {
  readonly name: string;
  read(source: string): AsyncIterable<TaskDraft> | Iterable<TaskDraft>;
}

/** Does what `ralph tasks import` does, and gives the number of tasks. The suite appears whole, or not at all. */
export async function importTasks(format: Format, source: string, to: string): Promise<number> {
  const { importSuite } = await import("../tasks/import.js");
  async function* read() {
    for await (const { id, prompt, settings, split, tags, workspace, hidden, solution } of format.read(source)) {
      const where = `${source}, the task "${id}"`;
      const make = (store: Store) => {
        const tree = (files: Files = {}) => {
          const stray = Object.keys(files).find((path) => !isTreePath(path));
          if (stray !== undefined) throw new InputError(`${where}: ${stray} is not a path inside its folder.`);
          return treeOf(store, files);
        };
        return { prompt, settings, workspace: tree(workspace), hidden: tree(hidden), solution: tree(solution) };
      };
      yield { where, id, split, tags, prefix: format.name, make };
    }
  }
  const slice = new Slice();
  const interrupt = new AbortController().signal;
  const own = { flags: [], read };
  return (await importSuite({ format: format.name, own, source, to, flags: {}, slice, interrupt })).imported;
}
