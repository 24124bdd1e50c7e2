import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import type { ExperimentDraft } from "../experiment/draft.js";
import { startExperiment } from "../experiment/experiment.js";
import type { Settings } from "../experiment/settings.js";
import type { Algorithm } from "../lab/lab.js";
import { METHODS } from "../methods/registry.js";
import { draftRun, type Goal } from "../methods/run/draft.js";
import { dataOf } from "../record/events.js";
import { Ledger } from "../record/ledger.js";
import { callsIn, restoreRequest } from "../record/requests.js";
import type { Spend } from "../record/spend.js";

/** Runs an experiment in a temporary folder, and keeps no record of it. */
export async function runThrowaway(
  draft: ExperimentDraft,
  interrupt: AbortSignal,
  run: Algorithm,
): Promise<{ reason: string | undefined; said: string; spend: Spend; requests: object[] }> {
  const dir = mkdtempSync(join(tmpdir(), "ralph-doctor-"));
  try {
    const { ending, events, blobs } = await startExperiment(draft, dir, { methods: METHODS, run, jobs: 1, interrupt });
    const said = dataOf(events, "attempt.worked")
      .map((worked) => blobs.text(worked.said))
      .join();
    const calls = callsIn(events);
    const requests = [...calls.values()].map(({ request }) => restoreRequest(request, calls, blobs));
    return { reason: ending.reason, said, spend: Ledger.of(events).total(), requests };
  } finally {
    removeFolder(dir);
  }
}

/** A model on a CPU can take minutes for one reply. */
const TIMEOUT_S = 300;

/** The user's run with no judge and few turns, to try the agent alone. */
export const draftAgentTrial = (goal: Omit<Goal, "judge">, settings: Settings, turns: number) =>
  draftRun({ ...goal, judge: "true", services: [] }, { timeout: TIMEOUT_S, ...settings, turns, retryFor: 5 });
