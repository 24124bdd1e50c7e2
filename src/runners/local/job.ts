import type { Dropped } from "../../../shell/guard.js";
import { ignoredBy } from "../../../shell/ignored.js";
import { withTaskNeeds } from "../../../shell/services.js";
import { type Changes, difference, EMPTY } from "../../../shell/tree.js";
import { agentNamed } from "../../agents/registry.js";
import { toolsAgent } from "../../agents/tools/agent.js";
import { Workspace, type WorkspaceOptions } from "../../agents/workspace.js";
import type { Episode } from "../../record/episode.js";
import type { WorkEnding } from "../../record/events.js";
import { SYNTHETIC } from "../../record/origins.js";
import type { Spend } from "../../record/spend.js";
import type { Trace } from "../../record/trace.js";
import { EPISODE_FILE } from "../../tasks/conversation.js";
import { REPLY_FILE, type TaskContent } from "../../tasks/task.js";
import type { LocalContext } from "../context.js";
import { Effects } from "./effects.js";
import type { OpenEnvironment } from "./environment.js";
import type { JobSpec } from "./job-spec.js";

export interface JobResult {
  readonly ending: WorkEnding;
  readonly said: string;
  readonly changes: Changes;
  readonly left: Dropped[];
  readonly spend: Spend;
  readonly episode?: Episode | undefined;
  readonly failedCalls?: readonly string[];
  readonly trace?: Trace | undefined;
}

export function workspaceOptionsFor(
  { blobs, sandbox, interrupt, dirPools, incrementalCaches }: LocalContext,
  task: TaskContent,
): WorkspaceOptions {
  const ignored = ignoredBy(task.workspace, blobs, task.settings.ignore);
  const isNamed = (path: string) =>
    task.settings.write?.some((named) => named === path || (path.endsWith("/") && named.startsWith(path)));
  return {
    sandbox: withTaskNeeds(sandbox, task.settings, "agent"),
    store: blobs,
    interrupt,
    mountPoint: task.mountPoint,
    ignores: (path) => ignored(path) && !isNamed(path),
    acquireDirs() {
      const dirs = dirPools.agent.acquire({ ...task, incrementalCaches });
      // A reused workspace keeps the files that are the same, and the newest file would then be the faulty one.
      if (task.settings.tags?.includes(SYNTHETIC)) dirs.checkout.setTree(EMPTY);
      return dirs;
    },
  };
}

/**
 * Runs an agent once in a private workspace. Its model calls and actions are recorded, numbered in the order of asking.
 */
export async function doJob(context: LocalContext, spec: JobSpec): Promise<JobResult> {
  const { task, tree, clock } = spec;
  const definition = spec.conversation ? toolsAgent : agentNamed(spec.agent?.name);
  if (!definition) throw new Error(`The contract names no known agent: ${spec.agent?.name}`);
  const agent = definition.runsAs === "user-code" && context.agent ? context.agent : definition.run;
  const workspaceOptions = workspaceOptionsFor(context, task);
  const { ignores } = workspaceOptions;
  // With an environment, the task's files are in the server's workspace, and the agent's holds only the harness.
  const start = task.settings.environment ? task.workspace : tree;
  const judged = new Workspace(start, workspaceOptions);
  const own = task.settings.environment
    ? new Workspace(tree, workspaceOptionsFor(context, outsideEnvironment(task)))
    : judged;
  const effects = new Effects(context, spec, own);
  let environment: OpenEnvironment | undefined;
  try {
    if (task.settings.environment)
      environment = await (await import("./environment.js")).openEnvironment({
        workspaceOptions,
        task,
        workspace: judged,
        clock,
      });
    const ended = await agent(effects.job(environment)).catch(async (error) => {
      await environment?.close({ finished: false, replies: [] }).catch(() => {});
      throw error;
    });
    const replies = ended.episode?.steps.flatMap(({ call, blocked, text }) => (call || blocked ? [] : text)) ?? [];
    const serverOutput =
      environment && (await clock.pausedFor(environment.close({ finished: ended.ending === "finished", replies })));
    if (ended.ending === "environment-ended") ended.said = serverOutput ?? "";
    if (environment && spec.guard.standing(REPLY_FILE) === "free" && replies.length > 0 && !judged.tree.has(REPLY_FILE))
      judged.write(REPLY_FILE, replies.join("\n\n"));

    if (environment && task.settings.write?.includes(EPISODE_FILE)) {
      const said = new Map(ended.episode?.steps.flatMap(({ turn, text }) => (text.trim() ? [[turn, text]] : [])));
      judged.write(EPISODE_FILE, JSON.stringify({ finished: ended.ending === "finished", said: [...said.values()] }));
    }

    // The edit tool can create ignored files, which a scan after a command would have left out. Drop those here.
    const changes = [...difference(start, judged.tree)];
    const stray = new Set(changes.map(([path]) => path).filter((path) => !start.has(path) && ignores(path)));
    const left = [...judged.left, ...[...stray].map((path) => ({ path, reason: "ignored" as const }))];
    return {
      ...ended,
      changes: new Map(changes.filter(([path]) => !stray.has(path))),
      left,
      spend: await effects.spend(),
    };
  } finally {
    judged.close();
    own.close();
  }
}

/** The data, the services and the variables are the environment's. An agent that runs commands must not reach them. */
const outsideEnvironment = (task: TaskContent): TaskContent => ({ ...task, settings: {}, dependencies: [] });
