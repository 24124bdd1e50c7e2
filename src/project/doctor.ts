import { clisOf, requireCli } from "../agents/clis/clis.js";
import { agentNamed } from "../agents/registry.js";
import { toolsAgent } from "../agents/tools/agent.js";
import { resolveAgentAndModels } from "../experiment/agent-and-models.js";
import { chooseSandbox } from "../experiment/choose-sandbox.js";
import { limitsOf } from "../experiment/limits.js";
import type { Settings } from "../experiment/settings.js";
import { NO_HARNESS } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { keyOf, requireKey } from "../models/credentials.js";
import { modelName } from "../models/providers.js";
import type { Model } from "../record/contract.js";
import { NOTHING, type Spend, sum } from "../record/spend.js";
import { repositoryRoot } from "../tasks/git.js";
import { asTask, BLANK_TASK } from "../tasks/task.js";
import { tryHarness } from "./doctor-harness.js";
import { type Request, tryJudge, type Warning } from "./doctor-judge.js";
import { checkListing } from "./doctor-models.js";
import { draftAgentTrial, runThrowaway } from "./throwaway.js";

interface Finding {
  readonly check: "sandbox" | "agent" | "key" | "price" | "model" | "harness" | "judge";
  /** A run can go ahead after a warning. */
  readonly status: "ok" | "warning" | "failed" | "skipped";
  /** What was seen and, for a failure, the fix. */
  readonly text: string;
}

/** Checks all that `ralph run` would need here, by doing each thing for real in experiments that are then thrown away. */
export async function doctor(
  goal: Request,
  settings: Settings,
  interrupt: AbortSignal,
): Promise<{ findings: Finding[]; spend: Spend }> {
  await repositoryRoot(goal.folder);
  const findings: Finding[] = [];
  const check = async (
    name: Finding["check"],
    needs: Finding["check"][],
    look: () => Promise<string | Warning> | string,
  ) => {
    const passed = findings.filter(({ status }) => status === "ok" || status === "warning");
    const failed = needs.find((each) => !passed.some(({ check }) => check === each));
    if (failed) return void findings.push({ check: name, status: "skipped", text: `it needs the ${failed} first` });
    try {
      const seen = await look();
      if (typeof seen === "string") findings.push({ check: name, status: "ok", text: seen });
      else findings.push({ check: name, status: "warning", text: seen.warning });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      findings.push({ check: name, status: "failed", text: error.message });
    }
  };
  let model: Model | null = null;
  let spend = NOTHING;

  await check("sandbox", [], async () => (await chooseSandbox(settings, false)).kind);
  await check("agent", [], async () => {
    const chosen = await resolveAgentAndModels(settings, toolsAgent, []);
    model = chosen.model;
    clisOf(chosen).forEach(requireCli);
    return chosen.agent?.command ?? chosen.agent?.name ?? "";
  });
  await check("key", ["agent"], () => describeKey(model));
  await check("price", ["agent"], () => {
    const { maxUsd } = limitsOf({ settings, attempts: 1 }, { model, roles: {} });
    const [rates] = model?.price ?? [];
    return rates
      ? `$${rates.input} in and $${rates.output} out per million tokens, under a cap of $${maxUsd}`
      : "none, so tokens alone are capped";
  });
  await check("model", ["sandbox", "key", "price"], async () => {
    if (!model || settings.agentCmd) return "not tried: the agent is your own command";
    const needsTools = model.provider !== "sim" && (agentNamed(settings.agent) ?? toolsAgent).needs.toolCalls;
    const { gone, ifItFails, note } = await checkListing(model);
    if (gone) throw new InputError(gone);
    const tried = await tryAgent(goal, settings, interrupt, needsTools);
    spend = tried.spend;
    if (tried.problem) throw new InputError([tried.problem, spend.calls === 0 && ifItFails].filter(Boolean).join(" "));
    const works = `${modelName(model)} answers${needsTools ? " and calls tools" : ""}`;
    return note ? { warning: `${works}. ${note}` } : works;
  });
  await check("harness", ["model"], () =>
    tryHarness(goal, settings, interrupt, (more) => (spend = sum([spend, more]))),
  );
  await check("judge", ["sandbox"], () => tryJudge(goal, settings, interrupt));
  return { findings, spend };
}

const PROOF = "doctor.txt";

async function tryAgent(
  goal: Request,
  settings: Settings,
  interrupt: AbortSignal,
  needsTools: boolean,
): Promise<{ spend: Spend; problem?: string }> {
  const prompt = needsTools
    ? `Use a tool to create the file ${PROOF} with the text "ok". Do nothing else.`
    : "Reply with the word hello, in a code block.";
  const draft = await draftAgentTrial(goal, settings, 3);
  let hasProof = false;
  const { reason, said, spend } = await runThrowaway(draft, interrupt, async (_, lab) => {
    const task = asTask({ ...BLANK_TASK, id: "doctor", prompt }, lab.blobs);
    hasProof = (await lab.at("doctor").work(NO_HARNESS, task)).changes.has(PROOF);
  });
  if (reason)
    return { spend, problem: `${reason.replace(/\.$/, "")}. Check the model's name, its address and the key.` };
  if (spend.calls > 0 && (hasProof || !needsTools)) return { spend };
  return {
    spend,
    problem: `It did not use a tool when asked to; it said: ${JSON.stringify(said.slice(0, 300))}. Choose a model and server that can call tools (llama.cpp needs --jinja), or --agent oneshot.`,
  };
}

function describeKey(model: Model | null): string {
  if (!model || model.direct) return model ? "none: the CLI uses its own login" : "none is needed";
  requireKey(model);
  return keyOf(model) ? `${model.keyVariable} is set` : "none is set, and this server may need none";
}
