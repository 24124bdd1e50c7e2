/** What the loop needs to know of an attempt. `green` comes from the judge, never from what the agent says. */
export interface Attempt {
  readonly green: boolean;
  /** A fingerprint of the tree that was judged. */
  readonly tree: string;
  /** Set when the agent cannot go on, whatever attempts are left. */
  readonly halt?: "over-budget" | "impeded" | "invalid-harness" | undefined;
}

export interface Effects<Submission, Judged extends Attempt> {
  /** Whether the limits allow one more attempt after these. */
  mayAttempt(history: readonly Judged[]): boolean;
  /** Lets the agent work. It must not resolve until the agent and all its children have ended. */
  work(history: readonly Judged[]): Promise<Submission>;
  judge(submission: Submission, history: readonly Judged[]): Promise<Judged>;
}

export type Ending = "green" | "red" | "stalled" | NonNullable<Attempt["halt"]>;

/** A run has stalled when it has handed in the same tree this many times. */
export const STALL_AFTER = 3;

/** While red and under budget: attempt, judge. */
export async function ralph<Submission, Judged extends Attempt>(
  effects: Effects<Submission, Judged>,
): Promise<{ outcome: Ending; history: Judged[] }> {
  const history: Judged[] = [];
  while (effects.mayAttempt(history)) {
    const attempt = await effects.judge(await effects.work(history), history);
    history.push(attempt);
    if (attempt.green) return { outcome: "green", history };
    if (attempt.halt) return { outcome: attempt.halt, history };
    if (history.filter(({ tree }) => tree === attempt.tree).length >= STALL_AFTER) {
      return { outcome: "stalled", history };
    }
  }
  return { outcome: "red", history };
}
