import type { Blobs } from "../../spine/blobs.js";
import { agentNamed } from "../agents/registry.js";
import { MAX_ATTEMPTS } from "../harness/form.js";
import { loadHarness } from "../harness/harness.js";
import { type Contract, DEFAULT_JUDGE_TIMEOUT_S, NO_TOKEN_CAP } from "../record/contract.js";
import { total } from "../stats/sums.js";
import { count, dollars } from "./text.js";

const cap = (usd: number | null, tokens: number | null): string =>
  [
    usd !== null && (usd < 0.001 ? `$${usd}` : dollars(usd)),
    tokens !== null && tokens < NO_TOKEN_CAP && count(tokens, "token"),
  ]
    .filter(Boolean)
    .join(" and ");

/** A plan's rows on attempts, time and budget. */
export function limitRows(contract: Contract, blobs: Blobs): string[][] {
  const { method, limits, agent, model, roles, harness } = contract;
  const judge = limits.judgeTimeoutS
    ? `${limits.judgeTimeoutS} s a judging`
    : `${DEFAULT_JUDGE_TIMEOUT_S} s a judging${method === "run" ? "" : " unless the task says"}`;
  const budget = cap(limits.maxUsd, limits.maxTokens);
  if (contract.method === "probe") {
    const caps = contract.arms.map(({ caps: own }) => own ?? { usd: limits.maxUsd, tokens: limits.maxTokens });
    const usd = caps.flatMap((own) => own.usd ?? []);
    return [
      [
        "budget",
        `${cap(usd.length > 0 ? total(usd) : null, total(caps.map(({ tokens }) => tokens)))}, as the sum of the arms' own caps`,
      ],
    ];
  }
  if (contract.method === "matrix") {
    const { length } = contract.cells;
    return [
      [
        "budget",
        `${budget} for each, so ${cap(limits.maxUsd && length * limits.maxUsd, length * limits.maxTokens)} in all`,
      ],
    ];
  }
  if (!agent) return [["limits", judge], ...(Object.keys(roles).length > 0 ? [["budget", budget]] : [])];
  const asked = method === "cohort" || method === "compare" ? MAX_ATTEMPTS : loadHarness(harness, blobs).knobs.attempts;
  const unmet =
    asked > limits.attempts && asked < MAX_ATTEMPTS
      ? ` (the harness asks for ${asked}: raise --attempts to allow it)`
      : "";
  const { script } = limits;
  const turns = agentNamed(agent.name)?.countsTurns ? ` and ${count(limits.turns, "turn")}` : "";
  const runCap = method !== "run" && cap(limits.runMaxUsd, limits.runMaxTokens);
  const perRun = runCap ? `; ${runCap} a run` : "";
  const rows = [
    [
      "limits",
      `${count(Math.min(asked, limits.attempts), "attempt")}${unmet}, ${limits.timeoutS} s${turns} an attempt, ${judge}`,
    ],
  ];
  if (script)
    rows.push([
      "tree",
      `${count(script.depth, "level")} and ${count(script.invocations, "invocation")} below the root, ${count(script.steps, "step")} in each, ${script.parallel} at once`,
    ]);
  if (model || Object.keys(roles).length > 0)
    rows.push([
      "budget",
      `${budget}${perRun}${limits.maxUsd === null ? "; no dollar cap without --price" : ""}; a busy provider gets ${limits.retryS} s`,
    ]);
  return rows;
}
