import { leaderboardOf } from "../project/leaderboard.js";
import { count, dollarsOrTokens, percent, SIMULATED, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printJson } from "./terminal.js";
import { LeaderboardFlags } from "./usage/settings.js";

export async function leaderboard(argv: Arguments): Promise<void> {
  const { dirs, tasks, json } = flagsOf(LeaderboardFlags, argv);
  const board = await leaderboardOf(dirs, tasks);
  if (json) return printJson(board);
  const { ranked, leftOut, simulated } = board;
  const rows = ranked.map(
    ({ rank, rate, interval, harness, agent, model, attempts, usdPerRun, tokensPerRun, dir, side }) => [
      String(rank),
      percent(rate),
      interval.map(percent).join(" to "),
      harness.slice(0, 12),
      [agent?.slice(0, 40), model].filter(Boolean).join(", "),
      String(attempts),
      dollarsOrTokens(usdPerRun, tokensPerRun),
      typed(dir) + (side && ` (${side})`),
    ],
  );
  print([
    ...(ranked[0]
      ? [
          `Green rates on the same ${count(ranked[0].units, "task")}. Cost breaks ties. Where intervals overlap, the order may be chance: "ralph compare" can tell.`,
          ...table([
            ["rank", "green", "95% interval", "harness", "agent", "attempts", "cost a run", "experiment"],
            ...rows,
          ]),
        ]
      : ["No experiment can be ranked."]),
    ...(leftOut.length > 0 ? ["", "Left out:", ...table(leftOut.map(({ dir, reason }) => [typed(dir), reason]))] : []),
    ...(simulated ? [SIMULATED] : []),
  ]);
}
