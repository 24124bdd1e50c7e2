import { grouped } from "./grouped.js";
import { tOf } from "./student.js";
import { mean, total } from "./sums.js";

/** The analysis of an experiment in which each run has a random half of several factors. */

export interface Observation {
  /** Units are independent of each other. A unit holds one task or several. */
  readonly unit: string;
  readonly task: string;
  readonly has: readonly boolean[];
  readonly value: number;
}

export interface Effect {
  readonly estimate: number;
  readonly interval: [number, number];
}

/**
 * What each factor adds to the value, on average over the others: a regression within tasks, with an approximate t
 * interval that takes the units as the sample. `tail` lies beyond each end. `surprise` is the size of one more difference
 * that each factor is given, so that results with no noise at all do not give an interval of no width. Undefined if the
 * runs cannot tell the factors apart.
 */
export function effectsOf(observations: readonly Observation[], tail: number, surprise: number): Effect[] | undefined {
  const rows = [...grouped(observations, ({ task }) => task).values()].flatMap(centred);
  const factors = (rows[0]?.xs ?? []).map((_, factor) => factor);
  const units = [...grouped(rows, ({ unit }) => unit).values()];
  // Mirrored runs come in pairs, and each pair gives one difference.
  const pairs = rows.length / 2;
  const inverse = inverted(
    factors.map((i) => factors.map((j) => total(rows.map(({ xs }) => (xs[i] ?? 0) * (xs[j] ?? 0))))),
  );
  if (!inverse || units.length < 2 || pairs <= factors.length) return undefined;

  const solved = (some: typeof rows, value: (row: (typeof rows)[number]) => number) => {
    const values = some.map(value);
    const sums = factors.map((i) =>
      dot(
        some.map(({ xs }) => xs[i] ?? 0),
        values,
      ),
    );
    return inverse.map((row) => dot(row, sums));
  };
  const estimates = solved(rows, ({ y }) => y);
  const influences = units.map((own) => solved(own, ({ xs, y }) => y - dot(xs, estimates)));
  const correction = (units.length / (units.length - 1)) * (pairs / (pairs - factors.length));
  const t = tOf(tail, Math.min(units.length - 1, Math.ceil(pairs - factors.length)));
  return estimates.map((estimate, factor) => {
    const variance = correction * total(influences.map((own) => (own[factor] ?? 0) ** 2)) + (surprise / pairs) ** 2;
    const half = t * Math.sqrt(variance);
    return { estimate, interval: [estimate - half, estimate + half] };
  });
}

/** One task's runs, less their means. That takes out how hard or how dear the task is. */
function centred(own: readonly Observation[]): { unit: string; xs: number[]; y: number }[] {
  const usual = mean(own.map(({ value }) => value));
  const shares = (own[0]?.has ?? []).map((_, factor) => mean(own.map(({ has }) => Number(has[factor]))));
  return own.map(({ unit, has, value }) => ({
    unit,
    xs: shares.map((share, factor) => Number(has[factor]) - share),
    y: value - usual,
  }));
}

const dot = (a: readonly number[], b: readonly number[]): number =>
  total(a.map((value, index) => value * (b[index] ?? 0)));

/** The inverse of a matrix of sums of products, by Gauss-Jordan elimination. Such a matrix needs no pivoting. */
function inverted(matrix: readonly (readonly number[])[]): number[][] | undefined {
  let rows = matrix.map((row, i) => [...row, ...row.map((_, j) => Number(i === j))]);
  for (const i of matrix.keys()) {
    const pivot = rows[i]?.[i] ?? 0;
    if (pivot < 1e-9) return undefined;
    const scaled = (rows[i] ?? []).map((value) => value / pivot);
    rows = rows.map((row, j) => (j === i ? scaled : row.map((value, k) => value - (row[i] ?? 0) * (scaled[k] ?? 0))));
  }
  return rows.map((row) => row.slice(matrix.length));
}
