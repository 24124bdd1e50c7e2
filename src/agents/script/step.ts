import * as z from "zod";
import { STEP_FILE } from "../../harness/guests.js";
import type { InvocationOutcome, ScriptLimits, Signal } from "../../record/invocations.js";
import type { Job } from "../agent.js";
import { capability, Messages, promptFrom, Refused, runGuest } from "../capabilities.js";
import { GUEST_LIMITS, GuestFailure } from "../guest.js";
import { replyReaderOf } from "../replies/reader.js";
import { MAX_FEEDBACK, MAX_PROMPT } from "./execute.js";
import { scriptIn } from "./reply.js";

/** The model calls that one step function may make, without their retries. */
const MAX_CALLS = 4;
const MAX_SCRIPT = 100_000;

/** What step.js is given. */
export interface State {
  readonly prompt: string;
  readonly constitution: string;
  /** Its own source. */
  readonly source: string;
  /** The harness's AGENTS.md and skills. */
  readonly instructions: string;
  readonly inputLength: number;
  readonly depthLeft: number;
  readonly stepsLeft: number;
  readonly history: readonly { script: string; feedback: string }[];
}

interface StepObserver {
  raise(signal: Signal): Promise<void>;
  /** Sees the text of each request. */
  sent(text: string): void;
}

type StepResult = { script: string } | { outcome: InvocationOutcome; text: string };

class Ended extends Error {
  constructor(
    readonly outcome: InvocationOutcome,
    text = "",
  ) {
    super(text);
  }
}

/**
 * Runs the harness's step function, which returns the next script. Its model calls go through the host, which extracts
 * the script from each reply.
 */
export async function nextScript(
  job: Job,
  state: State,
  limits: ScriptLimits,
  observer: StepObserver,
): Promise<StepResult> {
  let calls = 0;
  const model = capability("model", z.tuple([Messages]), async (messages) => {
    if (++calls > MAX_CALLS) throw new Refused(`a step may call the model ${MAX_CALLS} times`);
    observer.sent(messages.map(({ content }) => content).join("\n"));
    for (let tries = 0; tries <= limits.retries; tries++) {
      const asked = messages.map((message, index) =>
        tries > 0 && index === messages.length - 1
          ? { ...message, content: `${message.content}\n\n${AGAIN}` }
          : message,
      );
      const { ending, text, content } = await job.converse({ prompt: promptFrom(asked), isGuest: true });
      if (ending === "refused" || ending === "over-budget") throw new Ended(ending, text);
      const made = content.flatMap((part) => (part.type === "tool-call" ? `${part.toolName}(${part.input})` : []));
      const found = made.length === 0 ? scriptIn(text, replyReaderOf(job.contract)) : undefined;
      const raw = job.store.put([text, ...made].filter(Boolean).join("\n"));
      // A script that was closed before the reply was cut off is whole.
      if (found && (ending === "finished" || !text.trimEnd().endsWith(found.script))) {
        if (found.after) await observer.raise({ kind: found.after, raw, executed: job.store.put(found.script) });
        return found.script;
      }
      await observer.raise({
        kind: "discarded",
        why: made.length > 0 ? "tool-call" : ending === "cut-off" ? ending : "no-script",
        raw,
      });
    }
    throw new Ended("no-script", "no reply held a script");
  });
  try {
    const given = { ...state, guide: GUIDE };
    const script = await runGuest({
      name: STEP_FILE,
      source: state.source,
      main: MAIN,
      given,
      capabilities: { model },
      limits: GUEST_LIMITS,
      job,
    });
    if (typeof script === "string" && script.length <= MAX_SCRIPT) return { script };
    throw new GuestFailure(`step must return a script of at most ${MAX_SCRIPT} characters`);
  } catch (error) {
    if (error instanceof Ended) return { outcome: error.outcome, text: error.message };
    if (!(error instanceof GuestFailure)) throw error;
    return job.clock.signal.aborted
      ? { outcome: "timed-out", text: "" }
      : { outcome: "step-failed", text: `${STEP_FILE} failed: ${error.message}` };
  }
}

const MAIN = `({ step }, state, host) => {
  if (typeof step !== "function") throw new TypeError("it exports no function named step");
  return step(state, host);
}`;

const AGAIN = "Your last reply was discarded. Reply with one JavaScript code block, and nothing else.";

/** What the host offers a script. A step function may leave it out of the request, and cannot change it. */
const GUIDE = `You act only by replying with one JavaScript code block. It is run, and the value of its last statement, or its \
error, comes back to you alone, cut to ${MAX_FEEDBACK} characters. Write nothing after it. Variables do not last to the next script.

- input: the task's text, as a string. It may be far too long to look at whole.
- last: the value of your last script.
- await run(command, { stdin }): a shell command in the workspace, with no network. It gives { output, exitCode }.
- answer(value) ends your work with that answer. impede(reason) ends it with none.
- invoke(prompt, { input, constitution, harness }) starts a child like you after this script, with a prompt of at most \
${MAX_PROMPT} characters. Once all have ended, your next script finds them in children, as [{ outcome, answer }]. A child has \
no input unless you give one. It works on a copy of the workspace, and the files that it changes replace yours. It has your constitution and your step function, the strings constitution and harness, unless you give others.
- mark(item, label) records your judgment of one item, by its number or name.
- report(text) tells the people who read the record something that they should know.`;
