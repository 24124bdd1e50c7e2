import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import type { Sandbox } from "../../../shell/sandbox.js";
import { Journal } from "../../../spine/journal.js";
import type { ExperimentBudget } from "../../models/experiment-budget.js";
import { Gateway } from "../../models/gateway.js";
import { payerOf } from "../../models/run-caps.js";
import type { Contract } from "../../record/contract.js";
import type { Events } from "../../record/events.js";
import { NOTHING } from "../../record/spend.js";
import type { Samples } from "../local/effects.js";
import { localRunner } from "../local/runner.js";
import type { Cache } from "./cache.js";
import { JobBlobs } from "./job-blobs.js";
import type { Answered } from "./letters.js";
import type { Line } from "./line.js";
import { carryOut, Order } from "./orders.js";

/** What a worker keeps from one job of a coordinator to the next. */
export interface Engagement {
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
  line: Line,
  engagement: Engagement,
  cache: Cache,
  scratches: string,
): Promise<void> {
  const { contract, sandbox, keys } = engagement;
  const order = Order.parse(claimed.order);
  await cache.gather(claimed, line, keys);

  const scratch = mkdtempSync(join(scratches, "j"));
  try {
    const blobs = new JobBlobs(scratch, cache.blobs, line);
    const journal = new Journal<Events>(claimed.steps, async (type, data) => {
      await line.ask("append", { type, data, blobs: blobs.uploads() });
      return { hash: "", seq: 0, at: "", type, data: JSON.parse(JSON.stringify(data)) };
    });
    const ledger = {
      chargedTo: (payer: string | undefined) =>
        "place" in order && payer === payerOf(contract, order.place) ? claimed.spent : NOTHING,
    };
    const gateway = new Gateway(contract, journal, blobs, line.signal, ledger, remoteBudget(line, engagement));
    const draw: Samples["draw"] = async (place, buy) => {
      const steps = await line.ask("hold", { place });
      await cache.gather(steps, line, keys);
      journal.learn(steps);
      return buy().finally(() => line.ask("release", { place }));
    };
    const runner = localRunner({ contract, journal, blobs, interrupt: line.signal, gateway, sandbox, scratch });
    const result = await carryOut(order, { runner, blobs, draw, unpack: (task) => cache.unpack(task) });
    // The coordinator replies by ending the delivery, which rejects this request.
    await line.ask("finish", { result, blobs: blobs.uploads() }).catch(() => {});
  } finally {
    removeFolder(scratch);
  }
}

const remoteBudget = (line: Line, { reached, served: first }: Engagement): ExperimentBudget => ({
  reached,
  async admit(baseUrl, call) {
    const permit = await line.ask("admit", { baseUrl, call });
    // The coordinator settles the permit when it records the call's end.
    return permit ? { ...permit, settle() {} } : undefined;
  },
  capNeededFor: (call) => line.ask("capNeeded", call),
  async firstServed(role, served) {
    const known = first.get(role) ?? (await line.ask("served", { role, served }));
    first.set(role, known);
    return known;
  },
});
