import { Stop } from "../../shell/stop.js";
import { Raises } from "../experiment/amend.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { replayExperiment } from "../experiment/replay.js";
import { readVerified } from "../experiment/stored.js";
import { InputError } from "../input/error.js";
import { codeNamed, type UserCode } from "../methods/custom/code.js";
import { METHODS } from "../methods/registry.js";
import { NOTHING } from "../record/spend.js";
import { count, table } from "../report/text.js";
import { type Arguments, flagsOf, refuseFlags } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { headersFrom } from "./resume-headers.js";
import { reportResult, resumeAndReport } from "./run-experiment.js";
import { print, printJson } from "./terminal.js";
import { ReplayFlags } from "./usage/settings.js";
import { withProgress } from "./with-progress.js";

export async function replay(argv: Arguments): Promise<void> {
  const { dir: given, resume, jobs, json, queue, reexecute, harness, method } = flagsOf(ReplayFlags, argv);
  const dir = findExperimentFolder(given);
  const raises = flagsOf(Raises, argv);
  if (resume && reexecute) throw new InputError("Give --resume or --reexecute, not both.");
  if (queue !== undefined && !resume)
    throw new InputError("--queue goes with --resume. A replay runs on this machine.");
  if (argv.header !== undefined && !resume)
    throw new InputError("--header goes with --resume. A replay calls no model.");
  if (!resume) refuseFlags(argv, ["until", "waitHours"], "a replay. Add --resume");
  if (harness && !reexecute)
    throw new InputError("--harness goes with --reexecute. An experiment's own harness is frozen.");
  const code = await codeNamed(dir, method, queue !== undefined);
  if (resume) return resumeAndReport(dir, raises, argv, { ...code, ...headersFrom(argv) });
  if (Object.keys(raises).length > 0)
    throw new InputError(
      "A replay spends nothing, so a limit means nothing to it. Add --resume to go on under the new limit.",
    );
  if (reexecute) return reexecuteAndReport(dir, code, harness, jobs, json);
  const record = await replayExperiment(dir, { methods: METHODS, ...code });
  await reportResult(record, json, [
    "",
    "Replayed from the record, with nothing run, spent or written. Every step and decision came out as recorded.",
  ]);
}

async function reexecuteAndReport(
  dir: string,
  code: UserCode,
  harness: string | undefined,
  jobs: number | undefined,
  json: boolean,
): Promise<void> {
  const record = readVerified(dir, METHODS);
  const { reexecute } = await import("../experiment/reexecute.js");
  const found = await withProgress({ jobs }, (options) => reexecute(record, harness, { ...options, ...code })).catch(
    (error) => {
      if (error instanceof Stop && error.kind === "interrupted") return undefined;
      throw error;
    },
  );
  if (!found) return;
  const { runs, requests, skipped, differing, difference } = found;
  process.exitCode = difference ? EXIT.no : EXIT.done;
  if (json)
    return printJson({
      dir,
      head: record.head,
      status: record.ending.status,
      spend: NOTHING,
      ...found,
      isEvidence: false,
    });
  print([
    ...(difference
      ? [
          `Different: ${differing} of ${count(runs, "run")}. The first difference is in ${difference.place}, at line ${difference.line} of the spine:`,
          ...table([
            ["in", difference.what],
            ["recorded", difference.recorded],
            ["now", difference.now],
          ]),
        ]
      : [
          `Equivalent: ${count(runs, "run")} made the same ${count(requests, "request")}, and came to the same outcomes.`,
        ]),
    ...(skipped > 0
      ? [`Left out, as they gave no evidence, or the clock or a cap since raised ended them: ${count(skipped, "run")}.`]
      : []),
    "The replies were the recorded ones, so nothing was spent, and this is no evidence of a gain or a loss.",
    ...table([["head", record.head]]),
  ]);
}
