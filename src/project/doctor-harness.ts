import { overlay, type Store, type Tree } from "../../shell/tree.js";
import { agentNamed } from "../agents/registry.js";
import type { Settings } from "../experiment/settings.js";
import { filesFor } from "../harness/cli-files.js";
import { type Harness, loadHarness } from "../harness/harness.js";
import { cliLayoutOf } from "../harness/layouts.js";
import { ownFilesIn } from "../harness/own-files.js";
import { isOpening, ReachCheck, type Unreached } from "../harness/reach.js";
import { InputError } from "../input/error.js";
import type { Spend } from "../record/spend.js";
import { listed } from "../record/words.js";
import { describeUnreached } from "../report/unreached.js";
import { grouped } from "../stats/grouped.js";
import { asTask, BLANK_TASK, loadTask } from "../tasks/task.js";
import type { Request } from "./doctor-judge.js";
import { draftAgentTrial, runThrowaway } from "./throwaway.js";

/** Starts the agent with the harness that `ralph run` would give it, and looks for that in the recorded requests. */
export async function tryHarness(
  goal: Request,
  settings: Settings,
  interrupt: AbortSignal,
  onSpend: (spend: Spend) => void,
): Promise<string> {
  if (settings.direct) return "not checked: in direct mode the requests go past the gateway";
  if (settings.agentCmd) return "not checked: the agent is your own command";
  const draft = await draftAgentTrial(goal, settings, 1);
  const cli = cliLayoutOf(settings.agent);
  let reach: ReachCheck | undefined;
  const samples = new Set<string>();
  const { reason, said, spend, requests } = await runThrowaway(draft, interrupt, async (contract, lab) => {
    if (agentNamed(contract.agent?.name)?.hasGuestPrompts) return;
    const given = loadHarness(contract.harness, lab.blobs);
    const workspaces = contract.ownInstructions ? contract.tasks.map(({ task }) => loadTask(task, lab.blobs)) : [];
    const own = workspaces.map(({ workspace }) => ownFilesIn(workspace, lab.blobs, cli).files);
    const files = filesFor(overlay(given.files, ...own), cli, lab.blobs);
    const added = samplesFor(files, lab.blobs);
    for (const path of added.keys()) samples.add(path);
    const harness: Harness = { ...given, knobs: { ...given.knobs, shape: "refine" }, files: overlay(files, added) };
    reach = new ReachCheck(harness.files, lab.blobs);
    await lab.at("doctor").work(harness, asTask({ ...BLANK_TASK, id: "doctor", prompt: PROMPT }, lab.blobs));
  });
  onSpend(spend);
  if (reason) throw new InputError(reason);
  if (!reach) return "not checked: the program agent reads no instructions";
  if (requests.length === 0)
    throw new InputError(
      `The agent made no request when it was given the harness, and said: ${JSON.stringify(said.slice(0, 300))}`,
    );
  for (const request of requests.filter(isOpening)) reach.see(request);

  const named = (path: string) => (samples.has(path) ? `a sample ${path === "AGENTS.md" ? path : "skill"}` : path);
  const problems = [...grouped(reach.unreached, ({ reason: why }) => why)].map(
    ([why, files]) =>
      `${describeUnreached(
        files.map(({ path }) => named(path)),
        why,
      )}. ${FIXES[why]}`,
  );
  if (problems.length > 0) throw new InputError(problems.join(" "));
  return `the requests hold ${listed(reach.expected.map(named), 5)}`;
}

const PROMPT = "Reply with the word hello, in a code block. Use no tool.";

const FIXES: Readonly<Record<Unreached["reason"], string>> = {
  absent:
    "Check that each SKILL.md starts with front matter that gives its name and description, and that the agent is of a tested version.",
  partial: "Shorten it. Codex reads 32 KiB, unless project_doc_max_bytes in .codex/config.toml allows more.",
  unreadable: "Correct its syntax.",
};

const SAMPLES = {
  "AGENTS.md": "These sample instructions show whether instructions reach the agent.\n",
  "skills/sample/SKILL.md": "---\nname: sample\ndescription: Shows whether skills reach the agent.\n---\nDo nothing.\n",
};

/** Sample instructions and a sample skill, for a harness that has none yet, as an evolution may write some. */
function samplesFor(files: Tree, store: Store): Tree {
  const hasSkills = [...files.keys()].some((path) => path.startsWith("skills/"));
  return new Map(
    Object.entries(SAMPLES)
      .filter(([path]) => (path === "AGENTS.md" ? !files.has(path) : !hasSkills))
      .map(([path, text]) => [path, { file: store.put(text) }]),
  );
}
