import { textOf } from "../../../shell/tree.js";
import type { DocRef } from "../../../spine/blobs.js";
import { guestText, PROGRAM_FILE } from "../../harness/guests.js";
import type { Harness } from "../../harness/harness.js";
import type { BlindLab, BlindTask, Unjudged } from "../../lab/blind.js";
import { problemWith } from "../../lab/fitting.js";
import type { ContractOf } from "../../record/contract.js";
import { type Spend, sum } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import { Secrets } from "../../tasks/leaks.js";
import { choiceIn, forProposer, forSelector } from "./roles.js";

/** One batch, from the incumbent to the commit. All that it has is a Lab with no judge, and tasks with no gold. */

/** A program with its work on each of the batch's tasks. */
export interface Entrant {
  readonly harness: Harness;
  readonly ref: DocRef;
  readonly source: string;
  readonly results: readonly Unjudged[];
}

interface Batch extends Pick<ContractOf<"label-free">, "branches" | "rounds" | "maxProgram" | "seed"> {
  readonly number: number;
  readonly tasks: readonly BlindTask[];
}

export async function enter(lab: BlindLab, harness: Harness, tasks: readonly BlindTask[]): Promise<Entrant> {
  const results = await lab.wave(tasks, (task) => lab.at(task.id).solve(harness, task));
  return { harness, results, ref: lab.refOf(harness), source: guestText(harness.files, PROGRAM_FILE, lab.store) };
}

/** What these cost together, with a reply that they shared counted once. */
export const costOf = (entrants: readonly Entrant[]): Spend =>
  sum([
    ...new Map(
      entrants
        .flatMap(({ results }) => results.flatMap(({ trace }) => trace?.samples ?? []))
        .map(({ place, spend }) => [place, spend]),
    ).values(),
  ]);

export async function evolveOn(lab: BlindLab, batch: Batch, incumbent: Harness) {
  const { number, tasks } = batch;
  const incoming = await enter(lab.at("incoming"), incumbent, tasks);
  const [entrants, spends]: [Entrant[], Spend[]] = [[incoming], []];
  let heads = Array.from({ length: batch.branches }, () => incoming);

  for (let round = 0; round < batch.rounds; round++) {
    const before = heads;
    const places = before.map((parent, branch) => ({ parent, branch, here: lab.at("round", round, branch) }));
    const proposals = await lab.wave(places, ({ branch, here }) =>
      here.at("proposer").employ("proposer", ...forProposer(tasks, before, branch, lab.store)),
    );
    spends.push(...proposals.map(({ spend }) => spend));

    const known = entrants.map(({ source }) => source);
    const children: { harness?: Harness; problem: string }[] = [];
    for (const { parent, branch } of places) {
      const source = textOf(proposals[branch]?.changes.get(PROGRAM_FILE), lab.store);
      const problem =
        source === undefined ? `it left no new ${PROGRAM_FILE}` : await problemOf(source, parent, known, batch, lab);
      if (source !== undefined && !problem) known.push(source);
      children.push(
        problem
          ? { problem }
          : {
              problem: "",
              harness: {
                ...parent.harness,
                files: new Map(parent.harness.files).set(PROGRAM_FILE, { file: lab.store.put(source ?? "") }),
              },
            },
      );
    }
    heads = await lab.wave(places, async ({ parent, branch, here }) => {
      const { harness, problem = "" } = children[branch] ?? {};
      await here.decide({
        kind: "child",
        batch: number,
        round,
        branch,
        parent: parent.ref,
        harness: harness ? lab.refOf(harness) : null,
        problem,
      });
      return harness ? enter(here.at("child"), harness, tasks) : parent;
    });
    entrants.push(...heads.filter((head) => !entrants.includes(head)));
  }

  const shown = new Draws(batch.seed, "candidates", number).shuffled(entrants);
  const selection =
    entrants.length > 1
      ? await lab.at("selector").employ("selector", ...forSelector(tasks, shown, lab.store))
      : undefined;
  const choice = selection
    ? choiceIn(selection, shown, lab.store)
    : { problem: "no child came through, so there was nothing to choose" };
  const { committed = incoming, evidence = "", problem = null } = choice;
  const spend = sum([costOf(entrants), ...spends, ...(selection ? [selection.spend] : [])]);
  await lab.decide({
    kind: "commit",
    batch: number,
    incoming: incoming.ref,
    committed: committed.ref,
    candidates: shown.map(({ ref }) => ref),
    evidence,
    problem,
    spend,
    failure: committed.results.find(({ ending }) => ending === "guest-failed")?.said ?? null,
  });
  return { incoming, committed, entrants, spend };
}

export type Evolved = Awaited<ReturnType<typeof evolveOn>>;

async function problemOf(
  source: string,
  parent: Entrant,
  known: readonly string[],
  { tasks, maxProgram }: Batch,
  { store }: BlindLab,
): Promise<string | undefined> {
  const gist = (text: string) => text.replaceAll(/\s+/g, " ").trim();
  if (source.length > Math.max(maxProgram, parent.source.length)) return `it is over ${maxProgram} characters`;
  if (known.some((other) => gist(other) === gist(source))) return "it is a program that has been tried";
  const { problem } = (await problemWith(PROGRAM_FILE, source)) ?? {};
  if (problem) return `it does not load: ${problem}`;
  // What only one prompt says is that task's own, and a program that holds it is made for that task.
  const own = tasks.map((task) => ({
    ...task,
    prompt: tasks.flatMap((other) => (other === task ? [] : other.prompt)).join("\n"),
    hidden: new Map([["", { file: store.put(task.prompt) }]]),
  }));
  return new Secrets(own, store).leakIn(source, parent.source) && "it names a task, or copies its prompt";
}
