import type { Exit } from "../../../shell/sandbox.js";
import type { WorkEnding } from "../../record/events.js";
import type { Agent, Job } from "../agent.js";
import type { GracePeriod } from "../clis/grace-period.js";

/** Any program: it runs by `sh -c` in the workspace, with the prompt on its standard input. */
export const command: Agent = async (job) => {
  const { ending, exit, problem } = await runProgram(job, job.contract.agent?.command ?? "");
  const status = exit.exitCode !== 0 && !stopOf(exit) && `[exit code ${exit.exitCode}]`;
  return { ending, said: [exit.output.trimEnd(), problem, status].filter(Boolean).join("\n") };
};

/** What a coding CLI needs in addition to what any program gets. */
interface ForCli {
  /** Further environment variables. */
  env(origin: string, token: string): Record<string, string>;
  readonly grace: GracePeriod;
}

/** Runs another program with the gateway open to it, if the contract has a model. */
export async function runProgram(
  { contract: { model }, workspace, clock, prompt, serve }: Job,
  script: string,
  { env, grace }: Partial<ForCli> = {},
): Promise<{ ending: WorkEnding; exit: Exit; problem: string | undefined; isRejected: boolean; calls: number }> {
  const served = model ? await serve() : undefined;
  if (served) grace?.waitFor(served.idleMs);
  const exit = await workspace
    .run({
      script,
      input: prompt,
      signal: AbortSignal.any([clock.signal, served?.halted ?? [], grace?.expired ?? []].flat()),
      onOutput: grace?.read,
      gateway: served && {
        socket: served.socket,
        env: (origin) => ({
          OPENAI_BASE_URL: `${origin}/v1`,
          ANTHROPIC_BASE_URL: origin,
          OPENAI_API_KEY: served.token,
          ANTHROPIC_API_KEY: served.token,
          RALPH_MODEL: model?.name ?? "",
          ...env?.(origin, served.token),
        }),
      },
    })
    .catch(async (error) => {
      await served?.close().catch(() => {});
      throw error;
    });
  // The gateway knows why a program stopped. Exit codes differ from one program to the next, and can lie.
  const { ending, problem, isRejected = false, spend } = (await served?.close()) ?? {};
  const own = stopOf(exit, grace) ?? (exit.exitCode === 126 || exit.exitCode === 127 ? "cannot-start" : "finished");
  return { ending: ending ?? own, exit, problem, isRejected, calls: spend?.calls ?? 0 };
}

/** Why the host ended a program, if it did so before the program had finished. */
export const stopOf = ({ aborted, exceeded }: Exit, grace?: GracePeriod): WorkEnding | undefined =>
  exceeded ? "over-limit" : aborted && !grace?.hasResult ? "timed-out" : undefined;
