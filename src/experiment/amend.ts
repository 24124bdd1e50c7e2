import type * as z from "zod";
import { InputError } from "../input/error.js";
import { type Contract, DEFAULT_JUDGE_TIMEOUT_S, type Limits, NO_TOKEN_CAP } from "../record/contract.js";
import { flagOf } from "../settings/flag-name.js";
import { SearchLimits, Settings } from "./settings.js";

export const Raises = Settings.pick({
  maxUsd: true,
  maxTokens: true,
  retryFor: true,
  attempts: true,
  timeout: true,
  judgeTimeout: true,
}).extend(SearchLimits.shape);
export type Raises = z.infer<typeof Raises>;

/**
 * The limits after the raises, or undefined if nothing changes. A limit that affects results may be raised only in a
 * single-run experiment.
 */
export function amended({ policy, limits }: Contract, raises: Raises): Limits | undefined {
  const to = { ...limits };
  for (const [setting, { limit, shapesResults }] of Object.entries(AMENDABLE)) {
    const flag = flagOf(setting);
    const value = raises[setting as keyof Raises];
    const now = limits[limit] ?? (limit === "judgeTimeoutS" ? DEFAULT_JUDGE_TIMEOUT_S : null);
    if (value === undefined || value === now || now === NO_TOKEN_CAP) continue;
    if (limits[limit] === undefined)
      throw new InputError(`${flag}: only the search of "ralph evolve" has such a limit to raise.`);
    if (now === null)
      throw new InputError(
        `${flag}: this experiment's model has no price, so it has no dollar cap. Raise --max-tokens.`,
      );
    if (shapesResults && !policy.isSingleRun)
      throw new InputError(
        `${flag}: it is frozen at ${now}, as runs under different limits cannot be compared. Start a new experiment.`,
      );
    if (value < now) throw new InputError(`${flag}: a limit can only be raised. It is ${now}, and you gave ${value}.`);
    to[limit] = value;
  }
  return JSON.stringify(to) === JSON.stringify(limits) ? undefined : to;
}

const AMENDABLE = {
  maxUsd: { limit: "maxUsd", shapesResults: false },
  maxTokens: { limit: "maxTokens", shapesResults: false },
  maxRuns: { limit: "maxRuns", shapesResults: false },
  rounds: { limit: "rounds", shapesResults: false },
  retryFor: { limit: "retryS", shapesResults: false },
  attempts: { limit: "attempts", shapesResults: true },
  timeout: { limit: "timeoutS", shapesResults: true },
  judgeTimeout: { limit: "judgeTimeoutS", shapesResults: true },
} as const;
