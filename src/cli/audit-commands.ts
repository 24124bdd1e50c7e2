import * as z from "zod";
import { SpineError } from "../../spine/error.js";
import { auditOf } from "../lab/audit.js";
import { readVerified } from "../lab/experiment.js";
import { findFolder } from "../lab/folder.js";
import { codeNamed } from "../methods/custom/code.js";
import { leaderboardOf } from "../project/leaderboard.js";
import { isSimulated } from "../record/contract.js";
import { count, dollars, percent, SIMULATED, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "./arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";

const Json = z.object({ json: z.boolean().default(false) });
const MAX_DISAGREEMENTS = 20;

export async function audit(argv: Arguments): Promise<void> {
  const {
    dir: given,
    json,
    method,
  } = flagsOf(Json.extend({ dir: z.string().optional(), method: z.string().min(1).optional() }), argv);
  const dir = findFolder(given);
  try {
    const record = readVerified(dir);
    const result = await auditOf(record, (await codeNamed(dir, method)).method);
    const { ok, verdicts, runs, decisions, disagreements } = result;
    const simulated = isSimulated(record.contract);
    process.exitCode = ok ? EXIT.done : EXIT.no;
    if (json) return printJson({ dir, head: record.head, simulated, ...result });
    print([
      ok
        ? `ok: ${count(verdicts, "verdict")}, ${count(runs, "outcome")} and ${count(decisions, "decision")} follow from the judge's stored output.`
        : `failed: ${count(disagreements.length, "disagreement")} in ${typed(dir)}.`,
      ...table(
        disagreements.slice(0, MAX_DISAGREEMENTS).map(({ line, problem }) => [`line ${line}`, problem.slice(0, 600)]),
      ),
      ...(simulated ? [SIMULATED] : []),
      `head ${record.head}`,
    ]);
  } catch (error) {
    if (!json || !(error instanceof SpineError)) throw error;
    printJson({ dir, ok: false, error: `the spine is damaged: ${error.message}` });
    process.exitCode = EXIT.no;
  }
}

export async function leaderboard(argv: Arguments): Promise<void> {
  const { dirs, tasks, json } = flagsOf(
    Json.extend({ dirs: z.array(z.string()).default([]), tasks: z.string().min(1).optional() }),
    argv,
  );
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
      usdPerRun ? dollars(usdPerRun) : count(tokensPerRun, "token"),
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
