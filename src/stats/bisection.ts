/** The highest mean from -1 to 1 that a test rejects, given that it rejects every lower one too. */
export function highestRejected(rejects: (mean: number) => boolean): number {
  let rejected = -1;
  let kept = 1;
  while (kept - rejected > 1e-5) {
    const middle = (rejected + kept) / 2;
    if (rejects(middle)) rejected = middle;
    else kept = middle;
  }
  return rejected;
}

/** The fewest tasks above `tooFew`, and at most a billion, that are enough. */
export function fewestTasks(tooFew: number, isEnough: (tasks: number) => boolean): number {
  let low = tooFew;
  let high = 1e9;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (isEnough(middle)) high = middle;
    else low = middle;
  }
  return high;
}
