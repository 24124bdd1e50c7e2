import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import type { Sandbox } from "../../../shell/sandbox.js";
import { Journal } from "../../../spine/journal.js";
import type { ExperimentBudget } from "../../models/experiment-budget.js";
import { Gateway } from "../../models/gateway.js";
import { payerOf } from "../../record/caps.js";
import type { Contract } from "../../record/contract.js";
import type { Events } from "../../record/events.js";
import { NOTHING } from "../../record/spend.js";
import { judgeRulesOf } from "../../tasks/judge-rules.js";
import { localRunner } from "../local/runner.js";
import type { Samples } from "../local/samples.js";
import type { Cache } from "./cache.js";
import { JobBlobs } from "./job-blobs.js";
import type { JobConnection } from "./job-connection.js";
import type { Answered } from "./messages.js";
import { carryOut, Order } from "./orders.js";

/** What a worker keeps from one job of a coordinator to the next. */
export interface CoordinatorSession {
  readonly contract: Contract;
  readonly sandbox: Sandbox;
  /** This machine's API keys. The coordinator may not know them, and so cannot have kept them out of the tasks. */
  readonly keys: readonly string[];
  readonly reached: Set<string>;
  /** The model that first answered each role. */
  readonly served: Map<string, string>;
}

/** Runs a claimed job on the local runner, with its events and budget requests sent to the coordinator. */
export async function doOrder(
  claimed: Answered<"claim">,
  connection: JobConnection,
  session: CoordinatorSession,
  cache: Cache,
  scratches: string,
): Promise<void> {
  const { contract, sandbox, keys } = session;
  const order = Order.parse(claimed.order);
  await cache.gather(claimed, connection, keys);

  const scratch = mkdtempSync(join(scratches, "j"));
  try {
    const blobs = new JobBlobs(scratch, cache.blobs, connection);
    const journal = new Journal<Events>(claimed.steps, async (type, data) => {
      await connection.ask("append", { type, data, blobs: blobs.uploads() });
      return { hash: "", seq: 0, at: "", type, data: JSON.parse(JSON.stringify(data)) };
    });
    const ledger = {
      chargedTo: (payer: string | undefined) =>
        "place" in order && payer === payerOf(contract, order.place) ? claimed.spent : NOTHING,
    };
    const gateway = new Gateway(contract, journal, blobs, connection.signal, ledger, remoteBudget(connection, session));
    const draw: Samples["draw"] = async (place, callModel) => {
      const steps = await connection.ask("hold", { place });
      await cache.gather(steps, connection, keys);
      journal.learn(steps);
      return callModel().finally(() => connection.ask("release", { place }));
    };
    const runner = localRunner({ contract, journal, blobs, interrupt: connection.signal, gateway, sandbox, scratch });
    const result = await carryOut(order, {
      runner,
      blobs,
      judgeRules: judgeRulesOf(contract),
      draw,
      unpack: (task) => cache.unpack(task),
    });
    // The coordinator replies by ending the delivery, which rejects this request.
    await connection.ask("finish", { result, blobs: blobs.uploads() }).catch(() => {});
  } finally {
    removeFolder(scratch);
  }
}

const remoteBudget = (connection: JobConnection, { reached, served: first }: CoordinatorSession): ExperimentBudget => ({
  reached,
  async admit(baseUrl, call) {
    const permit = await connection.ask("admit", { baseUrl, call });
    // The coordinator settles the permit when it records the call's end.
    return permit ? { ...permit, settle() {} } : undefined;
  },
  capNeededFor: (call) => connection.ask("capNeeded", call),
  async firstServed(role, served) {
    const known = first.get(role) ?? (await connection.ask("served", { role, served }));
    first.set(role, known);
    return known;
  },
});
