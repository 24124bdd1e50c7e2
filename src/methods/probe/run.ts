import type { Algorithm } from "../../lab/lab.js";
import { Ledger } from "../../record/ledger.js";
import { unreachedIn } from "../../record/unreached.js";
import { finishChild } from "../shared/children.js";
import { ArmEnded, type ProbeContract } from "./contract.js";
import { measured } from "./measures.js";

/** Runs each arm to completion, and copies the measures that the predictions need onto this spine. */
export const probe: Algorithm<ProbeContract> = async ({ arms, predictions }, lab) => {
  for (const { name } of arms)
    await lab.at(name).step(ArmEnded, async (stepContext) => {
      const record = await finishChild(stepContext, name);
      const needed = predictions.filter(({ arm, minus }) => [arm, minus].includes(name)).map(({ measure }) => measure);
      const measures = [...new Set(["green" as const, ...needed])].map((measure) => measured(record, measure));
      return { name, spend: Ledger.of(record.events).total(), measures, unreached: unreachedIn(record.events) };
    });
};
