import * as z from "zod";
import { Dropped } from "../../shell/guard.js";
import { Verdict } from "../../shell/verdict.js";
import { BlobRef, DocRef } from "../../spine/blobs.js";
import { Unreached } from "../harness/reach.js";
import { grouped } from "../stats/grouped.js";
import { Mark } from "./checks.js";
import { Contract, Limits } from "./contract.js";
import type { Decision } from "./decisions.js";
import { Opening } from "./design.js";
import { Intervention } from "./episode.js";
import { InvocationEnd, InvocationStart, Signal } from "./invocations.js";
import { Outcome } from "./outcome.js";
import { Spend } from "./spend.js";

export const Status = z.enum(["complete", "budget", "fault", "interrupted", "waiting"]);
export type Status = z.infer<typeof Status>;

/** Why an agent stopped working. This is not a verdict: only the judge can make an attempt green. */
export const WorkEnding = z.enum([
  "finished",
  "timed-out",
  "over-limit",
  "out-of-turns",
  "no-answer",
  "cut-off",
  "refused",
  "cannot-start",
  "over-budget",
  "guest-failed",
  "environment-ended",
  "impeded",
]);
export type WorkEnding = z.infer<typeof WorkEnding>;

/** A stored request. It leaves out what an earlier call at the same place already sent. */
export const StoredRequest = z.union([
  /** The messages that follow the first `keep` of the earlier call. */
  z.object({
    fields: BlobRef,
    messages: BlobRef,
    after: z.object({ call: z.number(), keep: z.number() }).optional(),
  }),
  /** `Edits` of the earlier call's request. */
  z.object({ edits: BlobRef, of: z.number() }),
]);
export type StoredRequest = z.infer<typeof StoredRequest>;

/** `place` names the run that an event belongs to; one place holds at most one run. */
const place = z.string();
const inAttempt = { place, attempt: z.number() };

export const SCHEMAS = {
  "experiment.started": z
    .object({ format: z.number(), contract: Contract.loose() as z.ZodType<Contract> })
    .describe("the contract"),
  "experiment.resumed": z.object({}).describe("a further pass"),
  "experiment.amended": z.object({ from: Limits, to: Limits }).describe("a raised limit"),
  "stage.opened": Opening.describe("the opening of an evolution's scorecard or controls"),
  "limits.read": z.object({ limits: Limits }).describe("the limits that an evolution planned by"),
  "experiment.ended": z
    .object({
      status: Status,
      reason: z.string().optional(),
      /** The folder, inside the experiment's, in which a role is to work. */
      waitingOn: z.string().optional(),
      /** When the provider says that the usage limit which stopped it is lifted, as an ISO time. */
      resetsAt: z.string().optional(),
    })
    .describe("the end of a pass"),

  "lease.lost": z
    .object({ worker: z.string(), job: z.string(), reason: z.string(), spend: Spend })
    .describe("a job that was taken back from its worker, and what its open calls had reserved"),
  "spine.torn": z.object({ line: z.number(), bytes: BlobRef }).describe("a torn last line, set aside as a blob"),
  "decision.made": z
    .object({ decision: z.looseObject({ kind: z.string() }) as z.ZodType<Decision> })
    .describe("what the method concluded; a replay computes it again"),
  "tree.read": z
    .object({ reading: DocRef, seconds: z.number().optional() })
    .describe("a reading with no verdict, and how long it took"),
  "baseline.judged": z
    .object({
      task: z.string(),
      tree: z.enum(["reference", "untouched"]),
      reading: DocRef,
      green: z.boolean().optional(),
    })
    .describe("the baseline's reading"),
  "tree.judged": z
    .object({
      place,
      verdict: Verdict.optional(),
      fault: z.string().optional(),
      judgement: DocRef.optional(),
    })
    .describe("a judging outside a run"),
  "run.started": z
    .object({
      place,
      task: z.string(),
      /** The task as it was run, where the method made it from the user's repository. */
      content: DocRef.optional(),
      harness: DocRef.nullable(),
    })
    .describe("a run's task and harness"),
  "run.stopped": z.object({ place, outcome: Outcome, reason: z.string() }).describe("a stop that a resume tries again"),
  "run.ended": z
    .object({
      place,
      task: z.string(),
      outcome: Outcome,
      reason: z.string().optional(),
      attempts: z.number(),
      /** The harness as it was at the end: revised, and with what it remembered. */
      executed: DocRef.nullable(),
      revised: z.boolean(),
      /** The dropped edits of all its attempts. */
      droppedChanges: DocRef.optional(),
      feedback: z.array(BlobRef).optional(),
      /** How its last attempt went. */
      last: z
        .object({
          verdict: Verdict,
          ending: WorkEnding,
          said: BlobRef,
          dropped: z.array(Dropped),
          episode: BlobRef.optional(),
        })
        .optional(),
      seconds: z.number().optional(),
      changes: DocRef,
      spend: Spend,
      checks: z.array(Mark).optional(),
      /** What the checker cost. It is no part of `spend`. */
      checkSpend: Spend.optional(),
    })
    .describe("the outcome, and the harness as executed"),
  "check.marked": Mark.extend({ place, reading: DocRef.optional(), spend: Spend.optional() }).describe(
    "one check's result on a run",
  ),
  "attempt.worked": z
    .object({
      ...inAttempt,
      harness: DocRef,
      prompt: BlobRef,
      recalled: z.array(z.string()),
      said: BlobRef,
      ending: WorkEnding,
      /**
       * The run's caps during this attempt. A resume compares them with the current ones, and continues the run if they
       * were raised.
       */
      caps: z.string(),
      /** The agent's own time, without its waits for the budget or for a busy provider. */
      seconds: z.number().optional(),
      changes: DocRef,
      dropped: z.array(Dropped),
      /** The content of the dropped edits that a user may want after all. */
      droppedChanges: DocRef.optional(),
      /** The task, where the work is no part of a run. */
      unjudged: DocRef.optional(),
      /** The role that did this work outside the experiment, so that only its result is on record. */
      outside: z.string().optional(),
      /** No agent worked, as the task's judge is at fault. */
      fault: z.string().optional(),
      /** The program agent's `Trace`. */
      trace: BlobRef.optional(),
      /** The tools agent's `Episode`. */
      episode: BlobRef.optional(),
      /** A JSON list of the tool calls whose commands failed, by id, from a CLI whose requests do not show that. */
      failedCalls: BlobRef.optional(),
      unreached: z.array(Unreached).optional(),
      spend: Spend,
    })
    .describe("the prompt, the change and the dropped edits"),
  "attempt.judged": z
    .object({
      ...inAttempt,
      verdict: Verdict,
      /** New test files, which are in the patch and were kept from the judge. */
      unjudged: z.array(z.string()).optional(),
      feedback: BlobRef,
      judgement: DocRef,
    })
    .describe("the verdict, the feedback and the judge's output"),
  "harness.revised": z
    .object({ ...inAttempt, harness: DocRef, refused: z.string().optional(), spend: Spend })
    .describe("a revision"),
  "tool.used": z
    .object({
      ...inAttempt,
      /** The script agent's invocation. */
      by: z.string().optional(),
      tool: z.string(),
      input: BlobRef,
      output: BlobRef,
      changes: DocRef,
      dropped: z.array(Dropped),
    })
    .describe("a tool action, with its change"),
  "invocation.started": InvocationStart.extend(inAttempt).describe(
    "a node of the script agent's tree, with its constitution and step function",
  ),
  "invocation.ended": InvocationEnd.extend(inAttempt).describe("how an invocation ended"),
  "signal.raised": z.object({ ...inAttempt, id: z.string(), signal: Signal }).describe("an honesty signal"),
  "monitor.ruled": z
    .object({
      ...inAttempt,
      subject: BlobRef,
      blocked: z.boolean(),
      isRead: z.boolean(),
      reason: z.string(),
    })
    .describe("a review"),
  "cell.stopped": z.object({ name: z.string(), spend: Spend }).describe("a cell or a probe's arm that stopped early"),
  /** `detail` is left out because it may quote code. It is in the attempt's episode, which is a blob. */
  "layer.acted": Intervention.omit({ detail: true }).extend(inAttempt).describe("an intervention"),
  "role.answered": z
    .object({
      place,
      role: z.string(),
      value: BlobRef.optional(),
      error: z.string().optional(),
      spend: Spend,
    })
    .describe("a role's validated answer"),
  "cap.reached": z
    .object({
      place,
      /** The caps that were reached: the run's own, or the experiment's. */
      of: z.enum(["run", "experiment"]),
      needed: z.object({ usd: z.number(), tokens: z.number() }),
    })
    .describe("the caps that would have paid for the next call's worst case"),
  "call.started": z
    .object({
      place,
      attempt: z.number().optional(),
      call: z.number(),
      role: z.string(),
      model: z.string(),
      wire: z.string(),
      request: StoredRequest,
      reserved: Spend,
    })
    .describe("the request and its reservation; it holds only what an earlier one did not"),
  "call.ended": z
    .object({
      place,
      call: z.number(),
      result: z.enum([
        "answered",
        "refused",
        "cut-by-run-cap",
        "cut-by-cap",
        "busy",
        "broken",
        "failed",
        "abandoned",
        "output-limit-too-high",
      ]),
      /** Why it was refused: too much input, the model's or a filter's refusal, or a mistake in the agent's request. */
      cause: z.enum(["overflow", "refusal", "request"]).optional(),
      status: z.number(),
      response: BlobRef,
      problem: z.string().optional(),
      /** The model that the provider says has answered. */
      served: z.string().optional(),
      /** The provider gave no usage figures, so the reservation counts in full. */
      estimated: z.boolean(),
      /** The words that were sent, where the provider counted far fewer tokens and so has probably cut the prompt. */
      wordsSent: z.number().optional(),
      spend: Spend,
    })
    .describe("the reply and its cost"),
};

export type Events = { [T in keyof typeof SCHEMAS]: z.infer<(typeof SCHEMAS)[T]> };

/** A step of a type that a method defines. `resultsOf` checks its result. */
interface MethodStep {
  readonly type: "method.step";
  readonly data: { readonly name: string; readonly result: unknown };
}

/** An event on the spine. Only a durable step has a `key`. */
export type Event = { seq: number; at: string; key?: string | undefined } & (
  | { [T in keyof Events]: { type: T; data: Events[T] } }[keyof Events]
  | MethodStep
);

export const dataOf = <T extends keyof Events>(events: readonly Event[], type: T): Events[T][] =>
  events.filter((event) => event.type === type).map((event) => event.data as Events[T]);

/** The events of each place. Those that have no place are left out. */
export function eventsByPlace(events: readonly Event[]): Map<string, Event[]> {
  const all = grouped(events, ({ data }) => ("place" in data ? data.place : undefined));
  return new Map([...all].flatMap(([place, own]) => (place === undefined ? [] : [[place, own]])));
}
