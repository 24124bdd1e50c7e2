import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import * as z from "zod";
import { Stop } from "../../shell/stop.js";
import { Raises } from "../experiment/amend.js";
import { type LiveOptions, replayExperiment, resumeExperiment, startExperiment } from "../experiment/experiment.js";
import { LOCAL_JOBS, QUEUED_JOBS, queueRunnerFor } from "../experiment/queue-option.js";
import { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import { check } from "../input/json.js";
import { type Code, codeFor, codeOf } from "../methods/custom/code.js";
import { draftCustom, requireMethod } from "../methods/custom/draft.js";
import type { Method, Params } from "../methods/custom/types.js";
import { method as builtIn } from "../methods/methods.js";
import { draftProbe } from "../methods/probe/draft.js";
import { ProbeFile } from "../methods/probe/file.js";
import type { ExperimentRecord } from "../record/record.js";
import { type SummaryOf, summarise } from "../record/summary.js";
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
export type Result = SummaryOf<"custom">;

const Pass = z.strictObject({
  jobs: z.int().min(1).max(100_000).optional(),
  queue: z.string().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});
const Experiment = Pass.extend(Settings.omit({ harness: true, layersOff: true }).shape).extend({
  tasks: z.string().min(1),
  harnesses: z.array(z.string().min(1)).default(["none"]),
  params: z.record(z.string(), z.json()).default({}),
  out: z.string().min(1).optional(),
});
const Probing = Experiment.pick({ out: true, jobs: true }).extend({ folder: z.string().optional() });
const Resume = Pass.extend(Raises.pick({ maxUsd: true, maxTokens: true, retryFor: true }).shape);

/** Does what `ralph method` does. A cap or a fault is no error: the result's `status` says so, and it can be resumed. */
export async function experiment<P extends Params>(method: Method<P>, options: ExperimentOptions<P>): Promise<Result> {
  const own = requireMethod(method, "experiment");
  const { tasks, harnesses, params, out, jobs, queue, signal, ...settings } = valid("experiment", Experiment, options);
  const proposal = draftCustom(own, { suite: tasks, harnesses, params, slice: new Slice() }, settings);
  const code = codeOf(own, queue !== undefined);
  return conducted(code, { jobs, queue, signal }, (conduct) =>
    startExperiment(proposal, out, conduct),
  ) as Promise<Result>;
}

export async function resume<P extends Params>(
  method: Method<P>,
  dir: string,
  options: ResumeOptions = {},
): Promise<Result> {
  const { jobs, queue, signal, ...raises } = valid("resume", Resume, options);
  const code = codeFor(resolve(dir), requireMethod(method, "resume"), queue !== undefined);
  return conducted(code, { jobs, queue, signal }, (conduct) =>
    resumeExperiment(resolve(dir), raises, conduct),
  ) as Promise<Result>;
}

/** Runs and spends nothing. It throws at the first decision that does not come out as recorded. */
export async function replay<P extends Params>(method: Method<P>, dir: string): Promise<Result> {
  const code = codeFor(resolve(dir), requireMethod(method, "replay"));
  return summarise(await replayExperiment(resolve(dir), code.method)) as Result;
}

/** What a probe's JSON file holds. */
export type Probe = z.input<typeof ProbeFile>;
export type Readout = SummaryOf<"probe">;

export interface ProbeOptions {
  /** Where the probe's paths start. The default is the working folder. */
  readonly folder?: string;
  readonly out?: string | undefined;
  readonly jobs?: number;
}

/** Does what `ralph probe` does, and gives what its `--json` prints. */
export async function probe(declared: Probe, options: ProbeOptions = {}): Promise<Readout> {
  const { folder = ".", out, jobs } = valid("probe", Probing, options);
  const proposal = draftProbe(valid("probe", ProbeFile, declared), resolve(folder, "probe"), {});
  return conducted({ method: builtIn }, { jobs }, (conduct) =>
    startExperiment(proposal, out, conduct),
  ) as Promise<Readout>;
}

function valid<T>(call: string, schema: z.ZodType<T>, value: unknown): T {
  const checked = check(schema, value);
  if (!checked.ok) throw new InputError(`${call}: ${checked.error}`);
  return checked.value;
}

/** Unlike a command, a library call prints nothing and takes no signals. */
async function conducted(
  code: Code,
  { jobs, queue, signal }: CallOptions,
  pass: (conduct: LiveOptions) => Promise<ExperimentRecord>,
) {
  const { openRunner, leave } = await queueRunnerFor({ queue }, () => {});
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  const stop = () => interrupt.abort(new Stop("interrupted", "it was stopped by its caller"));
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  try {
    const conduct = {
      ...code,
      openRunner,
      jobs: jobs ?? (openRunner ? QUEUED_JOBS : LOCAL_JOBS),
      interrupt: interrupt.signal,
    };
    return summarise(await pass(conduct));
  } finally {
    signal?.removeEventListener("abort", stop);
    leave?.();
  }
}
