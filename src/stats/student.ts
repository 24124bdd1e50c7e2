import { mean, total } from "./sums.js";

/** The value that Student's t with this many degrees of freedom exceeds with the chance `tail`. */
export function tOf(tail: number, degrees: number): number {
  let low = 0;
  let high = Math.PI / 2;
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (chanceWithin(middle, degrees) < 1 - 2 * tail) low = middle;
    else high = middle;
  }
  return Math.sqrt(degrees) * Math.tan(high);
}

/** The chance that |t| is below sqrt(degrees) * tan(angle), by the finite series for whole degrees of freedom. */
function chanceWithin(angle: number, degrees: number): number {
  const isOdd = degrees % 2 === 1;
  const cosine = Math.cos(angle);
  let term = isOdd ? cosine : 1;
  let sum = 0;
  for (let power = isOdd ? 1 : 0; power <= degrees - 2; power += 2) {
    sum += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  return isOdd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}

/**
 * The t interval for the mean of at least two independent values, with `tail` beyond each end. It is exact for normal
 * values, and approximate for others.
 */
export function meanInterval(values: readonly number[], tail: number): [number, number] {
  const centre = mean(values);
  const degrees = values.length - 1;
  const variance = total(values.map((value) => (value - centre) ** 2)) / degrees;
  const half = tOf(tail, degrees) * Math.sqrt(variance / values.length);
  return [centre - half, centre + half];
}
