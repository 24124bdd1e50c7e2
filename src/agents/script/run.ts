import pLimit from "p-limit";
import { isLiteral } from "../../../shell/guard.js";
import { sameEntry } from "../../../shell/tree.js";
import { CONSTITUTION_FILE, guestText, STEP_FILE } from "../../harness/guests.js";
import { plainText } from "../../harness/instructions.js";
import type { WorkEnding } from "../../record/events.js";
import type { InvocationOutcome } from "../../record/invocations.js";
import { ANSWER_FILE, INPUT_FILES, REPLY_FILE } from "../../tasks/task.js";
import type { Session } from "../agent.js";
import { instructionsFor } from "../harness-files.js";
import { withSession } from "../session.js";
import { MAX_HANDED, MAX_INPUT } from "./execute.js";
import { Invocation, type SharedState } from "./invocation.js";

/** An agent that acts only by writing scripts, and may delegate work to copies of itself. */
export const script = withSession(async (job, session) => {
  const { workspace, harness, store, task, contract } = job;
  const limits = contract.limits.script;
  if (!limits) throw new Error("The contract has no limits for the script agent.");
  const file = INPUT_FILES.find((path) => workspace.tree.has(path));
  const input = file ? workspace.read(file) : "";
  if (input === undefined) return { ending: "impeded", said: `${file} is not UTF-8 text.` };
  if (input.length > MAX_INPUT)
    return { ending: "impeded", said: `The input is over the limit of ${MAX_INPUT} characters.` };
  const [only, other] = task.settings.write ?? (task.prompt.includes(ANSWER_FILE) ? [ANSWER_FILE] : []);
  const target = !session && only && !other && isLiteral(only) ? only : undefined;
  const before = workspace.tree.get(target ?? "");

  const shared: SharedState = {
    limits,
    slots: pLimit(limits.parallel),
    instructions: [
      ...instructionsFor(workspace, "whole"),
      ...(session ? [describeTools(session)] : []),
      ...(target && target !== REPLY_FILE
        ? [`Unless a command has changed ${target}, the first agent's answer becomes the whole of that file.`]
        : []),
    ].join("\n\n"),
    session,
    stop: undefined,
  };
  const constitution = guestText(harness, CONSTITUTION_FILE, store);
  const source = guestText(harness, STEP_FILE, store);
  const root = {
    id: "0",
    prompt: session?.prompt ?? job.prompt,
    input: plainText(input),
    constitution,
    source,
    depth: 0,
    allowance: limits.invocations,
    characters: MAX_HANDED,
  };
  const { outcome, answer } = await new Invocation(job.branch("0", { by: "0" }), shared, root).run();
  if (outcome === "answered" && target && sameEntry(workspace.tree.get(target), before))
    workspace.write(target, answer);
  return { ending: ENDINGS[outcome], said: answer };
});

const describeTools = ({ tools }: Session): string =>
  `The task is done in an environment. await call(NAME, INPUT) calls one of its tools, and gives { text, error, done }. Once done is true, answer. The tools are:\n${tools
    .map(({ name, description, schema }) => `- ${name}: ${description}\n  ${JSON.stringify(schema)}`)
    .join("\n")}`;

const ENDINGS: Readonly<Record<InvocationOutcome, WorkEnding>> = {
  answered: "finished",
  impeded: "impeded",
  "out-of-steps": "out-of-turns",
  "no-script": "no-answer",
  "step-failed": "guest-failed",
  refused: "refused",
  "timed-out": "timed-out",
  "over-budget": "over-budget",
};
