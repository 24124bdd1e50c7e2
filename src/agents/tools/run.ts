import { setImmediate } from "node:timers/promises";
import type { LanguageModelV3Content } from "@ai-sdk/provider";
import { isFirstVersion } from "../../record/contract.js";
import { type Call, describeCall, type Episode, type ToolSpec } from "../../record/episode.js";
import type { WorkEnding } from "../../record/events.js";
import type { Agent, Environment, Job, ToolResult } from "../agent.js";
import { GuestFailure } from "../guest.js";
import { instructionsFor } from "../harness-files.js";
import { Layering } from "../layers.js";
import { workspaceTools } from "../toolbox.js";
import { type Action, actionsIn, Transcript } from "./transcript.js";

/** A conversation in which the model calls tools, through the harness's layers, until it has nothing more to do. */
export const tools: Agent = async (job) => {
  const environment = withToolSettings(job.environment ?? workspaceTools(job), job);
  const turns = Math.min(job.contract.limits.turns, job.task.settings.turns ?? Infinity);
  const hasCustomer = job.customer !== undefined;
  const episode: Episode = {
    task: "",
    tools: [...environment.tools],
    turns,
    hasCustomer,
    steps: [],
    interventions: [],
  };
  const layers = new Layering((intervention) => {
    episode.interventions.push(intervention);
    job.intervened(intervention);
  });
  try {
    return { ...(await runEpisode({ job, environment, episode, layers: await layers.load(job.layers) })), episode };
  } catch (error) {
    if (error instanceof GuestFailure) return { ending: "guest-failed", said: error.message, episode };
    throw error;
  }
};

/** Applies the harness's tool settings: an "absent" tool is not listed, and a "locked" one refuses every call. */
function withToolSettings(environment: Environment, { admission = {}, act }: Job): Environment {
  return {
    ...environment,
    tools: environment.tools.filter(({ name }) => admission[name] !== "absent"),
    call: async (name, input) =>
      admission[name] === "locked"
        ? { text: await act(name, JSON.stringify(input), async () => "Error: this tool is locked."), error: true }
        : environment.call(name, input),
  };
}

interface EpisodeState {
  readonly job: Job;
  readonly environment: Environment;
  readonly episode: Episode;
  readonly layers: Layering;
}

async function runEpisode(state: EpisodeState): Promise<{ ending: WorkEnding; said: string }> {
  const { job, environment, episode, layers } = state;
  // With a customer, the task's prompt is the agent's policy, and the customer speaks first.
  const told = [job.prompt, environment.instructions].filter(Boolean).join("\n\n");
  const opening = (await job.customer?.()) ?? { text: told };
  if (opening.ending) return { ending: opening.ending, said: "" };
  episode.task = opening.text;
  const { task, tools } = layers.begin(episode);
  const isFirst = isFirstVersion(job.contract.model);
  const inWorkspace = isFirst ? IN_WORKSPACE : `${IN_WORKSPACE} ${USE_TOOLS}`;
  const role = job.customer
    ? [WITH_CUSTOMER, told]
    : [job.environment || !(job.task.settings.judge || job.task.settings.rule) ? IN_ENVIRONMENT : inWorkspace];
  const instructions = instructionsFor(job.workspace, job.environment ? "none" : "listed", job.contract.judgeVersion);
  const transcript = new Transcript([...role, ...instructions].join("\n\n"), task, isFirst);

  for (let turn = 1; turn <= episode.turns; turn += 1) {
    const { hint, append, call } = layers.beforeTurn(turn);
    if (append) transcript.appendToResult(append);
    const final = finalTool(state, turn, transcript, tools);
    const notes = [hint, final && `The budget is nearly spent. Call ${final.name} now, with what you have.`];
    // Changing the list of tools would invalidate the model's earlier thinking. So all stay listed, and calls to others
    // are refused here.
    const offered = final ? [final] : tools;
    const request = transcript.request(isFirst ? offered : tools, notes);
    const { ending, text, content } = call ? await replyOfLayer(call, turn) : await job.converse(request);
    if (ending !== "finished") return { ending, said: text };

    const ended = await act(state, turn, { text, content, offered, byLayer: call }, transcript);
    if (ended || job.clock.signal.aborted) return { ending: ended ?? "timed-out", said: text };
  }
  return { ending: "out-of-turns", said: "" };
}

/** Stands in for the model's reply. It waits for the event loop, as an episode of such turns would otherwise never do. */
async function replyOfLayer({ name, input }: Call, turn: number) {
  await setImmediate();
  const content: LanguageModelV3Content[] = [
    {
      type: "tool-call",
      toolCallId: `layer_${turn}`,
      toolName: name,
      input: inputText(input),
    },
  ];
  return { ending: "finished" as const, text: "", content };
}

/** Arguments that were no JSON object stay as the model wrote them. */
const inputText = (input: Call["input"]): string => (typeof input === "string" ? input : JSON.stringify(input));

interface Reply {
  readonly text: string;
  readonly content: readonly LanguageModelV3Content[];
  readonly offered: readonly ToolSpec[];
  /** The call, where layer h4 made it and the model was not asked. */
  readonly byLayer: Call | undefined;
}

/** Carries out one reply, and gives the ending if the episode is over. */
async function act(
  { job, environment, episode, layers }: EpisodeState,
  turn: number,
  reply: Reply,
  transcript: Transcript,
): Promise<WorkEnding | undefined> {
  const { text, content, offered, byLayer } = reply;
  const resultOf = async (call: Call | null): Promise<ToolResult> => {
    if (!call) return { error: false, ...((await job.customer?.(text)) ?? { text: "", ending: "finished" }) };
    const { name, input } = call;
    const isOffered = offered.some((tool) => tool.name === name);
    if (isOffered && typeof input !== "string") {
      const { block, ending } = (await job.monitor?.(describeCall(call))) ?? {};
      return block === undefined && !ending
        ? environment.call(name, input)
        : { text: `Blocked by the monitor: ${block ?? ""}`, error: true, ending };
    }
    const names = offered.map((tool) => tool.name).join(", ");
    const problem = isOffered
      ? "the arguments are not a JSON object"
      : !isFirstVersion(job.contract.model) && environment.tools.some((tool) => tool.name === name)
        ? `only ${names} may be called now`
        : `there is no such tool. The tools are ${names}`;
    return {
      text: await job.act(name, inputText(input), async () => `Error: ${problem}.`),
      error: true,
    };
  };

  const done: (Action & ToolResult)[] = [];
  for (const action of actionsIn(content, turn)) {
    // A blocked call resolves at once, so give timers and signals a turn of the event loop.
    if (done.at(-1)?.error) await setImmediate();
    if (done.length > 0 && job.clock.signal.aborted) return "timed-out";
    const { call, block } = byLayer ? { call: byLayer, block: undefined } : layers.realise(turn, text, action.call);
    const result = block === undefined ? await resultOf(call) : { text: `Blocked: ${block}`, error: true };
    const step = { turn, text, call, result: result.text, error: result.error, blocked: block !== undefined };
    episode.steps.push(byLayer ? { ...step, asked: null, byLayer: true } : { ...step, asked: action.call });
    layers.saw(step);
    if (result.ending) return result.ending;
    done.push({ ...action, ...result, call });
  }
  transcript.add(content, done);
  return undefined;
}

/** The turns that are reserved for the final tool: one to call it, and one to correct the call. */
export const FINAL_TURNS = 2;

function finalTool(
  { job, environment, episode }: EpisodeState,
  turn: number,
  transcript: Transcript,
  tools: readonly ToolSpec[],
) {
  const final = tools.find(({ name }) => name === environment.finalTool);
  return final && (turn > episode.turns - FINAL_TURNS || !job.affordsTwo(transcript.request(tools, [])))
    ? final
    : undefined;
}

const IN_WORKSPACE = `You work in a private copy of a project, through tools. When you stop calling tools, a judge tests a \
fresh copy with your changes. Edits to tests, runner configuration and dependencies are dropped before that, so change \
the code itself.`;

/** Without this, a small model makes up the file's code and answers in prose. */
const USE_TOOLS = `You have not seen the files, so begin with a call to read. Only a tool call changes a file: code that \
you write in a reply changes nothing.`;

const IN_ENVIRONMENT = "You do a task by calling tools. A reply without a call ends your work.";

const WITH_CUSTOMER = "You serve a customer, with tools. A reply without a call goes to the customer.";
