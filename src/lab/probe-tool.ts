import * as z from "zod";
import { Clock } from "../../shell/clock.js";
import { type Changes, EMPTY, overlay } from "../../shell/tree.js";
import { Desk } from "../agents/desk.js";
import { targetOf } from "../agents/oneshot.js";
import { query, test } from "../agents/probes.js";
import { tool } from "../agents/toolbox.js";
import type { BlindTask } from "./blind.js";
import type { Workshop } from "./context.js";
import { blindGuardOf } from "./guarding.js";
import { furnishingFor } from "./job.js";

/** The tasks that a role may probe, by the names that it knows them by, each with the answers that it may try. */
export type Probeable = ReadonlyMap<
  string,
  { readonly task: BlindTask; readonly answers: ReadonlyMap<string, Changes> }
>;

export const probeTool = (workshop: Workshop, probeable: Probeable) =>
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
      const [furnishing, clock] = [furnishingFor(workshop, task), new Clock(workshop.contract.limits.timeoutS)];
      const probing = { desk: new Desk(overlay(task.workspace, changes), furnishing), clock, task };
      const target = targetOf({
        task,
        desk: new Desk(task.workspace, furnishing),
        guard: blindGuardOf(task, workshop.blobs),
      });
      return JSON.stringify(
        await (asked.query ? query(probing, asked.query) : test(probing, target)).finally(() => clock.stop()),
      );
    },
  );
