import * as z from "zod";
import type { Job } from "./agent.js";
import { type Capability, capability, Refused } from "./capabilities.js";
import { excerpt } from "./excerpt.js";
import { runCommand } from "./toolbox.js";

const MAX_OUTPUT = 1_000_000;
const MAX_STDIN = 64_000_000;

const Command = z
  .string()
  .max(30_000)
  .regex(/^[^\0]*$/, "expected no NUL character");
const Options = z.strictObject({ stdin: z.string().optional(), timeoutS: z.number().positive().max(3600).optional() });

interface CommandResult {
  readonly output: string;
  readonly exitCode: number | null;
}

/** `run(command, { stdin, timeoutS })` for guest code: one durable command in the sandbox. */
export function runCapability(
  job: Job,
  hooks: { before?(text: string): Promise<void>; after(command: string, ran: CommandResult): unknown },
): Capability {
  let fed = 0;
  return capability("run", z.tuple([Command, Options.optional()]), async (command, options?) => {
    fed += options?.stdin?.length ?? 0;
    if (fed > MAX_STDIN) throw new Refused(`run: the limit for all standard input together is ${MAX_STDIN} characters`);
    await hooks.before?.(options?.stdin ? `${command}\n${options.stdin}` : command);
    const ran: CommandResult = JSON.parse(
      await job.act("run", JSON.stringify({ command, ...options }), async () => {
        const { output, exitCode } = await runCommand(job, { command, ...options });
        return JSON.stringify({ output: excerpt(output, MAX_OUTPUT), exitCode });
      }),
    );
    hooks.after(command, ran);
    return ran;
  });
}
