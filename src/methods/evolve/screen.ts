import { excerpt } from "../../agents/excerpt.js";
import { textsOf } from "../../harness/edits.js";
import { withoutLayers } from "../../harness/harness.js";
import { LAYERS } from "../../harness/layers.js";
import type { Lab } from "../../lab/lab.js";
import { episodeOf } from "../../record/episode.js";
import { Draws } from "../../stats/draws.js";
import { Candidate } from "./candidate.js";
import type { SearchEnding } from "./decisions.js";
import { summaryOf } from "./episodes.js";
import { failureCategoryOf } from "./failures.js";
import { linesThatFit, type Pool, type Round } from "./pool.js";
import type { ProposalOutcome } from "./proposals.js";
import { describeTexts } from "./proposer.js";
import { replayLayers } from "./replay-layers.js";
import type { SearchStrategy } from "./training.js";

/**
 * Changes one layer at a time. A candidate is replayed on recorded episodes, then run on the failing tasks and a few
 * passing ones, then on the whole pool. At the end, layers that do not help are switched off.
 */
export class ScreenSearch implements SearchStrategy {
  champion: Candidate;
  #rounds = 0;
  #initialLayers: number | undefined;
  #layers: number | undefined;

  constructor(private readonly pool: Pool) {
    this.champion = pool.initial;
  }

  async run(): Promise<SearchEnding> {
    const { pool } = this;
    this.#initialLayers ??= (await replayLayers(pool.lab.at("search", "seed"), pool.initial.harness, [])).layers.length;
    const ending = await pool.search(() => {
      const screened = this.champion.failures.length + pool.pooling.sentries;
      // Room is kept to prune the champion's layers, and one more.
      const needed =
        Math.min(screened, pool.tasks.length) +
        pool.tasks.length * (1 + Math.min(LAYERS.length, (this.#layers ?? this.#initialLayers ?? 0) + 1));
      return this.champion.failures.length > 0 ? { round: this.#round(), needed } : undefined;
    });
    if (this.champion !== pool.initial) await this.#prune();
    return ending;
  }

  #round(): Round {
    const { champion, pool } = this;
    const { contract, training } = pool.context;
    const { blobs } = pool.lab;
    const draws = new Draws(contract.seed, "evidence", this.#rounds++);
    const failures = new Map(draws.shuffled(champion.failures).map((run, index) => [`F${index + 1}`, run]));
    const index = [...failures].map(
      ([name, run]) =>
        `- ${name} (${failureCategoryOf(run, champion, training, contract.profile, blobs)}): ${summaryOf(run, blobs)}`,
    );
    const tools = [...failures.values()]
      .flatMap((run) => episodeOf(run, blobs)?.tools ?? [])
      .map((tool) => JSON.stringify(tool));
    const shown = [
      `## The harness now\n\n${describeTexts(textsOf(champion.harness, blobs), contract.surfaces, contract.sizes.harness)}`,
      `## The tools\n\n${linesThatFit(
        [...new Set(tools)].map((tool) => excerpt(tool, 800)),
        contract.sizes.evidence / 2,
      )}`,
      `## Failures\n\n${failures.size} of ${pool.tasks.length} tasks fail. The labels come from simple rules and may be wrong.\n${linesThatFit(index, contract.sizes.evidence / 2)}`,
    ];
    return {
      shown: shown.join("\n\n"),
      read(name, size) {
        const run = failures.get(name);
        return run && pool.detail(run, size);
      },
      taskNamed: (name) => failures.get(name)?.task.id,
      champion,
      parentNamed: () => champion,
      select: (lab, child, { layer }, round) => this.#select(lab, child, layer, round),
    };
  }

  async #select(lab: Lab, child: Candidate, target: string, round: number): Promise<ProposalOutcome> {
    const { champion, pool } = this;
    const runs = champion.allRuns.flatMap((run) => {
      const episode = episodeOf(run, lab.blobs);
      return episode ? { episode, isGreen: run.outcome === "green" } : [];
    });
    const histories = runs.map(({ episode }) => episode);
    const before = await replayLayers(lab.at("before"), champion.harness, histories);
    const after = await replayLayers(lab.at("after"), child.harness, histories);
    if (after.failure) return { fate: "malformed", detail: { code: "layers-failed", text: after.failure } };
    const moved = (onlyFailures: boolean) =>
      LAYERS.filter((layer) =>
        runs.some(
          ({ isGreen }, index) =>
            !(onlyFailures && isGreen) && before.did[index]?.[layer] !== after.did[index]?.[layer],
        ),
      );
    // An episode stops where a layer failed, so it cannot show what a repaired layer would do. A repair skips the next
    // two checks.
    const isRepair =
      before.failure !== undefined || champion.failures.some(({ outcome }) => outcome === "invalid-harness");
    const stray = isRepair ? undefined : moved(false).find((layer) => layer !== target);
    if (stray)
      return { fate: "off-target", detail: { code: "other-layer", text: target.slice(0, 40), changed: stray } };
    if (!isRepair && moved(true).length === 0) return { fate: "inert", detail: { code: "no-effect" } };

    const isGreen = ({ id }: { id: string }) => champion.rateOn(id) === 1;
    const sentries = new Draws(pool.context.contract.seed, "sentries", round)
      .shuffled(pool.tasks.filter(isGreen))
      .slice(0, pool.pooling.sentries);
    const onScreen = new Candidate(child.harness, lab);
    await pool.run(lab.at("screen"), onScreen, [...pool.tasks.filter((task) => !isGreen(task)), ...sentries]);
    const screened = pool.contrast(onScreen, champion);
    if (screened.score <= 0) return { fate: "dropped", detail: { code: "lost-screen" }, race: screened };

    // The screening tasks were chosen by the champion's results, so those runs are biased and are not reused here.
    await pool.run(lab.at("pool"), child);
    const race = pool.contrast(child, champion);
    if (child.greens <= champion.greens) return { fate: "dropped", detail: { code: "no-more-greens" }, race };
    const costRejection = pool.price(child);
    if (costRejection) return { ...costRejection, race };
    this.champion = child;
    this.#layers = after.layers.length;
    return { fate: "adopted", detail: null, race };
  }

  /**
   * Switches off each layer whose removal loses no green. Each removal is compared with the result before any pruning,
   * so that small losses cannot add up.
   */
  async #prune(): Promise<void> {
    const { pool } = this;
    const lab = pool.lab.at("search", `prune-${this.#rounds}`);
    const { greens } = this.champion;
    const { layers } = await replayLayers(lab, this.champion.harness, []);
    let left = layers.length;
    for (const layer of layers) {
      if (pool.context.budget.spare < pool.tasks.length) return;
      const without = new Candidate(withoutLayers(this.champion.harness, [layer]), lab);
      await pool.run(lab.at(layer), without);
      const dropped = without.greens >= greens && !pool.price(without);
      await lab.at(layer).record({
        kind: "pruning",
        layer,
        harness: without.ref,
        greens: { with: greens, without: without.greens },
        dropped,
      });
      if (!dropped) continue;
      this.champion = without;
      left -= 1;
    }
    // With every layer pruned, the champion is the starting harness, so the validation tasks are left unused.
    if (left === 0 && this.#initialLayers === 0) {
      this.champion = pool.initial;
      this.#layers = 0;
    }
  }
}
