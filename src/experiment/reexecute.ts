import { cpSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import { SANDBOXES } from "../../shell/sandboxes.js";
import { scoreOf } from "../../shell/verdict.js";
import { Blobs, type DocRef } from "../../spine/blobs.js";
import { Journal } from "../../spine/journal.js";
import { clisOf, requireCli } from "../agents/clis/clis.js";
import { requireGuests } from "../agents/guest-check.js";
import { needsOf, requireAgent } from "../agents/requirements.js";
import { type Harness, storeHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { checkPlace } from "../lab/checks/mark-run.js";
import type { AskedRun } from "../lab/context.js";
import type { Lab } from "../lab/lab.js";
import { openLab } from "../lab/open-lab.js";
import { openExperimentBudget } from "../models/experiment-budget.js";
import { Gateway } from "../models/gateway.js";
import { describeMark, type Mark } from "../record/checks.js";
import { type Contract, modelsOf } from "../record/contract.js";
import { ChampionFrozen } from "../record/decisions.js";
import { describeCall, episodeOf } from "../record/episode.js";
import type { Event, Events } from "../record/events.js";
import { Ledger } from "../record/ledger.js";
import { decisionsOf } from "../record/method-steps.js";
import { isEvidence } from "../record/outcome.js";
import { type ExperimentRecord, requireOwnRuns } from "../record/record.js";
import { runsOf } from "../record/runs.js";
import { localRunner } from "../runners/local/runner.js";
import { openSandbox } from "../runners/local/sandbox.js";
import { newScratch } from "../runners/local/scratch.js";
import { capsOf } from "../runners/local/work.js";
import { total } from "../stats/sums.js";
import { harnessNamed } from "./harness-source.js";
import { type KernelMethod, withMethod } from "./method.js";
import { type PassOptions, replayPass } from "./pass.js";
import { type Difference, Recording } from "./recording.js";

interface Reexecution {
  readonly equivalent: boolean;
  readonly runs: number;
  readonly requests: number;
  /** Runs that cannot come out the same twice: those without evidence, and those that the clock or a cap since raised ended. */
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
  options: PassOptions,
): Promise<Reexecution> {
  const { methods } = options;
  const { contract, dir } = requireOwnRuns(record);
  await requireRepeatable(contract);
  const scratch = newScratch();
  try {
    cpSync(join(dir, "blobs"), join(scratch, "blobs"), { recursive: true });
    const blobs = new Blobs(scratch, "write");
    const recording = new Recording(record);
    const swap =
      named === undefined
        ? undefined
        : await swapOf(
            methods,
            record,
            (await harnessNamed(named, ".", { dir, blobs, methods }, undefined, contract.agent?.name)).harness,
            blobs,
          );
    // The spine does not hold a run's options, so a replay shows what the method asks for.
    const asked: AskedRun[] = [];
    await replayPass(record, options, (run) => {
      const { harness } = run;
      if (!swap || (!("invalid" in harness) && storeHarness(harness, blobs).doc === swap.from.doc)) asked.push(run);
    });
    const states = runsOf(record.events);
    const cannotRecur = ({ ending, caps }: Events["attempt.worked"]) =>
      ending === "timed-out" || (ending === "over-budget" && caps !== capsOf(record));
    const repeatable = asked.filter(
      ({ place, ended }) =>
        isEvidence(ended.outcome) && !states.get(place)?.attempts.some(({ worked }) => cannotRecur(worked)),
    );
    if (repeatable.length === 0)
      throw new InputError(
        `${dir}: it holds no finished run${swap ? " of the harness to replace" : ""} that can be made again.`,
      );

    const live = labOnRecording(record, recording, { blobs, scratch }, options);
    const lines = new Map(record.steps.map(({ seq, data }) => [data.key, seq]));
    const results = await live.wave(
      repeatable,
      async ({ key, place, harness, task, options: runOptions, ended: recorded }) => {
        const made = await live.at(place).run(swap?.to ?? harness, task, runOptions);
        const places = [place, ...made.checks.map(({ name }) => checkPlace(place, name))];
        const played = places.map((each) => recording.resultAt(each));
        const requests = total(played.map((each) => each.requests));
        const inRequests = played.find(({ difference }) => difference)?.difference;
        const first = firstDifferenceOf(inRequests, recorded, made, blobs);
        if (!first) return { requests };
        const line = first.line || (lines.get(key) ?? 0);
        return { requests, difference: { line, place, what: first.what, recorded: first.recorded, now: first.now } };
      },
    );
    const differences = results.flatMap(({ difference }) => difference ?? []).sort((a, b) => a.line - b.line);
    return {
      equivalent: differences.length === 0,
      runs: results.length,
      requests: total(results.map(({ requests }) => requests)),
      skipped: asked.length - repeatable.length,
      differing: differences.length,
      difference: differences[0] ?? null,
    };
  } finally {
    removeFolder(scratch);
  }
}

type Ended = Pick<Events["run.ended"], "outcome" | "attempts" | "last" | "reason"> & {
  checks?: readonly Mark[] | undefined;
};

/** A Lab whose models are the recording, and whose events are not stored. */
function labOnRecording(
  { contract, dir }: ExperimentRecord,
  { play }: Recording,
  { blobs, scratch }: { blobs: Blobs; scratch: string },
  { interrupt, agent, jobs }: PassOptions,
): Lab {
  let seq = 0;
  // A check's question is about the transcript, which is read from the events.
  const events: Event[] = [];
  const journal = new Journal<Events>([], async (type, data) => {
    const event = { hash: "", seq: ++seq, at: "", type, data: JSON.parse(JSON.stringify(data)) };
    if (contract.checks) events.push(event as Event);
    return event;
  });
  // Lift the experiment's cap: all the runs shared it, so it says nothing about where a single run stopped.
  const uncapped = contract.policy.isSingleRun
    ? contract
    : { ...contract, limits: { ...contract.limits, maxUsd: null, maxTokens: Infinity } };
  const ledger = new Ledger();
  const gateway = new Gateway(
    contract,
    journal,
    blobs,
    interrupt,
    ledger,
    openExperimentBudget(uncapped, ledger),
    play,
  );
  const pass = { contract, journal, blobs, interrupt, agent };
  const runner = localRunner({ ...pass, gateway, sandbox: openSandbox(contract, dir, scratch), scratch });
  return openLab({ ...pass, dir: scratch, events, decisions: [], runner }, jobs);
}

/**
 * The first difference between a run and its record: in a request, an action or the outcome. Only a request has a line
 * of its own.
 */
function firstDifferenceOf(
  request: Difference | undefined,
  recorded: Ended,
  made: Ended,
  blobs: Blobs,
): (Omit<Difference, "line" | "place"> & { line?: number }) | undefined {
  const was = describeOutcome(recorded);
  const now = describeOutcome(made);
  const outcome = was === now ? undefined : { what: "the outcome", recorded: was, now };
  // When a harness or a judge fails, later requests are missing as a consequence, so report the failure first.
  if (made.outcome === "invalid-harness" || made.outcome === "judge-fault") return outcome ?? request;
  if (request || !recorded.last?.episode) return request ?? outcome;
  // The tool calls of the last turn appear in no request, so compare the episodes too.
  const called = callsOf(recorded, blobs);
  const calls = callsOf(made, blobs);
  for (let at = 0; at < Math.max(called.length, calls.length); at++)
    if (called[at] !== calls[at])
      return { what: `action ${at + 1}`, recorded: called[at] ?? "none", now: calls[at] ?? "none" };
  return outcome;
}

const callsOf = (run: Ended, blobs: Blobs): string[] =>
  (episodeOf(run, blobs)?.steps ?? []).map(
    ({ call, blocked }) => `${call ? describeCall(call) : "a reply"}${blocked ? ", blocked" : ""}`,
  );

const describeOutcome = ({ outcome, attempts, last, reason, checks = [] }: Ended): string =>
  `${outcome} at attempt ${attempts}${last?.verdict.score === undefined ? "" : `, with a score of ${scoreOf(last.verdict)}`}${
    reason && outcome !== "impeded" ? ` (${reason})` : ""
  }${checks.map((mark) => `; the check ${mark.name}: ${describeMark(mark)}`).join("")}`;

async function requireRepeatable(contract: Contract): Promise<void> {
  if (modelsOf(contract).some(({ direct }) => direct))
    throw new InputError("--reexecute: with --direct, the replies went past the gateway and are not on record.");
  clisOf({ ...contract, roles: {} }).forEach(requireCli);
  const problem = await SANDBOXES[contract.sandbox.kind].problem();
  if (problem) throw new InputError(`This experiment ran in a sandbox and must be made again in one, but ${problem}.`);
}

async function swapOf(
  methods: readonly KernelMethod[],
  record: ExperimentRecord,
  to: Harness,
  blobs: Blobs,
): Promise<{ from: DocRef; to: Harness }> {
  const { method, own } = withMethod(methods, record);
  const from =
    method.policy?.harnessToReplace?.(own) ??
    decisionsOf(own.events, ChampionFrozen)[0]?.champion ??
    own.contract.harness;
  await requireGuests(to, blobs);
  for (const side of [own.contract, own.contract.sideB]) requireAgent(side?.agent ?? null, needsOf([to], []));
  return { from, to };
}
