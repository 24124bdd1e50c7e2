import { type Guard, guard } from "../../shell/guard.js";
import { EMPTY, type Store } from "../../shell/tree.js";
import { protectionsOf, type Task } from "./task.js";

/** `wrote` are the files that the judge was seen to write. */
export const guardOf = (task: Task, store: Store, wrote: readonly string[] = [], version?: 1): Guard =>
  guard({ ...protectionsOf(task), ...(version && { version }) }, task.workspace, task.hidden, store, wrote);

/** For work that no judge will see. What the public test launches is protected in the judge's place. */
export const blindGuardOf = (task: Task, store: Store): Guard =>
  guard({ ...protectionsOf(task), judge: task.settings.probe ?? "" }, task.workspace, EMPTY, store);
