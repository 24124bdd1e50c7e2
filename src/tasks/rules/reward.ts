import * as z from "zod";
import { type Rule, resultsOf } from "./rule.js";

/** The judge's output ends with this line and then the reward: a number, or a JSON object of them. */
export const REWARD_MARK = "== reward ==";

const Rewards = z.union([z.number().transform((reward) => ({ reward })), z.record(z.string(), z.number())]);

/** Green at a reward of 1. The tests that a runner names must all have run, so that one which is cut short earns nothing. */
export const reward: Rule = {
  reads: "output",
  gold: z.strictObject({}),
  mark(output, _gold, usual) {
    const rewards = Object.entries(rewardsIn(output)).map(
      ([name, value]) => [name, Math.min(1, Math.max(0, value))] as const,
    );
    const main = rewards.find(([name]) => name === "reward");
    const score = main?.[1] ?? (rewards.length > 0 ? Math.min(...rewards.map(([, value]) => value)) : 0);
    const tests = (usual?.results ?? []).map((test) =>
      score === 1 && test.status === "fail" ? { ...test, status: "pass" as const } : test,
    );
    return {
      results: [...tests, ...resultsOf([["the full reward", score === 1]]).results],
      incomplete: usual?.incomplete ?? false,
      score,
      ...(rewards.length > 1 && { subscores: Object.fromEntries(rewards.filter((each) => each !== main)) }),
    };
  },
};

function rewardsIn(output: string): Record<string, number> {
  const [, ...ends] = output.split(`${REWARD_MARK}\n`);
  try {
    return Rewards.parse(Number.isNaN(Number(ends.at(-1))) ? JSON.parse(ends.at(-1) ?? "") : Number(ends.at(-1)));
  } catch {
    return {};
  }
}
