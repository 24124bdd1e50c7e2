import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import * as z from "zod";
import { quoted } from "../../../shell/quoted.js";
import { type BuiltIn, type EnvironmentContext, fileIn, refuse, tool, Unusable } from "./built-in.js";

export const SETUP_FILE = "setup.json";

const Script = z.strictObject({ code: z.string(), language: z.enum(["bash", "python"]).default("bash") });
export type Script = z.infer<typeof Script>;

const Setup = z.strictObject({
  init: z.array(Script).default([]),
  /** The first command of the agent's own shell. */
  start: z.string().optional(),
  /** Run after the answer. Each gets it and the outputs of those before, as arguments. */
  checks: z.array(Script).default([]),
});

const COMMAND_TIMEOUT_S = 60;
const MAX_OUTPUT = 100_000;

/** A shell as root in the task's own system, which lasts for the episode. The scripts are never on its disk. */
export async function shell(context: EnvironmentContext): Promise<BuiltIn> {
  const { init, start, checks } = fileIn(context, SETUP_FILE, Setup);
  const system = new System(context);
  const orFail = async (ran: ReturnType<System["run"]>, problem: string) => {
    const { code, output } = await ran;
    if (code === 0) return;
    await system.stop();
    throw new Unusable(`${problem}${output.trim() && `: ${output.trim().slice(-300)}`}`);
  };
  await orFail(
    system.run(["bash", "-c", "test -w /usr"]),
    "its root needs bash and timeout, and an overlay to write to, which takes bubblewrap 0.11",
  );
  const script = ({ code, language }: Script, values: string[], errors?: string) =>
    system.run(
      language === "python" ? ["python3", "-c", code, ...values] : ["bash", "-c", code, "--", ...values],
      errors,
    );
  const command = (text: string) => system.run(["bash", "-c", KEEPING_STATE, "bash", text]);
  // A failed set-up must stop the task: a check that compares with the example's output could then accept a wrong
  // answer.
  for (const each of init) await orFail(script(each, []), "its init script failed");
  if (start) await command(start);

  let answer: string | undefined;
  const Text = z
    .string()
    .max(30_000)
    .regex(/^[^\0]*$/, "expected no NUL character");
  const tools = {
    bash: tool(
      "Run a command as root. Its folder and its variables last to the next. There is no network.",
      z.object({ command: Text }),
      async (asked) => {
        const { code, output } = await command(asked.command);
        if (code === undefined) refuse("the system has gone down");
        return code === 0
          ? output
          : `${output}\n[${code === TIMED_OUT ? "timed out" : `exit code ${code}`}]`.trimStart();
      },
    ),
    answer: tool(
      "End the task. Give exactly what was asked for, such as one number, or an empty text if nothing was.",
      z.object({ answer: Text }),
      (given) => {
        answer = given.answer;
        return "Received.";
      },
      true,
    ),
  };
  return {
    tools,
    async end() {
      const outputs: string[] = [];
      const codes: (number | null)[] = [];
      for (const each of answer === undefined ? [] : checks) {
        const { code, output } = await script(each, [answer ?? "", ...outputs], "/dev/null");
        outputs.push(output);
        codes.push(code ?? null);
      }
      await system.stop();
      return answer === undefined ? undefined : JSON.stringify({ answer, outputs, codes });
    },
  };
}

const TIMED_OUT = 124;
const OWN = "/run/home";

/**
 * Each command runs in a new shell, so that an exit or a hang affects no other. This script carries the shell's state
 * over.
 */
const KEEPING_STATE = `[ -f ${OWN}/state ] && . ${OWN}/state 2>/dev/null
trap '{ export -p; declare -f; alias; printf "cd %q\\n" "$PWD"; } >${OWN}/state' EXIT
shopt -s expand_aliases; set -a; eval "shift; $1"`;

/** One sandbox, whose first shell takes its commands on standard input. */
class System {
  readonly #stop = new AbortController();
  readonly #exited: Promise<unknown>;
  readonly #input: Promise<Writable | undefined>;
  #received = "";
  #onOutput = () => {};

  constructor(context: EnvironmentContext) {
    let connect = (_input?: Writable) => {};
    this.#input = new Promise((resolve) => (connect = resolve));
    this.#exited = context
      .run({
        script: "export HOME=/root USER=root SHELL=/bin/bash; cd; sh",
        signal: this.#stop.signal,
        connectStdio: (input, output) => {
          output.setEncoding("utf8").on("data", (text: string) => {
            this.#received = (this.#received + text).slice(-2 * MAX_OUTPUT);
            this.#onOutput();
          });
          connect(input);
        },
      })
      .catch(() => {})
      .finally(connect);
  }

  /**
   * Runs one program. Its output goes through a file, as a background process would keep a pipe open. `code` is
   * undefined if the sandbox has ended.
   */
  async run(argv: readonly string[], errors = "&1"): Promise<{ code: number | undefined; output: string }> {
    const mark = randomUUID();
    const file = `${OWN}/output`;
    const done = new RegExp(`${mark} (\\d+)\\n`);
    const answered = new Promise<void>((resolve) => (this.#onOutput = () => done.test(this.#received) && resolve()));
    const hung = setTimeout(() => this.#stop.abort(), (COMMAND_TIMEOUT_S + 10) * 1000);
    this.#received = "";
    (await this.#input)?.write(
      `timeout -k 1 ${COMMAND_TIMEOUT_S} ${argv.map((word) => quoted(word.replaceAll("\0", ""))).join(" ")} </dev/null >${file} 2>${errors}
      code=$?; head -c ${MAX_OUTPUT} ${file}; rm -f ${file}; echo "${mark} $code"\n`,
    );
    await Promise.race([answered, this.#exited]);
    clearTimeout(hung);
    const [output = "", code] = this.#received.split(done);
    return { code: code === undefined ? undefined : Number(code), output };
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    await this.#exited;
  }
}
