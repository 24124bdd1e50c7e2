import { type Changes, type Store, textOf } from "../../../shell/tree.js";
import type { DocRef } from "../../../spine/blobs.js";
import { problemWith } from "../../agents/guest-check.js";
import { guestText, PROGRAM_FILE } from "../../harness/guests.js";
import type { Harness } from "../../harness/harness.js";
import type { BlindLab, Unjudged } from "../../lab/lab.js";
import { type Spend, sum } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import type { BlindTask } from "../../tasks/blind-task.js";
import { LeakDetector } from "../../tasks/leaks.js";
import type { LabelFreeContract } from "./contract.js";
import { CHOICE_PROBLEMS, ChoiceRead, ProgramChecked, type ProgramProblem, type ReadChoice } from "./decisions.js";
import { choiceIn, proposerTask, selectorRoleTask } from "./prompts.js";

/**
 * Evolves the program on one batch, and commits the best. It gets a Lab with no judge, and tasks with no hidden files
 * or solution.
 */

/** A program with its work on each of the batch's tasks. */
interface TriedProgram {
  readonly harness: Harness;
  readonly ref: DocRef;
  readonly source: string;
  readonly results: readonly Unjudged[];
}

interface Batch extends Pick<LabelFreeContract, "branches" | "rounds" | "maxProgram" | "seed"> {
  readonly number: number;
  readonly tasks: readonly BlindTask[];
}

export async function tryProgram(lab: BlindLab, harness: Harness, tasks: readonly BlindTask[]): Promise<TriedProgram> {
  const results = await lab.wave(tasks, (task) => lab.at(task.id).solve(harness, task));
  return { harness, results, ref: lab.refOf(harness), source: guestText(harness.files, PROGRAM_FILE, lab.store) };
}

/** What these cost together, with a reply that they shared counted once. */
export const costOf = (programs: readonly TriedProgram[]): Spend =>
  sum([
    ...new Map(
      programs
        .flatMap(({ results }) => results.flatMap(({ trace }) => trace?.samples ?? []))
        .map(({ place, spend }) => [place, spend]),
    ).values(),
  ]);

export const withProgram = (harness: Harness, source: string, store: Store): Harness => ({
  ...harness,
  files: new Map(harness.files).set(PROGRAM_FILE, { file: store.put(source) }),
});

export async function evolveOn(lab: BlindLab, batch: Batch, incumbent: Harness) {
  const { number, tasks } = batch;
  const guards = { maxProgram: batch.maxProgram, leaks: leakDetectorFor(tasks, lab.store) };
  const incoming = await tryProgram(lab.at("incoming"), incumbent, tasks);
  const programs: TriedProgram[] = [incoming];
  const spends: Spend[] = [];
  let heads = Array.from({ length: batch.branches }, () => incoming);

  for (let round = 0; round < batch.rounds; round++) {
    const before = heads;
    const places = before.map((parent, branch) => ({ parent, branch, here: lab.at("round", round, branch) }));
    const proposerResults = await lab.wave(places, ({ branch, here }) =>
      here
        .at("proposer")
        .employ("proposer", ...proposerTask(tasks, before, branch, lab.store), (changes) =>
          whyNotLoading(changes, lab.store),
        ),
    );
    spends.push(...proposerResults.map(({ spend }) => spend));

    // One branch after another, so that of two equal programs it is always the later that has been tried.
    const known = programs.map(({ source }) => source);
    const children = [];
    for (const { parent, branch, here } of places) {
      const source = textOf(proposerResults[branch]?.changes.get(PROGRAM_FILE), lab.store);
      const { problem } = await here.step(ProgramChecked, async () => ({
        problem: await problemOf(source, parent, known, guards),
      }));
      const isSound = source !== undefined && !problem;
      if (isSound) known.push(source);

      const harness = isSound && withProgram(parent.harness, source, lab.store);
      await here.record({
        kind: "child",
        batch: number,
        round,
        branch,
        parent: parent.ref,
        harness: harness ? lab.refOf(harness) : null,
        problem,
      });
      children.push({ parent, here, harness });
    }
    heads = await lab.wave(children, async ({ parent, here, harness }) =>
      harness ? tryProgram(here.at("child"), harness, tasks) : parent,
    );
    programs.push(...heads.filter((head) => !programs.includes(head)));
  }

  const shown = new Draws(batch.seed, "candidates", number).shuffled(programs);
  const selection =
    programs.length > 1
      ? await lab.at("selector").employ("selector", ...selectorRoleTask(tasks, shown, lab.store), async (changes) => {
          const { problem } = choiceIn({ changes, said: "" }, shown, lab.store);
          return problem ? CHOICE_PROBLEMS.describe(problem) : undefined;
        })
      : undefined;
  const choice: ReadChoice = selection
    ? choiceIn(selection, shown, lab.store)
    : { evidence: "", problem: { code: "no-children" } };
  const { chosen, evidence } = choice;
  const { problem } = await lab.step(ChoiceRead, () => ({ problem: choice.problem }));
  const committed = programs.find(({ ref }) => ref.doc === chosen?.doc) ?? incoming;
  const spend = sum([costOf(programs), ...spends, ...(selection ? [selection.spend] : [])]);
  await lab.record({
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
  return { incoming, committed, programs, spend };
}

export type BatchResult = Awaited<ReturnType<typeof evolveOn>>;

/** A deleted program is the way to propose nothing. */
async function whyNotLoading(changes: Changes, store: Store): Promise<string | undefined> {
  const source = textOf(changes.get(PROGRAM_FILE), store);
  const found = source === undefined ? undefined : await problemWith(PROGRAM_FILE, source);
  return found && `${PROGRAM_FILE} does not load: ${found.problem}`;
}

/** Why a child may not run. Null if it may. */
async function problemOf(
  source: string | undefined,
  parent: TriedProgram,
  known: readonly string[],
  { maxProgram, leaks }: { maxProgram: number; leaks: LeakDetector },
): Promise<ProgramProblem | null> {
  const normalised = (text: string) => text.replaceAll(/\s+/g, " ").trim();
  if (source === undefined) return { code: "no-program" };
  if (source.length > Math.max(maxProgram, parent.source.length)) return { code: "too-long", characters: maxProgram };
  if (known.map(normalised).includes(normalised(source))) return { code: "tried" };
  const { problem } = (await problemWith(PROGRAM_FILE, source)) ?? {};
  if (problem) return { code: "not-loading", text: problem };
  return leaks.leakIn(source, parent.source) ? { code: "leak" } : null;
}

/**
 * Treats text that occurs in only one task's prompt as secret, since a program that contains it was written for that
 * task.
 */
function leakDetectorFor(tasks: readonly BlindTask[], store: Store): LeakDetector {
  const own = tasks.map((task) => ({
    ...task,
    prompt: tasks.flatMap((other) => (other === task ? [] : other.prompt)).join("\n"),
    hidden: new Map([["", { file: store.put(task.prompt) }]]),
  }));
  return new LeakDetector(own, store);
}
