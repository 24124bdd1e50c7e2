import { fenced } from "../../agents/excerpt.js";
import { rewritten, textsOf } from "../../harness/edits.js";
import type { Lab, Run } from "../../lab/lab.js";
import type { Proposed, SearchEnding } from "../../record/decisions.js";
import type { Pooling } from "../../record/design.js";
import { episodeOf } from "../../record/episode.js";
import type { Secrets } from "../../tasks/leaks.js";
import type { Task } from "../../tasks/task.js";
import { type Consultation, consult, type Offer } from "./consult.js";
import { trailOf } from "./episodes.js";
import { example } from "./evidence.js";
import { gistOf, guarded } from "./guards.js";
import { type Earlier, MAX_CAUSE } from "./proposer.js";
import { overpriced, type Track } from "./race.js";
import { Runner } from "./training.js";

export type Fate = Pick<Proposed, "fate" | "detail"> & Partial<Pick<Proposed, "race">>;

/** What sets one selector's round apart. */
export interface Round extends Pick<Consultation, "shown" | "read"> {
  /** The task that a name in `read` stands for. */
  taskNamed(name: string): string | undefined;
  parentOf(offer: Offer): Runner | undefined;
  /** Decides on a candidate that has passed the guards. */
  select(lab: Lab, child: Runner, offer: Offer, round: number): Promise<Fate>;
}

/** What the screen and the frontier share: runs on the whole train split, and a round from proposal to record. */
export class Pool {
  readonly #earlier: Earlier[] = [];
  readonly #tried = new Set<string>();
  #scouted = 0;

  constructor(
    readonly lab: Lab,
    readonly track: Track,
    readonly pooling: Pooling,
    private readonly secrets: Secrets,
    readonly seed: Runner,
  ) {
    this.#tried.add(gistOf(textsOf(seed.harness, lab.blobs)));
  }

  get tasks(): readonly Task[] {
    return this.track.training.tasks;
  }

  run(lab: Lab, runner: Runner, tasks = this.tasks): Promise<void> {
    return this.track.training.run(
      lab,
      tasks.map((task) => ({ runner, task })),
    );
  }

  /** Plays rounds until something ends the search. `needed` is the most runs that one more would take. */
  async search(next: () => { round: Round; needed: number } | undefined): Promise<SearchEnding> {
    const { contract, means } = this.track;
    for (let idle = 0; idle < contract.recipe.patience; ) {
      const { rounds = 0 } = await means.read();
      if (!(await this.#scout())) return "budget";
      const planned = next();
      if (!planned) return "no-failures";
      if (this.#earlier.length >= rounds) return "rounds";
      if (means.spare < planned.needed) return "budget";
      idle = (await this.#play(planned.round)).race ? 0 : idle + 1;
    }
    return "no-ideas";
  }

  /** Why a child that has run the pool may not be the champion, if there is a reason. */
  price(child: Runner): Fate | undefined {
    child.ratios = child.against(this.seed);
    return overpriced(child, this.track.contract);
  }

  /** A child's results beside another's, on the tasks that the child has run. */
  contrast(child: Runner, other: Runner): NonNullable<Proposed["race"]> {
    const tasks = [...child.runs.keys()].map((task) => ({ task, difference: child.rateOn(task) - other.rateOn(task) }));
    return { runs: tasks.length, score: tasks.reduce((score, { difference }) => score + difference, 0), tasks };
  }

  detail(run: Run, size: number): string {
    const episode = !run.task.settings.environment && episodeOf(run, this.lab.blobs);
    if (!episode) return example(run, size, this.lab.blobs);
    return `Its calls:\n${fenced(trailOf({ ...episode, task: "" }, size / 2))}\n${example(run, size / 2, this.lab.blobs)}`;
  }

  /** Runs the seed on the pool. Its first few runs price the rest. */
  async #scout(): Promise<boolean> {
    const { contract, means } = this.track;
    for (const most of [contract.recipe.pilot, Infinity]) {
      const due = this.tasks.filter(({ id }) => !this.seed.runs.has(id)).slice(0, most);
      if (due.length > 0 && means.spare < due.length) return false;
      if (due.length > 0) await this.run(this.lab.at("scout", this.#scouted++), this.seed, due);
    }
    return true;
  }

  async #play(own: Round): Promise<Proposed> {
    const { contract } = this.track;
    const round = this.#earlier.length;
    const lab = this.lab.at("search", round);
    const answer = await consult(lab, { contract, pooling: this.pooling, earlier: this.#earlier, ...own });
    const offer = answer.ok ? answer.value : { read: [], layer: "", hypothesis: "", edits: [] };
    const parent = own.parentOf(offer);
    const fateOf = async (): Promise<Fate & Partial<Proposed>> => {
      if (!answer.ok) return { fate: "malformed", detail: answer.error };
      if (!parent) return { fate: "malformed", detail: "its parent is no candidate" };
      if (offer.edits.length === 0) return { fate: "abstained", detail: "" };
      for (const { task, last } of parent.failures)
        if (last?.verdict.reason === "tests-failed") this.secrets.learn(task.id, last.verdict.names);
      const texts = textsOf(parent.harness, lab.blobs);
      const after = guarded(texts, offer.edits, { ...contract, secrets: this.secrets, tried: this.#tried });
      if ("fate" in after) return after;
      const child = new Runner(rewritten(parent.harness, texts, after.texts, lab.blobs), lab);
      const fate = await own.select(lab, child, offer, round);
      if (fate.race) this.#tried.add(gistOf(after.texts));
      return { ...fate, harness: fate.race ? child.ref : null };
    };
    const proposed: Proposed = {
      kind: "proposal",
      round,
      parent: (parent ?? this.seed).ref,
      harness: null,
      layer: offer.layer.slice(0, 40),
      cause: offer.hypothesis.slice(0, 2 * MAX_CAUSE),
      evidence: [...new Set(answer.read.flatMap((name) => own.taskNamed(name) ?? []))],
      flips: [],
      risks: [],
      race: null,
      ...(await fateOf()),
    };
    await lab.decide(proposed);
    this.#earlier.push({ ...proposed, edits: offer.edits });
    return proposed;
  }
}

/** The leading lines that fit, and how many do not. */
export function fitting(lines: readonly string[], size: number): string {
  let room = size;
  const shown = lines.filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  return [...shown, ...(shown.length < lines.length ? [`and ${lines.length - shown.length} more`] : [])].join("\n");
}
