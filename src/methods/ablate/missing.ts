import { overlay, type Tree } from "../../../shell/tree.js";
import type { Blobs } from "../../../spine/blobs.js";
import { cliFileAt } from "../../harness/cli-files.js";
import { loadHarness } from "../../harness/harness.js";
import { CLI_LAYOUTS, usualPlaceOf } from "../../harness/layouts.js";
import { textOfPart } from "../../harness/mentions.js";
import { type Reference, referencesIn } from "../../harness/references.js";
import { grouped } from "../../stats/grouped.js";
import { presenceIn } from "../../tasks/presence.js";
import { loadTask } from "../../tasks/task.js";
import type { AblateContract } from "./contract.js";

export interface Missing extends Pick<Reference, "kind" | "name"> {
  /** The parts that name it. */
  readonly parts: readonly string[];
}

/** The paths and commands in a harness's parts that none of the tasks has. */
export function missingReferences({ harness: stored, parts, tasks }: AblateContract, blobs: Blobs): Missing[] {
  const harness = loadHarness(stored, blobs);
  const named = parts.flatMap((part) =>
    referencesIn(textOfPart(part, harness, blobs), part.kind === "skill").map((reference) => ({
      reference,
      part: part.name,
    })),
  );
  let missing = [...grouped(named, ({ reference: { kind, name } }) => `${kind} ${name}`).values()];
  const placed = inEveryLayout(harness.files);
  let hasWorkspace = false;
  for (const { task: ref } of tasks) {
    if (missing.length === 0) break;
    const task = loadTask(ref, blobs);
    // In an environment the agent sees neither the workspace nor this machine's programs.
    if (task.settings.environment) continue;
    hasWorkspace = true;
    const has = presenceIn({ ...task, workspace: overlay(task.workspace, placed) }, blobs);
    missing = missing.filter(([{ reference }]) => !has(reference));
  }
  return (hasWorkspace ? missing : []).map((own) => ({
    kind: own[0].reference.kind,
    name: own[0].reference.name,
    parts: [...new Set(own.map(({ part }) => part))],
  }));
}

/** The harness's own files, at each path by which its text may know them. */
const inEveryLayout = (files: Tree): Tree =>
  new Map(
    [...files].flatMap(([name, entry]) =>
      Object.values(CLI_LAYOUTS).map(
        (layout) => [usualPlaceOf(name, layout) ?? cliFileAt(name)?.path ?? name, entry] as const,
      ),
    ),
  );
