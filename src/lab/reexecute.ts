import { cpSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import { SANDBOXES } from "../../shell/sandboxes.js";
import { scoreOf } from "../../shell/verdict.js";
import { Blobs, type DocRef } from "../../spine/blobs.js";
import { Journal } from "../../spine/journal.js";
import { clisOf, requireCli } from "../agents/clis/clis.js";
import { type Harness, storeHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { Gateway } from "../models/gateway.js";
import { openTreasury } from "../models/treasury.js";
import { type Contract, modelsOf } from "../record/contract.js";
import { describeCall, episodeOf } from "../record/episode.js";
import { decisionsOf, type Events } from "../record/events.js";
import { Ledger } from "../record/ledger.js";
import { isEvidence } from "../record/outcome.js";
import { type ExperimentRecord, withRuns } from "../record/record.js";
import { runsOf } from "../record/runs.js";
import { needsOf, requireAgent, requireGuests } from "./fitting.js";
import { type Lab, openLab, type Run } from "./lab.js";
import { harnessNamed } from "./origin.js";
import { type Conduct, replayPass } from "./pass.js";
import { localRunner } from "./runner.js";
import { openSandbox } from "./sandboxing.js";
import { newScratch } from "./scratch.js";
import { type Difference, Recording } from "./tape.js";

export interface Reexecution {
  readonly equivalent: boolean;
  readonly runs: number;
  readonly requests: number;
  /** Runs that cannot come out the same twice: those without evidence, and those that the clock ended. */
  readonly skipped: number;
  readonly differing: number;
  /** The first, in the order of the spine. */
  readonly difference: Difference | null;
}

/**
 * Makes each recorded run again, with the real agent, environment and judge, and with the recorded replies for a model.
 * The method is only ever given the recorded results, and nothing is written to the experiment's folder.
 */
export async function reexecute(
  record: ExperimentRecord,
  named: string | undefined,
  conduct: Conduct,
): Promise<Reexecution> {
  const { contract, dir } = withRuns(record);
  await requireRepeatable(contract);
  const scratch = newScratch();
  try {
    cpSync(join(dir, "blobs"), join(scratch, "blobs"), { recursive: true });
    const [blobs, recording, { interrupt }] = [new Blobs(scratch, "write"), new Recording(record), conduct];
    const swap =
      named === undefined
        ? undefined
        : await swapOf(record, (await harnessNamed(named, ".", { dir, blobs }, undefined)).harness, blobs);
    let seq = 0;
    const journal = new Journal<Events>([], async (type, data) => ({
      hash: "",
      seq: ++seq,
      at: "",
      type,
      data: JSON.parse(JSON.stringify(data)),
    }));
    // The experiment's own cap was met by many runs at once, and says nothing of one.
    const uncapped =
      contract.method === "run"
        ? contract
        : { ...contract, limits: { ...contract.limits, maxUsd: null, maxTokens: Infinity } };
    const ledger = new Ledger();
    const gateway = new Gateway(
      contract,
      journal,
      blobs,
      interrupt,
      ledger,
      openTreasury(uncapped, ledger),
      recording.play,
    );
    const pass = { contract, journal, blobs, interrupt, agent: conduct.agent };
    const runner = localRunner({ ...pass, gateway, sandbox: openSandbox(contract, dir, scratch), scratch });
    const live = openLab({ ...pass, dir: scratch, runner }, conduct.jobs);

    const again: { place: string; recorded: Run; run(): Promise<Run> }[] = [];
    const watching = (lab: Lab, path: (string | number)[]): Lab => ({
      ...lab,
      at: (...parts) => watching(lab.at(...parts), [...path, ...parts]),
      async run(harness, task, options) {
        const recorded = await lab.run(harness, task, options);
        const isSwapped = !("invalid" in harness) && storeHarness(harness, record.blobs).doc === swap?.from.doc;
        if (isSwapped || !swap)
          again.push({
            place: path.join("/"),
            recorded,
            run: () => live.at(...path).run(swap?.to ?? harness, task, options),
          });
        return recorded;
      },
    });
    await replayPass(record, (own, lab) => conduct.method(own, watching(lab, [])));

    const states = runsOf(record.events);
    const repeatable = again.filter(
      ({ place, recorded }) =>
        isEvidence(recorded.outcome) &&
        !states.get(place)?.attempts.some(({ worked }) => worked.ending === "timed-out"),
    );
    if (repeatable.length === 0)
      throw new InputError(
        `${dir}: it holds no finished run${swap ? " of the harness to replace" : ""} that can be made again.`,
      );
    const lines = new Map(record.steps.map(({ seq: line, data }) => [data.key, line]));
    const results = await live.wave(repeatable, async ({ place, recorded, run }) => {
      const [made, line] = [await run(), lines.get(recorded.key) ?? 0];
      const [was, now, { requests, difference }] = [worded(recorded), worded(made), recording.resultAt(place)];
      const outcome = was === now ? undefined : { line, place, what: "the outcome", recorded: was, now };
      const [called, calls] = [callsOf(recorded, blobs), callsOf(made, blobs)];
      const at = [...Array(Math.max(called.length, calls.length)).keys()].find(
        (index) => called[index] !== calls[index],
      );
      // A call of the last turn is in no request.
      const action =
        recorded.last?.episode && at !== undefined
          ? { line, place, what: `action ${at + 1}`, recorded: called[at] ?? "none", now: calls[at] ?? "none" }
          : undefined;
      // A harness or a judge that fails makes no further request, and its failure is the news.
      const hasFailed = made.outcome === "invalid-harness" || made.outcome === "judge-fault";
      const first = hasFailed ? (outcome ?? difference) : (difference ?? action ?? outcome);
      return { requests, first: first && { ...first, line: first.line || line } };
    });
    const differences = results.flatMap(({ first }) => first ?? []).sort((a, b) => a.line - b.line);
    return {
      equivalent: differences.length === 0,
      runs: results.length,
      requests: results.reduce((count, { requests }) => count + requests, 0),
      skipped: again.length - repeatable.length,
      differing: differences.length,
      difference: differences[0] ?? null,
    };
  } finally {
    removeFolder(scratch);
  }
}

const callsOf = (run: Run, blobs: Blobs): string[] =>
  (episodeOf(run, blobs)?.steps ?? []).map(
    ({ call, blocked }) => `${call ? describeCall(call) : "a reply"}${blocked ? ", blocked" : ""}`,
  );

const worded = ({ outcome, attempts, last, reason }: Run): string =>
  `${outcome} at attempt ${attempts}${last?.verdict.score === undefined ? "" : `, with a score of ${scoreOf(last.verdict)}`}${
    reason && outcome !== "impeded" ? ` (${reason})` : ""
  }`;

async function requireRepeatable(contract: Contract): Promise<void> {
  if (modelsOf(contract).some(({ direct }) => direct))
    throw new InputError("--reexecute: with --direct, the replies went past the gateway and are not on record.");
  clisOf({ ...contract, roles: {} }).forEach(requireCli);
  const problem = await SANDBOXES[contract.sandbox.kind].problem();
  if (problem) throw new InputError(`This experiment ran in a sandbox and must be made again in one, but ${problem}.`);
}

/** Of several harnesses, the one that is replaced is the experiment's result: B, or the champion. */
async function swapOf(
  { contract, events }: ExperimentRecord,
  to: Harness,
  blobs: Blobs,
): Promise<{ from: DocRef; to: Harness }> {
  if (contract.method === "cohort")
    throw new InputError("--harness: a cohort's harnesses are made as it goes, so there is no one to replace.");
  await requireGuests(to, blobs);
  requireAgent(contract.agent, needsOf([to], []));
  const from =
    contract.method === "compare"
      ? contract.challenger
      : (decisionsOf(events, "frozen")[0]?.champion ?? contract.harness);
  return { from, to };
}
