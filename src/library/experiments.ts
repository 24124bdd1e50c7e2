import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import * as z from "zod";
import { Stop } from "../../shell/stop.js";
import { Raises } from "../experiment/amend.js";
import { type LiveOptions, resumeExperiment, startExperiment } from "../experiment/experiment.js";
import { RUNNER_SETTINGS } from "../experiment/pass-settings.js";
import { defaultJobs, queueRunnerFor } from "../experiment/queue-option.js";
import { replayExperiment } from "../experiment/replay.js";
import { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import { check } from "../input/json.js";
import { codeFor, codeOf, type UserCode } from "../methods/custom/code.js";
import { draftCustom, requireMethod } from "../methods/custom/draft.js";
import type { CustomResult } from "../methods/custom/summary.js";
import type { Params, UserMethod } from "../methods/custom/user-method.js";
import { draftProbe } from "../methods/probe/draft.js";
import { ProbeFile } from "../methods/probe/file.js";
import type { ProbeResult } from "../methods/probe/summary.js";
import { METHODS } from "../methods/registry.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Summary } from "../report/method.js";
import { resultOf } from "../report/summary.js";
import { Slice } from "../tasks/slice.js";

/** What may differ from one pass to the next. */
interface CallOptions {
  readonly jobs?: number | undefined;
  /** The Redis or Valkey server of the workers. */
  readonly queue?: string | undefined;
  /** Stops the experiment in order, with the status `interrupted`. */
  readonly signal?: AbortSignal | undefined;
}

/** The shared flags in camel case, as an experiment file has them. */
export type ExperimentOptions<P extends Params = Params> = CallOptions &
  Omit<z.input<typeof Settings>, "harness" | "layersOff"> & {
    readonly tasks: string;
    readonly harnesses?: readonly string[];
    readonly params?: Partial<P>;
    readonly out?: string | undefined;
  };
export type ResumeOptions = CallOptions & Pick<Raises, "maxUsd" | "maxTokens" | "retryFor">;

/** What `ralph method --json` prints. */
export type Result = Summary<CustomResult & { method: "custom" }>;

const Pass = z.strictObject({
  jobs: RUNNER_SETTINGS.jobs,
  queue: RUNNER_SETTINGS.queue,
  signal: z.instanceof(AbortSignal).optional(),
});
const Experiment = Pass.extend(Settings.omit({ harness: true, layersOff: true }).shape).extend({
  tasks: z.string().min(1),
  harnesses: z.array(z.string().min(1)).default(["none"]),
  params: z.record(z.string(), z.json()).default({}),
  out: z.string().min(1).optional(),
});
const ProbeCallOptions = Experiment.pick({ out: true, jobs: true }).extend({ folder: z.string().optional() });
const Resume = Pass.extend(Raises.pick({ maxUsd: true, maxTokens: true, retryFor: true }).shape);

/** Does what `ralph method` does. A cap or a fault is no error: the result's `status` says so, and it can be resumed. */
export async function experiment<P extends Params>(
  method: UserMethod<P>,
  options: ExperimentOptions<P>,
): Promise<Result> {
  const own = requireMethod(method, "experiment");
  const { tasks, harnesses, params, out, jobs, queue, signal, ...settings } = valid("experiment", Experiment, options);
  const draft = draftCustom(own, { suite: tasks, harnesses, params, out, slice: new Slice() }, settings);
  const code = codeOf(own, queue !== undefined);
  return runPass(code, { jobs, queue, signal }, (options) => startExperiment(draft, out, options)) as Promise<Result>;
}

export async function resume<P extends Params>(
  method: UserMethod<P>,
  dir: string,
  options: ResumeOptions = {},
): Promise<Result> {
  const { jobs, queue, signal, ...raises } = valid("resume", Resume, options);
  const code = codeFor(resolve(dir), requireMethod(method, "resume"), queue !== undefined);
  return runPass(code, { jobs, queue, signal }, (options) =>
    resumeExperiment(resolve(dir), raises, options),
  ) as Promise<Result>;
}

/** Runs and spends nothing. It throws at the first decision that does not come out as recorded. */
export async function replay<P extends Params>(method: UserMethod<P>, dir: string): Promise<Result> {
  const code = codeFor(resolve(dir), requireMethod(method, "replay"));
  return resultOf(await replayExperiment(resolve(dir), { methods: METHODS, ...code }), METHODS).summary as Result;
}

/** What a probe's JSON file holds. */
export type Probe = z.input<typeof ProbeFile>;
export type Readout = Summary<ProbeResult & { method: "probe" }>;

export interface ProbeOptions {
  /** Where the probe's paths start. The default is the working folder. */
  readonly folder?: string;
  readonly out?: string | undefined;
  readonly jobs?: number;
}

/** Does what `ralph probe` does, and gives what its `--json` prints. */
export async function probe(declared: Probe, options: ProbeOptions = {}): Promise<Readout> {
  const { folder = ".", out, jobs } = valid("probe", ProbeCallOptions, options);
  const draft = draftProbe(valid("probe", ProbeFile, declared), resolve(folder, "probe"), {});
  return runPass({}, { jobs }, (options) => startExperiment(draft, out, options)) as Promise<Readout>;
}

function valid<T>(call: string, schema: z.ZodType<T>, value: unknown): T {
  const checked = check(schema, value);
  if (!checked.ok) throw new InputError(`${call}: ${checked.error}`);
  return checked.value;
}

/** Unlike a command, a library call prints nothing and takes no signals. */
async function runPass(
  code: UserCode,
  { jobs, queue, signal }: CallOptions,
  pass: (options: LiveOptions) => Promise<ExperimentRecord>,
) {
  const { openRunner, workersKeys, leave } = await queueRunnerFor({ queue }, () => {});
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  const stop = () => interrupt.abort(new Stop("interrupted", "it was stopped by its caller"));
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  try {
    const options = {
      ...code,
      methods: METHODS,
      openRunner,
      workersKeys,
      jobs: jobs ?? defaultJobs(queue),
      interrupt: interrupt.signal,
    };
    return resultOf(await pass(options), METHODS).summary;
  } finally {
    signal?.removeEventListener("abort", stop);
    leave?.();
  }
}
