import { realpathSync } from "node:fs";
import { basename } from "node:path";
import type { Store } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { grouped } from "../stats/grouped.js";
import { Slice } from "./slice.js";
import { locateSuite, readTasks, taskFoldersIn } from "./suite.js";
import type { TaskContent } from "./task.js";

/** One suite, or several whose tasks are used as one. */
export class PooledSuites {
  readonly #folders: readonly string[];
  /** For an experiment's folder. */
  readonly name: string;

  /** `names` are paths that start at `from`, or the names of bundled suites. */
  constructor(names: string | readonly string[], from = ".") {
    this.#folders = [names].flat().map((name) => locateSuite(name, from));
    for (const [first, again] of grouped(this.#folders, (folder) => realpathSync(folder)).values())
      if (again) throw new InputError(`${first}: this suite is named twice. Keep one, and use --trials for more runs.`);
    const [first, ...others] = this.#folders.map((folder) => basename(folder));
    if (first === undefined) throw new InputError('"tasks": the list is empty. Name a suite.');
    this.name = others.length > 1 ? `${first}+${others.length}-more` : [first, ...others].join("+");
  }

  /** The tasks, with the folders that they come from, as `freeze` takes them. */
  read(store: Store, slice = new Slice(), mayLackJudge = false) {
    const tasks: TaskContent[] = [];
    const sourceOf = new Map<string, string>();
    for (const { folder, ids } of this.#distinctIds()) {
      const idOf = (own = "") => ids.get(own) ?? own;
      const isWanted = (names: readonly string[], tags?: readonly string[]) =>
        slice.holds([...names, idOf(names[0])], tags);
      for (const id of ids.values()) sourceOf.set(id, folder);
      for (const task of readTasks(folder, store, isWanted, mayLackJudge)) tasks.push({ ...task, id: idOf(task.id) });
    }
    slice.requireSome(tasks.length, this.#folders.join(", "));
    return { source: this.#folders[0] ?? "", sourceOf, tasks };
  }

  /** An id that several suites have becomes SUITE.ID. That is settled before any slice, so a slice renames nothing. */
  #distinctIds(): { folder: string; ids: Map<string, string> }[] {
    const suites = this.#folders.map((folder) => ({
      folder,
      own: taskFoldersIn(folder).map((each) => basename(each)),
    }));
    const holders = grouped(
      suites.flatMap(({ own }) => own),
      (id) => id,
    );
    const taken = new Set(holders.keys());
    const distinct = (suite: string, id: string) => {
      if (holders.get(id)?.length === 1) return id;
      let name = `${suite}.${id}`;
      for (let number = 2; taken.has(name); number++) name = `${suite}-${number}.${id}`;
      taken.add(name);
      return name;
    };
    return suites.map(({ folder, own }) => ({
      folder,
      ids: new Map(own.map((id) => [id, distinct(basename(folder), id)])),
    }));
  }
}
