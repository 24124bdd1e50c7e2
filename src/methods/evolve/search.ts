import { textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import { sum, tokensOf } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import type { Candidate } from "./candidate.js";
import type { Recipe } from "./contract.js";
import { CitationsRead, type ProposalDecision, type SearchEnding } from "./decisions.js";
import { gatherEvidence } from "./evidence.js";
import type { ProposalLog, ProposalOutcome } from "./proposals.js";
import { proposer } from "./proposer.js";
import { race, type SearchContext } from "./race.js";
import type { SearchStrategy } from "./training.js";

const NO_REPLY = { layer: "", cause: "", edits: [], evidence: [], flips: [], risks: [] };

/** The greedy search: find failures, ask for one change, guard it, race it. */
export class RaceSearch implements SearchStrategy {
  champion: Candidate;
  #waves = 0;

  constructor(
    private readonly lab: Lab,
    private readonly context: SearchContext,
    private readonly proposals: ProposalLog,
    initial: Candidate,
  ) {
    this.champion = initial;
  }

  async run(): Promise<SearchEnding> {
    const { contract, budget } = this.context;
    const { recipe, goal } = contract;
    for (let idle = 0; idle < recipe.patience; ) {
      const { rounds = 0 } = await budget.read();
      if (this.proposals.round >= rounds) return "rounds";
      await this.#collectFailures();
      const terms =
        recipe.races.find(({ search }) => budget.forSearch >= search) ??
        (this.proposals.hasTried ? recipe.races.at(-1) : undefined);
      // A race needs enough runs to reach its adoption score, and a rewrite needs one pair.
      if (terms ? budget.spare < 2 * (terms.adoptAt + recipe.wave) : budget.left() < 2) return "budget";
      if (goal === "better" && this.champion.failures.length === 0) return "no-failures";
      const { fate } = await this.#round(terms);
      if (!terms && fate === "adopted") return "rewritten";
      idle = fate === "adopted" || fate === "dropped" ? 0 : idle + 1;
    }
    return "no-ideas";
  }

  /** Runs the champion on further train tasks until it has a few failures to show. The first wave is the pilot. */
  async #collectFailures(): Promise<void> {
    const { contract, training, budget } = this.context;
    const { champion } = this;
    const { pilot } = contract.recipe;
    const wanted = contract.goal === "better" ? pilot : 0;
    while (champion.runs.size === 0 || champion.failures.length < wanted) {
      const runBefore = (times: number) => training.tasks.filter(({ id }) => champion.on(id).length === times);
      const due = [...runBefore(0), ...(champion.failures.length === 0 ? runBefore(1) : [])];
      const room = Math.floor(budget.spare);
      // Once there is a failure to go on, most of the search's budget is for races.
      if (due.length === 0 || room < 1 || (champion.failures.length > 0 && room < budget.forSearch / 2)) return;
      const entries = due.slice(0, Math.min(pilot, room)).map((task) => ({ candidate: champion, task }));
      await training.run(this.lab.at("scout", this.#waves++), entries);
    }
  }

  /** With no terms for a race, the proposal is a rewrite, and goes to certification unraced. */
  async #round(terms: Recipe["races"][number] | undefined): Promise<ProposalDecision> {
    const { contract, training } = this.context;
    const { champion, proposals } = this;
    const { round } = proposals;
    const lab = this.lab.at("search", round);
    const { blobs } = lab;
    const { surfaces, profile } = contract;
    const { rewrite } = contract.recipe;
    const sizes = terms
      ? contract.sizes
      : { ...contract.sizes, edits: rewrite * contract.sizes.edits, change: rewrite * contract.sizes.change };
    const texts = textsOf(champion.harness, blobs);
    const runs = champion.allRuns;
    const tokensPerRun = Math.round(tokensOf(sum(runs.map(({ spend }) => spend))) / runs.length);
    const draws = new Draws(contract.seed, "evidence", round);
    const evidence = gatherEvidence(champion, { training, profile, size: sizes.evidence, store: blobs, draws });
    proposals.guardFailuresOf(champion);

    const answer = await lab.askRole(
      proposer({
        contract,
        texts,
        evidence: evidence.text,
        earlier: proposals.earlier,
        sizes,
        isRewrite: !terms,
        tokensPerRun,
      }),
    );
    const { layer, cause, edits, ...named } = answer.ok ? answer.value : NO_REPLY;
    const select = async (child: Candidate): Promise<ProposalOutcome> => {
      const raced: ProposalOutcome = terms
        ? await race(lab.at("race"), this.context, terms, { champion, child, round })
        : { fate: "adopted", detail: { code: "unraced" } };
      if (raced.fate === "adopted") this.champion = child;
      return raced;
    };
    const outcomeOf = async (): Promise<ProposalOutcome> => {
      if (!answer.ok) return { fate: "malformed", detail: { code: "bad-reply", text: answer.error } };
      if (edits.length > 0) return proposals.checkAndTry(lab, { parent: champion, edits }, { surfaces, sizes }, select);
      return profile.layers.some(({ name, fixable }) => name === layer && !fixable)
        ? { fate: "abstained", detail: null }
        : { fate: "malformed", detail: { code: "no-edit" } };
    };
    const tasks = (aliases: readonly string[]) => [
      ...new Set(aliases.flatMap((alias) => evidence.tasks.get(alias.trim().toUpperCase()) ?? [])),
    ];
    const cited = await lab.step(CitationsRead, () => ({
      evidence: tasks(named.evidence),
      flips: tasks(named.flips),
      risks: tasks(named.risks),
    }));
    return proposals.record(lab, { parent: champion.ref, layer, cause, edits, ...cited }, await outcomeOf());
  }
}
