import { rewritten, textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import type { Proposed, SearchEnding } from "../../record/decisions.js";
import { sum, tokensOf } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import type { Secrets } from "../../tasks/leaks.js";
import { gather } from "./evidence.js";
import { gistOf, guarded } from "./guards.js";
import { type Earlier, MAX_CAUSE, proposer } from "./proposer.js";
import { race, type Track } from "./race.js";
import { Runner, type Selector } from "./training.js";

/** The greedy search: find failures, ask for one change, guard it, race it. */
export class Search implements Selector {
  champion: Runner;
  readonly #earlier: Earlier[] = [];
  readonly #tried = new Set<string>();
  #scouted = 0;
  #idle = 0;

  constructor(
    private readonly lab: Lab,
    private readonly track: Track,
    private readonly secrets: Secrets,
    readonly seed: Runner,
  ) {
    this.champion = seed;
    this.#tried.add(gistOf(textsOf(seed.harness, lab.blobs)));
  }

  async run(): Promise<SearchEnding> {
    const { contract, means } = this.track;
    const { recipe, goal } = contract;
    for (this.#idle = 0; this.#idle < recipe.patience; ) {
      const { rounds = 0 } = await means.read();
      if (this.#earlier.length >= rounds) return "rounds";
      await this.#scout();
      const hasRaced = this.#tried.size > 1;
      const terms =
        recipe.races.find(({ search }) => means.forSearch >= search) ?? (hasRaced ? recipe.races.at(-1) : undefined);
      // A race needs room to be won, and a rewrite needs room for one pair.
      if (terms ? means.spare < 2 * (terms.adoptAt + recipe.wave) : means.left() < 2) return "budget";
      if (goal === "better" && this.champion.failures.length === 0) return "no-failures";
      const { fate } = await this.#round(terms);
      if (!terms && fate === "adopted") return "rewritten";
      this.#idle = fate === "adopted" || fate === "dropped" ? 0 : this.#idle + 1;
    }
    return "no-ideas";
  }

  /** Runs the champion on further train tasks until it has a few failures to show. The first wave is the pilot. */
  async #scout(): Promise<void> {
    const { contract, training, means } = this.track;
    const { champion } = this;
    const { pilot } = contract.recipe;
    const wanted = contract.goal === "better" ? pilot : 0;
    while (champion.runs.size === 0 || champion.failures.length < wanted) {
      const runBefore = (times: number) => training.tasks.filter(({ id }) => champion.on(id).length === times);
      const due = [...runBefore(0), ...(champion.failures.length === 0 ? runBefore(1) : [])];
      const room = Math.floor(means.spare);
      // Once there is a failure to go on, most of the search's budget is for races.
      if (due.length === 0 || room < 1 || (champion.failures.length > 0 && room < means.forSearch / 2)) return;
      const entries = due.slice(0, Math.min(pilot, room)).map((task) => ({ runner: champion, task }));
      await training.run(this.lab.at("scout", this.#scouted++), entries);
    }
  }

  /** With no terms for a race, the proposal is a rewrite, and goes to certification unraced. */
  async #round(terms: Parameters<typeof race>[2] | undefined): Promise<Proposed> {
    const { contract, training } = this.track;
    const { champion, secrets } = this;
    const round = this.#earlier.length;
    const lab = this.lab.at("search", round);
    const { blobs } = lab;
    const { rewrite } = contract.recipe;
    const sizes = terms
      ? contract.sizes
      : { ...contract.sizes, edits: rewrite * contract.sizes.edits, change: rewrite * contract.sizes.change };
    const texts = textsOf(champion.harness, blobs);
    const runs = [...champion.runs.values()].flat();
    const tokensPerRun = Math.round(tokensOf(sum(runs.map(({ spend }) => spend))) / runs.length);
    const draws = new Draws(contract.seed, "evidence", round);
    const evidence = gather(champion, {
      training,
      profile: contract.profile,
      size: sizes.evidence,
      store: blobs,
      draws,
    });
    for (const { task, last } of champion.failures)
      if (last?.verdict.reason === "tests-failed") secrets.learn(task.id, last.verdict.names);

    const answer = await lab.ask(
      proposer({
        contract,
        texts,
        evidence: evidence.text,
        earlier: this.#earlier,
        sizes,
        isRewrite: !terms,
        tokensPerRun,
      }),
    );
    const { layer = "", cause = "", edits = [], ...named } = answer.ok ? answer.value : {};
    const fateOf = async (): Promise<Pick<Proposed, "fate" | "detail"> & Partial<Proposed>> => {
      if (!answer.ok) return { fate: "malformed", detail: answer.error };
      if (edits.length === 0)
        return contract.profile.layers.some(({ name, fixable }) => name === layer && !fixable)
          ? { fate: "abstained", detail: "" }
          : { fate: "malformed", detail: "it makes no edit, and blames a layer that can be fixed" };
      const screened = guarded(texts, edits, { surfaces: contract.surfaces, sizes, secrets, tried: this.#tried });
      if ("fate" in screened) return screened;
      this.#tried.add(gistOf(screened.texts));
      const child = new Runner(rewritten(champion.harness, texts, screened.texts, blobs), lab);
      const raced = terms
        ? await race(lab.at("race"), this.track, terms, { champion, child, round })
        : ({ fate: "adopted", detail: "without a race, which the budget could not buy" } as const);
      if (raced.fate === "adopted") this.champion = child;
      return { ...raced, harness: child.ref };
    };
    const tasks = (list: "evidence" | "flips" | "risks") => [
      ...new Set(
        ("flips" in named ? named[list] : []).flatMap((alias) => evidence.tasks.get(alias.trim().toUpperCase()) ?? []),
      ),
    ];
    const proposed: Proposed = {
      kind: "proposal",
      round,
      parent: champion.ref,
      harness: null,
      layer: layer.slice(0, 40),
      cause: cause.slice(0, 2 * MAX_CAUSE),
      evidence: tasks("evidence"),
      flips: tasks("flips"),
      risks: tasks("risks"),
      race: null,
      ...(await fateOf()),
    };
    await lab.decide(proposed);
    this.#earlier.push({ ...proposed, edits });
    return proposed;
  }
}
