import { messagesOf, newMessages, replyText } from "../models/messages.js";
import { toolUseIn } from "../record/activity/tool-calls.js";
import { dataOf, type Event, eventsByPlace } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import { callsIn, restoreRequest } from "../record/requests.js";
import { contractAt } from "../record/sides.js";
import { sum } from "../record/spend.js";
import { type Exported, rowOf } from "./export.js";
import { callsInReply } from "./reply-calls.js";

/** Runs in Harbor's Agent Trajectory Interchange Format. */

const SCHEMA_VERSION = "ATIF-v1.6";

interface Step {
  readonly source: "system" | "user" | "agent";
  readonly message: string;
  readonly timestamp: string;
  readonly model_name?: string;
  readonly tool_calls?: { tool_call_id: string; function_name: string; arguments: object }[];
  readonly observation?: { results: { source_call_id: string; content?: string }[] };
  readonly metrics?: object;
  readonly extra: { attempt: number };
}

/** Returns a function that gives a run's trajectory. Its attempts follow one another, each from its own prompt. */
export function trajectoryReader(record: ExperimentRecord): (exported: Exported) => object {
  const { events, blobs, head } = record;
  const calls = callsIn(events);
  const byPlace = eventsByPlace(events);

  function stepsOfAttempt(here: readonly Event[], attempt: number): Step[] {
    const steps: Step[] = [];
    /** The results that are still to come, by their call's id. */
    const awaited = new Map<string, { content?: string }>();
    let before: ReturnType<typeof messagesOf> = [];
    for (const { type, data, at: timestamp } of here) {
      const common = { timestamp, extra: { attempt } };
      if (type === "attempt.worked" && data.attempt === attempt && steps.length === 0)
        // An agent that calls no model of ours has only its prompt and its output.
        return [
          { source: "user", message: blobs.text(data.prompt), ...common },
          { source: "agent", message: blobs.text(data.said), ...common },
        ];
      // A result that ended the episode is in no request.
      if (type === "tool.used" && data.attempt === attempt) {
        const last = steps.at(-1);
        const open = last?.observation?.results.find(
          (result, index) => result.content === undefined && last.tool_calls?.[index]?.function_name === data.tool,
        );
        if (open) open.content = blobs.text(data.output);
      }
      const started = type === "call.ended" && data.result === "answered" ? calls.get(data.call) : undefined;
      if (
        type !== "call.ended" ||
        started?.role !== "agent" ||
        started.attempt !== attempt ||
        started.wire === "direct"
      )
        continue;

      const request = restoreRequest(started.request, calls, blobs);
      const results = [request.messages ?? request.input].flat().flatMap((message) => toolUseIn(message).results);
      for (const { id, text } of results) Object.assign(awaited.get(id) ?? {}, { content: text });
      awaited.clear();
      const sent = messagesOf(request);
      const isResult = (text: string) => results.some((result) => result.text !== "" && text.startsWith(result.text));
      for (const { role, text } of newMessages(started.request, sent, before))
        if (role !== "tool" && text && !isResult(text))
          steps.push({ source: role === "user" ? "user" : "system", message: text, ...common });
      before = sent;

      const reply = blobs.text(data.response);
      const made = callsInReply(reply);
      const observed = made.map(({ id }) => ({ source_call_id: id }));
      for (const result of observed) awaited.set(result.source_call_id, result as { content?: string });
      const { inputTokens, outputTokens, cacheReadTokens, usd } = data.spend;
      steps.push({
        source: "agent",
        message:
          made.length > 0
            ? (replyText(reply).split(`[calls ${made[0]?.name}] `, 1)[0]?.trim() ?? "")
            : replyText(reply),
        model_name: started.model,
        ...(made.length > 0 && {
          tool_calls: made.map(({ id, name, input }) => ({ tool_call_id: id, function_name: name, arguments: input })),
          observation: { results: observed },
        }),
        metrics: {
          prompt_tokens: inputTokens,
          completion_tokens: outputTokens,
          cached_tokens: cacheReadTokens,
          cost_usd: usd,
        },
        ...common,
      });
    }
    return steps;
  }

  return (exported) => {
    const { place } = exported.run;
    const here = byPlace.get(place) ?? [];
    const steps = dataOf(here, "attempt.worked").flatMap(({ attempt }) => stepsOfAttempt(here, attempt));
    const { task, id, side, trial, outcome, score, harness, model, simulated } = rowOf(record, exported);
    // A customer's or a monitor's calls are part of the run's cost, and no part of the agent's.
    const { inputTokens, outputTokens, cacheReadTokens, usd } = sum(
      dataOf(here, "call.ended").flatMap(({ call, spend }) => (calls.get(call)?.role === "agent" ? spend : [])),
    );
    return {
      schema_version: SCHEMA_VERSION,
      session_id: `${head.slice(0, 12)}/${place}`,
      agent: {
        name: contractAt(record.contract, place).agent?.name ?? "recorded",
        version: "unknown",
        model_name: model,
      },
      steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
      final_metrics: {
        total_prompt_tokens: inputTokens,
        total_completion_tokens: outputTokens,
        total_cached_tokens: cacheReadTokens,
        total_cost_usd: usd,
        total_steps: steps.length,
      },
      extra: { task, id, side, trial, outcome, score, harness, simulated, head },
    };
  };
}
