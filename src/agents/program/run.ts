import * as z from "zod";
import { isTreePath } from "../../../shell/tree.js";
import { guestText, PROGRAM_FILE, TOOL_LOOP } from "../../harness/guests.js";
import { describeCall } from "../../record/episode.js";
import type { WorkEnding } from "../../record/events.js";
import type { Probed, Trace } from "../../record/trace.js";
import { SCHEMA_FILE } from "../../tasks/rules/sql.js";
import { REPLY_FILE } from "../../tasks/task.js";
import { capability, Messages, promptFrom, Refused, runGuest, Text } from "../capabilities.js";
import { runCapability } from "../commands.js";
import { excerpt, fenced } from "../excerpt.js";
import { GUEST_LIMITS, GuestFailure } from "../guest.js";
import { ordinaryPaths, wholeInstructions } from "../harness-files.js";
import { requestOf, writeReply } from "../oneshot/run.js";
import { query, test } from "../probes.js";
import { callCapability, withSession } from "../session.js";

const LIMITS = { ...GUEST_LIMITS, answer: 8_000_000 };
const MAX_TRACED = 1500;

class Ended extends Error {
  constructor(
    readonly ending: WorkEnding,
    text = "",
  ) {
    super(text);
  }
}

/** Runs the harness's agent.js, whose `solve` has the model and the task's label-free probes. */
export const program = withSession(async (job, session) => {
  const { workspace, store, harness, clock } = job;
  const {
    instructions,
    text: request,
    target,
    writes,
  } = session
    ? {
        instructions: wholeInstructions(workspace),
        text: session.prompt,
        target: undefined,
        writes: false,
      }
    : requestOf(job);
  const start = workspace.tree;
  const trace: Trace = { steps: [], samples: [] };
  let calls = 0;
  let said = "";
  const traced = <T>(did: string, given: string, got: T): T => {
    const cut = (value: unknown) => excerpt(typeof value === "string" ? value : JSON.stringify(value), MAX_TRACED);
    trace.steps.push({ did, given: cut(given.replace(request, "<task.request>")), got: cut(got) });
    return got;
  };
  const ask = async (messages: Messages): Promise<string> => {
    if (++calls > job.contract.limits.turns) throw new Ended("out-of-turns");
    const { ending, text, sample } = await job.converse({ prompt: promptFrom(messages), isGuest: true });
    if (sample) trace.samples.push(sample);
    if (ending === "over-budget") throw new Ended(ending);
    if (ending === "refused") throw new Refused(`the request was refused: ${text}`);
    return text;
  };
  const probe = async (name: string, given: string, effect: () => Promise<Probed>): Promise<Probed> =>
    JSON.parse(await job.act(name, given, async () => JSON.stringify(await effect())));
  const tested = () => probe("test", "", () => test(job, target));

  const capabilities = {
    model: capability("model", z.tuple([Messages]), async (messages) =>
      traced("model", messages.map(({ content }) => content).join("\n\n"), await ask(messages)),
    ),
    submit: capability("submit", z.tuple([Text]), (reply) => {
      said = reply;
      if (!writes && !session && job.mode === "work") workspace.write(REPLY_FILE, reply);
      return traced("submit", "", writes ? writeReply(job, reply, target) : [REPLY_FILE]);
    }),
    read: capability(
      "read",
      z.tuple([z.string()]),
      (path) => (isTreePath(path) ? workspace.read(path) : undefined) ?? null,
    ),
    test: capability("test", z.tuple([]), async () => traced("test", "", await tested())),
    query: capability("query", z.tuple([Text]), async (sql) =>
      traced("query", sql, await probe("query", sql, () => query(job, sql))),
    ),
    run: runCapability(job, { after: (command, ran) => traced("run", command, ran) }),
    ...(session && {
      call: callCapability({
        ...session,
        call: async (name, input) => traced("call", describeCall({ name, input }), await session.call(name, input)),
      }),
    }),
    explain: capability("explain", z.tuple([Text.min(1)]), async (answer) =>
      traced(
        "explain",
        answer,
        await ask([{ role: "user", content: explaining(answer, workspace.read(SCHEMA_FILE)) }]),
      ),
    ),
  };
  const given = {
    prompt: job.prompt,
    ...(session && { tools: session.tools }),
    request,
    instructions,
    target: target ?? null,
    files: ordinaryPaths(workspace).slice(0, 10_000),
  };

  let ending: WorkEnding = "finished";
  try {
    const source = guestText(harness, PROGRAM_FILE, store, session && TOOL_LOOP);
    const reply = await runGuest({
      name: PROGRAM_FILE,
      source,
      main: MAIN,
      given,
      capabilities,
      limits: LIMITS,
      job,
    });
    // A list is what `return host.submit(text)` gives.
    if (typeof reply === "string") await capabilities.submit([reply]);
    else if (reply !== undefined && reply !== null && !Array.isArray(reply))
      throw new GuestFailure("solve must return a text, or nothing");
    if (!session && workspace.tree === start && job.mode === "work") ending = "no-answer";
  } catch (error) {
    if (error instanceof Ended) ending = error.ending;
    else if (clock.signal.aborted && error instanceof GuestFailure) ending = "timed-out";
    else if (error instanceof GuestFailure || error instanceof Refused) {
      ending = "guest-failed";
      said = `${PROGRAM_FILE} failed: ${error.message}`;
    } else throw error;
  }
  if (job.isBlind && !session && ending !== "timed-out") trace.final = await tested();
  return { ending, said, trace };
});

const MAIN = "({ solve }, task, host) => solve(task, host)";

/** The prompt for `explain`. It leaves out the task's question, so that the explanation rests on the answer alone. */
const explaining = (answer: string, schema: string | undefined): string =>
  `${schema ? `${fenced(excerpt(schema, 8000), "sql")}\n\n` : ""}Say in plain words what this computes, as the question that it answers:\n\n${fenced(answer)}`;
