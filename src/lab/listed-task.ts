import type { Split } from "../record/design.js";
import type { Task } from "../tasks/task.js";

/** A task as a contract lists it for a user's method. As JSON it is its id, prompt, tags and group. */
export class ListedTask {
  readonly id: string;
  readonly prompt: string;
  readonly tags: readonly string[];
  /** Tasks of one group are one unit of evidence. */
  readonly group: string | undefined;
  readonly #content: Task;
  readonly #split: Split | undefined;

  constructor(content: Task, split = content.settings.split) {
    this.id = content.id;
    this.prompt = content.prompt;
    this.tags = content.settings.tags ?? [];
    this.group = content.settings.group;
    this.#content = content;
    this.#split = split;
    Object.freeze(this);
  }

  /** The split that it was randomly assigned to, or else the one that its task.json names. */
  get split(): Split | undefined {
    return this.#split;
  }

  /** The full task: its settings, its workspace and its hidden files. */
  get content(): Task {
    return this.#content;
  }
}
