import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { removeFolder } from "../../../shell/folder.js";
import { EMPTY, type Store } from "../../../shell/tree.js";
import { readJson } from "../../input/json.js";
import { SuiteStore } from "../store.js";
import { type TaskContent, TaskFile } from "../task.js";
import { writeTaskFolder } from "../write.js";
import { writeJson } from "../write-whole.js";
import { Footprint, Groups } from "./groups.js";

/** Whether a candidate was kept or dropped. `recipe` identifies the commands that it was tried with. */
const MiningOutcome = z.union([z.object({ kept: Footprint }), z.object({ dropped: z.string(), recipe: z.string() })]);
type MiningOutcome = z.infer<typeof MiningOutcome>;

/** A suite that is being mined. It keeps the outcome of every candidate, so that mining again goes on where it stopped. */
export class MinedSuite {
  readonly outcomes = new Map<string, MiningOutcome>();
  readonly #groups = new Groups();
  readonly #workspaces: SuiteStore;
  #size = 0;

  constructor(
    private readonly folder: string,
    private readonly store: Store,
  ) {
    this.#workspaces = new SuiteStore(folder, store);
    const mined = join(folder, ".mined");
    for (const name of existsSync(mined) ? readdirSync(mined).filter((each) => each.endsWith(".json")) : []) {
      const id = name.slice(0, -".json".length);
      const outcome = readJson(join(mined, name), MiningOutcome);
      this.outcomes.set(id, outcome);
      if ("kept" in outcome && existsSync(join(folder, id))) this.#count(id, outcome.kept);
    }
  }

  /** Its tasks, and the groups that they count as. */
  get size(): { tasks: number; groups: number } {
    return { tasks: this.#size, groups: this.#groups.count };
  }

  drop(id: string, reason: string, recipe: string): void {
    this.#record(id, { dropped: reason, recipe });
  }

  /** Writes a task's folder, whole or not at all, and gives its group to the tasks that share its cause. */
  async keep(task: TaskContent, footprint: Footprint): Promise<void> {
    const { id } = task;
    const known = this.outcomes.get(id);
    if (known && "kept" in known) return;
    await this.#write(task);
    for (const member of this.#count(id, footprint)) {
      const file = join(this.folder, member, "task.json");
      const group = this.#groups.nameOf(member);
      const settings = group && existsSync(file) ? readJson(file, TaskFile) : undefined;
      if (settings && settings.group !== group) writeJson(file, { ...settings, group });
    }
    this.#record(id, { kept: footprint });
  }

  #count(id: string, footprint: Footprint): string[] {
    this.#size += 1;
    return this.#groups.add(id, footprint);
  }

  #record(id: string, outcome: MiningOutcome): void {
    mkdirSync(join(this.folder, ".mined"), { recursive: true });
    writeJson(join(this.folder, ".mined", `${id}.json`), outcome);
    this.outcomes.set(id, outcome);
  }

  async #write({ id, prompt, settings, workspace, hidden, solution }: TaskContent): Promise<void> {
    if (existsSync(join(this.folder, id))) return;
    const base = await this.#workspaces.write(workspace);
    const incoming = join(this.folder, `.incoming-${id}`);
    removeFolder(incoming);
    writeTaskFolder(
      incoming,
      { prompt, settings: { ...settings, base }, workspace: EMPTY, hidden, solution },
      this.store,
    );
    renameSync(incoming, join(this.folder, id));
  }
}
