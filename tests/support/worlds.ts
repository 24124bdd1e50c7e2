// Simulated worlds for the product's own search, gate and comparison. There is no model here: a run is a coin whose
// bias is set by its task and by the edits in its harness. It measures the procedure, and says nothing about models.
import { loadHarness, NO_HARNESS, storeHarness } from "../../src/harness/harness.js";
import { partsOf } from "../../src/harness/parts.js";
import { taskLoader } from "../../src/lab/open-lab.js";
import { ABLATION } from "../../src/methods/ablate/draft.js";
import { ablate } from "../../src/methods/ablate/run.js";
import { compare } from "../../src/methods/compare/run.js";
import { comparisonSummary } from "../../src/methods/compare/summary.js";
import { PROFILE, RECIPE, SIZES } from "../../src/methods/evolve/recipe.js";
import { evolve } from "../../src/methods/evolve/run.js";
import { evolutionSummary } from "../../src/methods/evolve/summary.js";
import { MAX_UNITS_FOR_EXACT, PATIENCE, testOf } from "../../src/methods/shared/test-settings.js";
import { NOTHING, sum } from "../../src/record/spend.js";
import { Draws } from "../../src/stats/draws.js";
import { zOf } from "../../src/stats/paired.js";
import { mean } from "../../src/stats/sums.js";
import { DEFAULT_SHARES, splitsOf, unitsOf } from "../../src/tasks/splits.js";
import { BLANK_TASK, storeTask } from "../../src/tasks/task.js";

const SD = 1.5;
const TOKENS_A_RUN = 1000;
const RUNS_A_PROPOSAL = 3;

const logistic = (logit) => 1 / (1 + Math.exp(-logit));
const normal = (uniform) => zOf(Math.min(1 - 1e-9, Math.max(1e-9, uniform)));
const QUANTILES = Array.from({ length: 400 }, (_, index) => SD * normal((index + 0.5) / 400));

/** The pass rate over all tasks that could be drawn, which is what a true gain is measured on. */
const rateAt = (shift) => mean(QUANTILES.map((logit) => logistic(logit + shift)));

export function shiftFor(gain) {
  let low = -10;
  let high = 10;
  while (high - low > 1e-6) {
    const middle = (low + high) / 2;
    if (rateAt(middle) - rateAt(0) < gain) low = middle;
    else high = middle;
  }
  return gain === 0 ? 0 : low;
}

/** Edits that shift the logit by `size`, up or down with these chances, and otherwise do nothing. */
export const shifting = (size, up, down) => (random) => {
  const draw = random();
  return { shift: draw < up ? size : draw < up + down ? -size : 0 };
};

/** An edit that can be made once. Each proposal finds it with this chance. */
export const single = (effect, chance) => (random, made) =>
  !made.some((edit) => edit.single) && random() < chance ? { ...effect, single: true } : {};

/** Each edit redraws this share of the variance of every task's difficulty, so the mean rate stays as it was. */
export const reshuffling = (share) => () => ({ reshuffle: share });

class MemoryBlobs {
  #contents = [];
  #names = new Map();
  put(content) {
    const text = content.toString();
    if (!this.#names.has(text)) this.#names.set(text, String(this.#contents.push(text) - 1).padStart(64, "0"));
    return { blob: this.#names.get(text) };
  }
  putDoc = (value) => ({ doc: this.put(JSON.stringify(value)).blob });
  text = ({ blob }) => this.#contents[Number(blob)];
  get = (ref) => Buffer.from(this.text(ref));
  getDoc = ({ doc }) => JSON.parse(this.text({ blob: doc }));
}

/** A Lab with no effects. A harness's AGENTS.md lists the numbers of its edits. */
function fakeWorld(seed, settings, { propose, hideReds = 0, recorded, costNoise }) {
  const random = new Draws("world", seed).stream();
  const blobs = new MemoryBlobs();
  const tasks = settings.map((own, index) => ({
    ...BLANK_TASK,
    id: `t-${index}`,
    prompt: `Task ${index}.`,
    settings: { judge: "true", ...own },
  }));
  const logits = new Map(tasks.map(({ id }) => [id, SD * normal(random())]));
  const drawn = recorded && new Map(tasks.map(({ id }) => [id, recorded[Math.floor(random() * recorded.length)]]));
  const edits = [];
  const effects = new WeakMap();
  const editsOf = (harness) => {
    const entry = harness.files.get("AGENTS.md");
    if (!effects.has(harness))
      effects.set(
        harness,
        (entry ? blobs.text(entry.file).match(/\d+/g) : []).map((number) => edits[number]),
      );
    return effects.get(harness);
  };
  const logitOf = (harness, { id }) =>
    editsOf(harness).reduce((logit, edit) => {
      if (!edit.reshuffle) return logit + (edit.shift ?? 0);
      edit.noise ??= new Map(tasks.map((task) => [task.id, SD * normal(random())]));
      return Math.sqrt(1 - edit.reshuffle) * logit + Math.sqrt(edit.reshuffle) * edit.noise.get(id);
    }, logits.get(id));
  const priceOf = (harness) =>
    editsOf(harness).reduce(
      (price, edit) => price * (edit.price ?? 1),
      costNoise ? Math.exp(costNoise * normal(random())) : 1,
    );

  const events = [];
  let spent = NOTHING;
  const pay = (runs, usd) => {
    const spend = { ...NOTHING, usd, inputTokens: runs * TOKENS_A_RUN, calls: 1 };
    spent = sum([spent, spend]);
    return spend;
  };
  const said = blobs.put("");
  const lab = {
    blobs,
    at: () => lab,
    wave: (items, each) => Promise.all(items.map(each)),
    spent: () => spent,
    task: (id) => taskNamed(id),
    limits: async () => lab.contract.limits,
    step: async (_, effect) => effect(),
    record: async (decision) => void events.push({ type: "decision.made", data: { decision } }),
    async run(harness, task) {
      const green = random() < (drawn ? drawn.get(task.id)[editsOf(harness).length] : logistic(logitOf(harness, task)));
      const isHidden = !green && editsOf(harness).length > 0 && random() < hideReds;
      const verdict = {
        green,
        reason: green ? undefined : "tests-failed",
        evidence: "tests",
        passed: 0,
        total: 1,
        names: [],
      };
      const last = { verdict, ending: "finished", said, dropped: [] };
      const outcome = green ? "green" : isHidden ? "judge-fault" : "red";
      return {
        task,
        outcome,
        succeeded: green,
        unmetChecks: [],
        checkSpend: NOTHING,
        changes: new Map(),
        feedback: [],
        events: [],
        last,
        seconds: 1,
        spend: pay(1, priceOf(harness) / 1000),
      };
    },
    async askRole({ prompt }) {
      const made = [...prompt.split("## Failures")[0].matchAll(/^Edit (\d+)/gm)].map(([, number]) => edits[number]);
      const change = { path: "AGENTS.md", old: "", new: `Edit ${edits.push(propose(random, made)) - 1}` };
      const value = { layer: "domain meaning", cause: "", evidence: [], edits: [change], flips: [], risks: [] };
      return { ok: true, value, spend: pay(RUNS_A_PROPOSAL, RUNS_A_PROPOSAL / 1000) };
    },
  };
  const common = {
    seed,
    model: null,
    roles: {},
    harness: storeHarness(NO_HARNESS, blobs),
    tasks: tasks.map((task) => ({ id: task.id, task: storeTask(task, blobs) })),
    reuse: { train: 0, validation: 0, scorecard: 0 },
  };
  const taskNamed = taskLoader(common, blobs);
  const withEdit = (...own) => {
    const text = own.map((edit) => `Edit ${edits.push(edit) - 1}`).join("\n\n");
    return storeHarness({ ...NO_HARNESS, files: new Map([["AGENTS.md", { file: blobs.put(text) }]]) }, blobs);
  };
  const shiftOf = (doc) =>
    editsOf({ files: new Map(blobs.getDoc({ doc }).files) }).reduce((shift, edit) => shift + (edit.shift ?? 0), 0);
  return { lab, tasks, events, common, withEdit, shiftOf };
}

/** One evolution. `tasks` is a number to be split as a user's suite is, or the size of each split. */
export async function evolveIn(
  { propose, tasks = { train: 50, validation: 50 }, runs = 2000, gate = "exact", hideReds, test, recipe, ...rest },
  seed,
) {
  const settings =
    typeof tasks === "number"
      ? Array(tasks).fill({})
      : Object.entries(tasks).flatMap(([split, size]) => Array(size).fill({ split }));
  const world = fakeWorld(seed, settings, { propose, hideReds });
  const contract = {
    ...world.common,
    limits: { attempts: 1, maxUsd: null, maxTokens: runs * TOKENS_A_RUN, maxRuns: runs, rounds: runs },
    splits: splitsOf(world.tasks, DEFAULT_SHARES, seed),
    origin: {},
    goal: "better",
    gate,
    surfaces: ["instructions"],
    test: testOf({ margin: 0.1, ...test }, gate),
    maxCostRatio: 2,
    maxTimeRatio: null,
    recipe: { ...RECIPE, ...recipe },
    sizes: SIZES,
    profile: PROFILE,
    opened: [],
    ...rest,
  };
  await evolve(contract, Object.assign(world.lab, { contract }));
  const summary = evolutionSummary({ events: world.events, contract });
  return {
    ...summary,
    trueGain: rateAt(world.shiftOf(summary.champion)) - rateAt(0),
    runs: world.lab.spent().inputTokens / TOKENS_A_RUN,
  };
}

/**
 * One comparison on fresh tasks, where B's edit is `edit`. With `recorded`, a list of [A's result, B's], each task is
 * drawn from that list instead.
 */
export async function compareIn({ edit, recorded, tasks = 500, trials = 1, gate, hideReds, test, ...rest }, seed) {
  const world = fakeWorld(seed, Array(tasks).fill({}), { hideReds, recorded });
  const contract = {
    ...world.common,
    challenger: world.withEdit({ ...edit }),
    origins: { a: {}, b: {} },
    units: unitsOf(world.tasks, seed),
    trials,
    test: { ...testOf({}, gate ?? (tasks > MAX_UNITS_FOR_EXACT ? "betting" : "exact")), ...test },
    patience: PATIENCE,
    ...rest,
  };
  await compare(contract, world.lab);
  return { ...comparisonSummary({ events: world.events, contract }), runs: world.lab.spent().calls };
}

/** The spread of one run's log cost. Two Sonnet models' costs on a task differ by about this times the root of two. */
const COST_NOISE = 0.33;

/** The result for each part of a harness that has one part for each of `edits`. */
export async function ablateIn({ edits, tasks = 40, trials = 6, hideReds }, seed) {
  const world = fakeWorld(seed, Array(tasks).fill({}), { hideReds, costNoise: COST_NOISE });
  const harness = world.withEdit(...edits.map((edit) => ({ ...edit })));
  const { blobs } = world.lab;
  const splits = { train: unitsOf(world.tasks, seed), validation: [], scorecard: [] };
  const holdout = { splits, test: testOf({ margin: 0.1 }, "exact") };
  const parts = partsOf(loadHarness(harness, blobs), blobs);
  await ablate({ ...world.common, ...ABLATION, harness, parts, trials, holdout }, world.lab);
  return world.events.find(({ data }) => data.decision.kind === "parts").data.decision.parts;
}
