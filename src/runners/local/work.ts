import { Clock } from "../../../shell/clock.js";
import type { Guard } from "../../../shell/guard.js";
import { type Changes, difference, EMPTY, overlay, type Tree } from "../../../shell/tree.js";
import type { Job } from "../../agents/agent.js";
import { askForPlan, type Brief, promptOf, withPlan } from "../../agents/brief.js";
import { excerpt } from "../../agents/excerpt.js";
import { layerCodeOf, retrievesSkills } from "../../agents/layers.js";
import { toolsAgent } from "../../agents/tools/agent.js";
import { filesFor } from "../../harness/cli-files.js";
import { type Harness, storeHarness } from "../../harness/harness.js";
import { isInstructionFile } from "../../harness/instructions.js";
import { cliLayoutOf } from "../../harness/layouts.js";
import { ownFilesIn } from "../../harness/own-files.js";
import { isOpening, ReachCheck } from "../../harness/reach.js";
import { runCap } from "../../models/run-caps.js";
import type { Recorded } from "../../record/answers.js";
import { storeChanges } from "../../record/changes.js";
import type { Role } from "../../record/contract.js";
import type { Events } from "../../record/events.js";
import { contractAt } from "../../record/sides.js";
import { NOTHING, sum } from "../../record/spend.js";
import type { Probeable } from "../../tasks/blind-task.js";
import { Conversation } from "../../tasks/conversation.js";
import { blindGuardOf } from "../../tasks/guards.js";
import { REPLY_FILE, type Task, takesReply } from "../../tasks/task.js";
import type { LocalContext, Pass } from "../context.js";
import { doJob, type JobResult } from "./job.js";
import { probeTool } from "./probe-tool.js";
import type { Samples } from "./samples.js";
import { withHarness } from "./workspace-files.js";

/** What an attempt needs to know of its task's judge. */
interface JudgeProtections {
  readonly guard: Guard;
  /** The files that the judge was seen to write, from which a worker rebuilds `guard`. */
  readonly wrote: readonly string[];
}

/** One attempt for an agent to make. */
export interface Assignment {
  readonly key: string;
  readonly place: string;
  readonly attempt: number;
  readonly harness: Harness;
  readonly task: Task;
  /** Undefined for work that no judge will see. */
  readonly taskJudge: JudgeProtections | undefined;
  readonly brief: Brief;
  /** The changes that the last attempt left. */
  readonly from: Changes;
  readonly samples?: Samples | undefined;
  /** A role that works instead of the agent, with a tool to probe these tasks. */
  readonly role?: { readonly name: Role; readonly probeable: Probeable } | undefined;
  /** A ready-made answer to use instead of running the agent. */
  readonly answer?: Recorded | undefined;
}

export const capsOf = ({ contract }: Pick<Pass, "contract">): string => JSON.stringify(runCap(contract));

/** Runs one attempt of the agent, and stores its changes. */
export async function work(context: LocalContext, assignment: Assignment): Promise<Events["attempt.worked"]> {
  const { blobs, contract } = context;
  const { key, place, attempt, harness, task, taskJudge, brief, from, answer, role } = assignment;
  const guard = taskJudge?.guard ?? blindGuardOf(task, blobs);
  const roleModel = role && contract.roles[role.name];
  const { agent, model, ownInstructions } = roleModel
    ? { agent: { name: roleModel.via ?? toolsAgent.name }, model: roleModel, ownInstructions: false }
    : contractAt(contract, place);
  const { environment } = task.settings;
  const cli = cliLayoutOf(agent?.name);
  // In an environment each attempt starts from the task's files again, and the agent is shown none of them.
  const start = environment ? task.workspace : overlay(task.workspace, from);
  const shown = environment ? EMPTY : start;
  const reader = contract.keepsCliFiles ? cli : undefined;
  const inWorkspace = ownInstructions && !environment ? ownFilesIn(task.workspace, blobs, reader).files : EMPTY;
  const files = filesFor(overlay(inWorkspace, harness.files), cli, blobs);
  const { tree, isFromHarness } = withHarness(shown, task, files, cli, blobs);
  const layers = layerCodeOf(harness, blobs);
  // If the task is to edit an instruction file, the agent sees the edited file, so the original text cannot be expected
  // in its requests.
  const isEdited =
    inWorkspace.size > 0 && [...shown.keys()].some((path) => isInstructionFile(path) && !isFromHarness(path));
  const expected = isEdited ? EMPTY : environment && retrievesSkills(layers) ? withoutSkills(files) : files;
  const reach = new ReachCheck(expected, blobs);
  const onRequest = (request: object) => {
    if (!cli || isOpening(request)) reach.see(request);
  };
  const clock = new Clock(contract.limits.timeoutS);
  const conversation = environment && answer?.changes && Conversation.parse(JSON.parse(answer.said));
  const pass = (mode: Job["mode"], prompt: string) =>
    doJob(context, {
      key: `${key}/${mode}`,
      place,
      attempt,
      role: role?.name ?? "agent",
      moreTools: role?.probeable.size ? { probe: probeTool(context, role.probeable) } : undefined,
      agent,
      model,
      task,
      tree,
      guard,
      mode,
      prompt,
      clock,
      layers,
      admission: harness.tools,
      conversation,
      harness: harness.files,
      samples: assignment.samples,
      onRequest,
    });
  try {
    // In an environment there is no planning pass: it would be a whole extra episode, unjudged and beyond the task's
    // turns.
    const plan =
      harness.knobs.shape === "plan-first" && !environment
        ? await pass("plan", askForPlan(promptOf(brief)))
        : undefined;
    const prompt =
      plan?.ending === "finished" || plan?.ending === "cut-off"
        ? withPlan(promptOf(brief), excerpt(plan.said, MAX_PLAN))
        : promptOf(brief);
    const isSpent = plan && ["over-budget", "timed-out", "guest-failed"].includes(plan.ending);
    const done = answer && !conversation ? resultOfRecorded(answer) : isSpent ? undefined : await pass("work", prompt);

    const changes = [...(done?.changes ?? [])];
    if (takesReply(task.settings) && !environment && done?.ending === "finished" && !done.changes.has(REPLY_FILE))
      changes.push([REPLY_FILE, { file: blobs.put(done.said) }]);
    const own = changes.filter(([path]) => !isFromHarness(path));
    const ofHarness = changes
      .filter(([path]) => isFromHarness(path) && path.endsWith(".md"))
      .map(([path]) => ({ path, reason: "harness" as const }));
    const all = difference(task.workspace, overlay(start, new Map(own)));
    const { kept, dropped } = guard.screen(all);
    const edits = new Map([...all, ...changes.filter(([path]) => isFromHarness(path))]);
    // A link that leads out of reach, or a file in the way of another, could not be applied safely.
    const takeable = [...dropped, ...ofHarness].flatMap(({ path, reason }) =>
      reason === "link" || reason === "collides" ? [] : [[path, edits.get(path) ?? null] as const],
    );
    return {
      place,
      attempt,
      harness: storeHarness(harness, blobs),
      unjudged: taskJudge ? undefined : task.ref,
      prompt: blobs.put(prompt),
      recalled: brief.notes.map(({ path }) => path),
      said: blobs.put((done ?? plan)?.said ?? ""),
      ending: (done ?? plan)?.ending ?? "finished",
      caps: capsOf(context),
      seconds: clock.elapsed,
      episode: done?.episode && blobs.put(JSON.stringify(done.episode)),
      trace: done?.trace && blobs.put(JSON.stringify(done.trace)),
      failedCalls: done?.failedCalls && blobs.put(JSON.stringify(done.failedCalls)),
      changes: storeChanges(kept, blobs),
      dropped: [...dropped, ...ofHarness, ...(done?.left ?? [])].slice(0, MAX_DROPPED),
      droppedChanges: takeable.length > 0 ? storeChanges(new Map(takeable), blobs) : undefined,
      unreached: reach.unreached.length > 0 ? reach.unreached : undefined,
      spend: sum([plan, done].flatMap((each) => each?.spend ?? [])),
    };
  } finally {
    clock.stop();
  }
}

const withoutSkills = (files: Tree): Tree => new Map([...files].filter(([path]) => !path.startsWith("skills/")));

const resultOfRecorded = ({ said, changes }: Recorded): JobResult => ({
  ending: changes ? "finished" : "no-answer",
  said,
  changes: changes ?? EMPTY,
  left: [],
  spend: NOTHING,
});

const MAX_PLAN = 4000;
const MAX_DROPPED = 200;
