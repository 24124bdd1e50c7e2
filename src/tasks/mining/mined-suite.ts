import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { removeFolder } from "../../../shell/folder.js";
import { EMPTY, type Store } from "../../../shell/tree.js";
import { readJson } from "../../input/json.js";
import { SuiteStore } from "../store.js";
import { type TaskContent, TaskFile } from "../task.js";
import { writeTaskFolder } from "../write.js";
import { Footprint, groupsOf } from "./groups.js";

/** Whether a candidate was kept or dropped. `recipe` identifies the commands that it was tried with. */
const MiningOutcome = z.union([z.object({ kept: Footprint }), z.object({ dropped: z.string(), recipe: z.string() })]);
type MiningOutcome = z.infer<typeof MiningOutcome>;

/** The outcome of every candidate that was tried for this suite, so that mining again continues where it stopped. */
export function readMiningOutcomes(suite: string): Map<string, MiningOutcome> {
  const folder = join(suite, ".mined");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return new Map(names.map((name) => [name.slice(0, -".json".length), readJson(join(folder, name), MiningOutcome)]));
}

export function recordMiningOutcome(suite: string, id: string, outcome: MiningOutcome): void {
  mkdirSync(join(suite, ".mined"), { recursive: true });
  writeWhole(join(suite, ".mined", `${id}.json`), outcome);
  if (!("kept" in outcome)) return;
  const footprints = [...readMiningOutcomes(suite)].flatMap(([each, known]) =>
    "kept" in known ? [[each, known.kept] as const] : [],
  );
  for (const [member, group] of groupsOf(new Map(footprints))) {
    const file = join(suite, member, "task.json");
    const settings = existsSync(file) ? readJson(file, TaskFile) : undefined;
    if (settings && settings.group !== group) writeWhole(file, { ...settings, group });
  }
}

/** Writes a task's folder, whole or not at all. Its workspace goes into the suite's store. */
export async function writeTask(
  suite: string,
  { id, prompt, settings, workspace, hidden, solution }: TaskContent,
  store: Store,
): Promise<void> {
  if (existsSync(join(suite, id))) return;
  const base = await new SuiteStore(suite, store).write(workspace);
  const incoming = join(suite, `.incoming-${id}`);
  removeFolder(incoming);
  writeTaskFolder(incoming, { prompt, settings: { ...settings, base }, workspace: EMPTY, hidden, solution }, store);
  renameSync(incoming, join(suite, id));
}

function writeWhole(file: string, value: unknown): void {
  writeFileSync(`${file}.incoming`, `${JSON.stringify(value, null, 2)}\n`);
  renameSync(`${file}.incoming`, file);
}
