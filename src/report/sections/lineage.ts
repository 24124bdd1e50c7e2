import { isDeepStrictEqual } from "node:util";
import type { Entry, Store } from "../../../shell/tree.js";
import type { Blobs, DocRef } from "../../../spine/blobs.js";
import { asFolder } from "../../harness/edits.js";
import { loadHarness } from "../../harness/harness.js";
import { decisionsOf } from "../../record/events.js";
import type { ExperimentRecord } from "../../record/record.js";
import { grouped } from "../../stats/grouped.js";
import { diffOf } from "../../tasks/diff.js";
import type { Node, Section } from "../document.js";
import { readOr } from "../source.js";
import { clipped } from "../text.js";

/** A harness, and the one that it was made from. */
interface Birth {
  readonly title: string;
  readonly parent: DocRef | null;
  readonly harness: DocRef;
}

const MAX_NODES = 500;

export function lineageSections(record: ExperimentRecord): Section[] {
  const placed = descentOf(record);
  if (placed.length < 2) return [];
  const nodes: Node[] = placed.slice(0, MAX_NODES).map(({ depth, title, parent, harness }) => ({
    depth,
    title: `${title} [${harness.doc.slice(0, 12)}]`,
    diff: readOr(() => harnessDiff(parent, harness, record.blobs), String),
  }));
  const note = `In the HTML report, each harness opens to its diff from its parent, or to all of it where it has none.${placed.length > MAX_NODES ? ` These are the first ${MAX_NODES} of ${placed.length}.` : ""}`;
  return [{ title: "Lineage", note, blocks: [{ kind: "tree", nodes }] }];
}

function descentOf({ contract, events }: ExperimentRecord): (Birth & { depth: number })[] {
  const seed = { title: "the seed", parent: null, harness: contract.harness };
  if (contract.method === "cohort")
    return [...grouped(decisionsOf(events, "turn"), ({ arm, lineage }) => `${arm}/${lineage}`)].flatMap(
      ([name, turns]) => {
        // A generation that ran its forerunner's harness unchanged adds nothing.
        const births = turns.flatMap(({ generation, origin, outcome, parent, harness, executed, heir }, index) => {
          const before = turns[index - 1]?.harness ?? null;
          if (!harness || (harness.doc === before?.doc && heir?.doc === turns[index - 1]?.heir?.doc)) return [];
          const title = `${name}, generation ${generation}: ${origin}, ${outcome}`;
          return [
            { title, parent, harness },
            ...(executed && executed.doc !== harness.doc
              ? [{ title: "as executed", parent: harness, harness: executed }]
              : []),
          ];
        });
        return treeOf(births);
      },
    );
  if (contract.method === "compare")
    return treeOf([
      { ...seed, title: `A (${contract.origins.a.label})` },
      { title: `B (${contract.origins.b.label})`, parent: contract.harness, harness: contract.challenger },
    ]);
  const commits = new Set(decisionsOf(events, "commit").map(({ committed }) => committed.doc));
  const proposed = decisionsOf(events, "proposal").flatMap(({ round, fate, cause, parent, harness }) =>
    harness ? { title: `round ${round}, ${fate}: ${clipped(cause, 100)}`, parent, harness } : [],
  );
  const pruned = decisionsOf(events, "pruning").filter(({ dropped }) => dropped);
  const champion = decisionsOf(events, "proposal").findLast(({ fate }) => fate === "adopted")?.harness ?? seed.harness;
  const children = decisionsOf(events, "child").flatMap(({ batch, round, branch, parent, harness }) =>
    harness
      ? {
          title: `batch ${batch}, round ${round}, branch ${branch}${commits.has(harness.doc) ? ", committed" : ""}`,
          parent,
          harness,
        }
      : [],
  );
  return treeOf([
    seed,
    ...proposed,
    ...pruned.map(({ layer, harness }, index) => ({
      title: `without ${layer}`,
      parent: pruned[index - 1]?.harness ?? champion,
      harness,
    })),
    ...children,
  ]);
}

/** Depth first. A birth with no parent is a root, and each other hangs beneath the first that made its parent. */
function treeOf(births: readonly Birth[]): (Birth & { depth: number })[] {
  const makers = new Map<string, Birth>();
  const below = grouped(births, (birth) => {
    const above = birth.parent ? makers.get(birth.parent.doc) : undefined;
    makers.set(birth.harness.doc, makers.get(birth.harness.doc) ?? birth);
    return above;
  });
  const placed: (Birth & { depth: number })[] = [];
  const walk = (above: Birth | undefined, depth: number) => {
    for (const birth of below.get(above) ?? []) {
      placed.push({ ...birth, depth });
      walk(birth, depth + 1);
    }
  };
  walk(undefined, 0);
  return placed;
}

export function harnessDiff(parent: DocRef | null, harness: DocRef, blobs: Blobs): string {
  // A folder's harness.json and rules.json are made here, and a report writes no blob.
  const made = new Map<string, Buffer>();
  const store: Store = {
    put(content) {
      const ref = blobs.put(content);
      made.set(ref.blob, Buffer.from(content));
      return ref;
    },
    get: (ref) => made.get(ref.blob) ?? blobs.get(ref),
  };
  const folderOf = (ref: DocRef | null) => (ref ? asFolder(loadHarness(ref, blobs), store) : new Map<string, Entry>());
  const from = folderOf(parent);
  const to = folderOf(harness);
  const changed = [...new Set([...from.keys(), ...to.keys()])].filter(
    (path) => !isDeepStrictEqual(from.get(path), to.get(path)),
  );
  return diffOf(from, new Map(changed.map((path) => [path, to.get(path) ?? null])), store) || "(no change)";
}
