import { join } from "node:path";
import * as z from "zod";
import type { Blobs } from "../../../spine/blobs.js";
import { LAYERS } from "../../harness/layers.js";
import { CELLS_FOLDER } from "../../record/contract.js";
import { PairedUnit } from "../../record/decisions.js";
import type { Event } from "../../record/events.js";
import { decisionsOf, type ResultOf, resultsOf } from "../../record/method-steps.js";
import { compareFixedSize, meanRate, measure, rounded } from "../../record/pair-statistics.js";
import { isHeldOut } from "../../record/pairs.js";
import type { ExperimentRecord, RecordOf } from "../../record/record.js";
import { sum, tokensOf } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import { childTotals } from "../shared/children.js";
import type { MatrixContract } from "./contract.js";
import { CellEnded, TableWritten } from "./steps.js";

/** A cell's held-out units as JSON, in an order that does not depend on which ended first. */
export function heldOutIn(events: readonly Event[]): string {
  const keyOf = (unit: PairedUnit) => `${unit.stage} ${firstTaskOf(unit)}`;
  const units = decisionsOf(events, PairedUnit).filter(({ stage }) => isHeldOut(stage));
  return JSON.stringify(units.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)));
}

export const isCopyOf = ({ head, units }: ResultOf<typeof CellEnded>, cell: ExperimentRecord, blobs: Blobs): boolean =>
  cell.steps.some(({ hash }) => hash === head) && blobs.text(units) === heldOutIn(cell.events);

export function matrixSummary({ events, blobs, dir, contract }: RecordOf<MatrixContract>) {
  const ended = resultsOf(events, CellEnded);
  return {
    ...childTotals(events, ended),
    promoted: null,
    cells: contract.cells.map((cell) => {
      const own = ended.find(({ name }) => name === cell.name);
      return {
        ...cell,
        dir: join(dir, CELLS_FOLDER, cell.name),
        finished: own !== undefined,
        promoted: own?.promoted ? own.champion : null,
      };
    }),
    ...matrixTable(contract, ended, blobs),
    files: resultsOf(events, TableWritten).flatMap(({ files }) => files.map((file) => join(dir, file))),
  };
}

/**
 * A row for each suite, model and method whose seeds have all ended. A task's runs under all the seeds are one unit, so
 * the tests are about these champions on new tasks, and not about what another search would find.
 */
export function matrixTable(
  { cells, test }: MatrixContract,
  ended: readonly ResultOf<typeof CellEnded>[],
  blobs: Blobs,
) {
  const groups = grouped(cells, ({ suite, model, method }) => JSON.stringify([suite, model, method]));
  const rows = [...groups.values()].flatMap((own) => {
    const results = own.flatMap(({ name }) => ended.find((each) => each.name === name) ?? []);
    if (results.length < own.length) return [];
    const stored = results.map(({ units }) => z.array(PairedUnit).parse(JSON.parse(blobs.text(units))));
    // If a champion does not have the ablated layer, removing it changes nothing, so it is paired with itself.
    const at = (stage: PairedUnit["stage"]) =>
      merged(
        stored.flatMap((units) =>
          units.some((unit) => unit.stage === stage)
            ? ofStage(units, stage)
            : ofStage(units, "scorecard").map((unit) => against(unit, unit)),
        ),
      );
    const layers = LAYERS.filter((layer) => stored.flat().some(({ stage }) => stage === `without-${layer}`));
    const { suite, model, method } = own[0];
    return {
      label: { suite, model, method },
      results,
      units: at("scorecard"),
      ablations: layers.map((layer) => ({ layer, units: at(`without-${layer}`) })),
    };
  });
  const rivals = rows.flatMap((a, index) =>
    rows
      .slice(index + 1)
      .filter(({ label }) => label.suite === a.label.suite && label.model === a.label.model)
      .map((b) => ({ a, b })),
  );

  const tests = rows.length + rivals.length + rows.flatMap(({ ablations }) => ablations).length;
  const tested = (units: readonly PairedUnit[]) => {
    const { gain, interval, p, missing } = compareFixedSize(units, { ...test, alpha: test.alpha / tests });
    return { gain, interval, p: Number(Math.min(1, p * tests).toPrecision(6)), missing };
  };
  const meanOf = (units: readonly PairedUnit[], side: "a" | "b") => {
    const { rate, interval } = meanRate(units.flatMap((unit) => measure([unit]).rates[side] ?? []));
    return { mean: rate, interval };
  };
  return {
    alpha: test.alpha,
    tests,
    warnings: ended.flatMap(({ name, raised, candidates }) => [
      ...(raised ? [`A cap of the cell ${name} was raised on the way, so the budgets were not equal.`] : []),
      ...(candidates === 0
        ? [`The cell ${name} ran no candidate, for want of budget, failures or a valid proposal.`]
        : []),
    ]),
    rows: rows.map(({ label, results, units }) => {
      const { cost, pairs, missing } = measure(units);
      return {
        ...label,
        seeds: results.length,
        promoted: results.filter(({ promoted }) => promoted).length,
        tasks: units.length,
        candidates: rounded(mean(results.map(({ candidates }) => candidates))),
        seed: meanOf(units, "a"),
        champion: meanOf(units, "b"),
        ...tested(units),
        searchTokens: Math.round(mean(results.map(({ searched }) => tokensOf(searched)))),
        runTokens: Math.round(tokensOf(cost.b) / Math.max(1, pairs - missing)),
      };
    }),
    contrasts: rivals.map(({ a, b }) => ({
      ...b.label,
      against: a.label.method,
      ...tested(shared(a.units, b.units)),
    })),
    ablations: rows.flatMap(({ label, ablations }) =>
      ablations.map(({ layer, units }) => ({ ...label, layer, without: meanOf(units, "a"), ...tested(units) })),
    ),
  };
}

export type MatrixTable = ReturnType<typeof matrixTable>;

const ofStage = (units: readonly PairedUnit[], stage: PairedUnit["stage"]) =>
  units.filter((unit) => unit.stage === stage);

/** Identifies a unit by its first task, as a task and a group may have the same name. */
const firstTaskOf = ({ pairs }: PairedUnit) => pairs[0]?.task;

/**
 * Pairs two rows' champions on the units that both ran. These may differ, as a starting harness's earlier training can
 * move a unit to another split.
 */
function shared(others: readonly PairedUnit[], own: readonly PairedUnit[]): PairedUnit[] {
  const byTask = new Map(others.map((unit) => [firstTaskOf(unit), unit]));
  return own.flatMap((unit) => {
    const other = byTask.get(firstTaskOf(unit));
    return other ? against(other, unit) : [];
  });
}

function merged(units: readonly PairedUnit[]): PairedUnit[] {
  return [...grouped(units, firstTaskOf).values()].map((same) => {
    const costOf = (side: "a" | "b") => sum(same.map(({ cost }) => cost[side]));
    return { ...same[0], pairs: same.flatMap(({ pairs }) => pairs), cost: { a: costOf("a"), b: costOf("b") } };
  });
}

/** One unit's champion, as side b, against another's on the same tasks. */
const against = (other: PairedUnit, own: PairedUnit): PairedUnit => ({
  ...own,
  pairs: own.pairs.map((pair, index) => {
    const { b: a = "interrupted", scores } = other.pairs[index] ?? {};
    return { ...pair, a, ...(pair.scores && { scores: { a: scores?.b ?? 0, b: pair.scores.b } }) };
  }),
});

export type MatrixResult = ReturnType<typeof matrixSummary>;
