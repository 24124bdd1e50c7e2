import { Stop } from "../../../shell/stop.js";
import { SpineError } from "../../../spine/error.js";
import { Diverged, NotRecorded } from "../../../spine/journal.js";
import { loadHarness } from "../../harness/harness.js";
import { InputError } from "../../input/error.js";
import type { Algorithm } from "../../lab/lab.js";
import { ListedTask } from "../../lab/listed-task.js";
import { NamedHarness } from "../../lab/named-harness.js";
import { idsOf } from "../../record/design.js";
import type { CustomContract } from "./contract.js";
import { CUSTOM_PLACE, RESULT } from "./summary.js";
import type { Params, UserMethod } from "./user-method.js";

/** Runs a user's method, and records what it returns. */
export const userAlgorithm =
  (method: UserMethod): Algorithm<CustomContract> =>
  async (contract, lab) => {
    const { holdout, params, seed } = contract;
    const [first, ...others] = contract.harnesses.map(
      ({ name, harness }) => new NamedHarness(name, loadHarness(harness, lab.blobs), lab.blobs),
    );
    if (!first) throw new SpineError("damaged", "line 1: the contract names no harness");
    const tasks = holdout
      ? idsOf(holdout.splits.train).map((id) => new ListedTask(lab.task(id), "train"))
      : contract.tasks.map(({ id }) => new ListedTask(lab.task(id)));
    try {
      const given = { harnesses: [first, ...others], tasks, params: structuredClone(params) as Params, seed } as const;
      const result = await method.run(given, lab.at(CUSTOM_PLACE));
      await lab.decide(RESULT, result ?? null);
    } catch (error) {
      throw asMethodError(error, method.name);
    }
  };

/** Any error that is not one of ours came from the user's method, so its stack is added to the message. */
function asMethodError(error: unknown, name: string): unknown {
  const isOurs = [Stop, NotRecorded, Diverged, SpineError, InputError].some((kind) => error instanceof kind);
  if (isOurs || (error as NodeJS.ErrnoException | undefined)?.syscall) return error;
  const where =
    error instanceof Error ? (error.stack ?? "").split("\n").filter((line) => !line.includes(OWN_CODE)) : [error];
  const message = `the method "${name}" failed: ${where.slice(0, 6).join("\n")}`;
  return Object.assign(new Error(message, { cause: error }), { code: "ERR_METHOD" });
}

const OWN_CODE = new URL(".", import.meta.url).href;
