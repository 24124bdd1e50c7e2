import { existsSync } from "node:fs";
import * as z from "zod";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { readText } from "../input/text.js";

export const SliceFlags = z.object({
  ids: z.array(z.string().min(1)).default([]).meta({
    group: "Slice",
    description: "only these tasks: ids with commas between them, or a file with one on each line",
  }),
  tag: z.array(z.string().min(1)).default([]).meta({ group: "Slice", description: "only the tasks with this tag" }),
});

/** The tasks that --ids and --tag select: those with one of the ids, if any are given, and with one of the tags. */
export class Slice {
  readonly #ids: Set<string>;
  readonly #tags: Set<string>;
  readonly #seen = { ids: new Set<string>(), tags: new Set<string>() };

  /** Each of `ids` is a list with commas, or a file of them: one on each line, or a JSON list. */
  constructor({ ids, tag } = SliceFlags.parse({})) {
    // Inside a suite, each id is also the name of a folder.
    const isList = (name: string) => existsSync(name) && !isFolder(name);
    const listed = ids.flatMap((each) => (isList(each) ? readText(each) : each).split(/[\n,;]/));
    // The look-behind tries a run of closing marks once, and not from each of them.
    this.#ids = new Set(listed.flatMap((id) => id.replaceAll(/^[\s["]+|(?<![\s\]"])[\s\]"]+$/g, "") || []));
    this.#tags = new Set(tag.map((each) => each.toLowerCase()));
    if (ids.length > 0 && this.#ids.size === 0) throw new InputError(`--ids: ${ids.join(", ")} names no id.`);
  }

  /** `names` are those that a task goes by: its own, and its owner's. */
  holds(names: readonly string[], tags: readonly string[] = []): boolean {
    const named = names.filter((name) => this.#ids.has(name));
    const tagged = tags.map((tag) => tag.toLowerCase()).filter((tag) => this.#tags.has(tag));
    for (const name of named) this.#seen.ids.add(name);
    for (const tag of tagged) this.#seen.tags.add(tag);
    return (this.#ids.size === 0 || named.length > 0) && (this.#tags.size === 0 || tagged.length > 0);
  }

  /** Call it when all the tasks have been offered, with the number that it held. */
  requireSome(held: number, source: string): void {
    this.requireAllSeen(source);
    if (held === 0) throw new InputError(`${source}: no task has both one of the ids and one of the tags.`);
  }

  /** A misspelt id would silently make another slice. */
  requireAllSeen(source: string): void {
    const ids = [...this.#ids].filter((id) => !this.#seen.ids.has(id));
    const tag = [...this.#tags].find((each) => !this.#seen.tags.has(each));
    if (ids[0])
      throw new InputError(
        `--ids: "${ids[0]}"${ids.length > 1 ? `, like ${ids.length - 1} more,` : ""} is no file, and no id in ${source}.`,
      );
    if (tag) throw new InputError(`--tag: nothing in ${source} has the tag "${tag}".`);
  }
}
