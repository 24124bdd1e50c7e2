import * as z from "zod";
import { Clock } from "../../../shell/clock.js";
import { EMPTY, overlay } from "../../../shell/tree.js";
import { targetOf } from "../../agents/oneshot/run.js";
import { query, test } from "../../agents/probes.js";
import { tool } from "../../agents/toolbox.js";
import { Workspace } from "../../agents/workspace.js";
import type { Probeable } from "../../tasks/blind-task.js";
import { blindGuardOf } from "../../tasks/guards.js";
import type { LocalContext } from "../context.js";
import { workspaceOptionsFor } from "./job.js";

export const probeTool = (context: LocalContext, probeable: Probeable) =>
  tool(
    "Try something on one task, in that task's own sandbox: an SQL query on its database, or else its public test on one program's answer.",
    z.object({
      task: z.string().describe("such as T1"),
      query: z.string().nullish(),
      program: z.string().nullish().describe("the name of its folder"),
    }),
    async (asked) => {
      const { task, answers } = probeable.get(asked.task.toUpperCase()) ?? {};
      if (!task || !answers) return `Error: the tasks are ${[...probeable.keys()].join(", ")}.`;
      const changes = asked.query ? EMPTY : answers.get(asked.program?.toUpperCase() ?? "");
      if (!changes) return `Error: give a query, or one of the programs ${[...answers.keys()].join(", ")}.`;
      const workspaceOptions = workspaceOptionsFor(context, task);
      const clock = new Clock(context.contract.limits.timeoutS);
      const probing = { workspace: new Workspace(overlay(task.workspace, changes), workspaceOptions), clock, task };
      const target = targetOf({
        task,
        workspace: new Workspace(task.workspace, workspaceOptions),
        guard: blindGuardOf(task, context.blobs),
      });
      return JSON.stringify(
        await (asked.query ? query(probing, asked.query) : test(probing, target)).finally(() => clock.stop()),
      );
    },
  );
