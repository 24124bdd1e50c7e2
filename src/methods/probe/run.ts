import type { Method } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { Ledger } from "../../record/ledger.js";
import { unreachedIn } from "../../record/unreached.js";
import { conducted } from "../shared/children.js";
import { measured } from "./measures.js";

/** Takes each arm to its end, and copies what the predictions need of it onto this spine. */
export const probe: Method<ContractOf<"probe">> = async ({ arms, predictions }, lab) => {
  for (const { name } of arms)
    await lab.at(name).outside("arm.ended", async (outside) => {
      const record = await conducted(outside, name);
      const needed = predictions.filter(({ arm, minus }) => [arm, minus].includes(name)).map(({ measure }) => measure);
      const measures = [...new Set(["green" as const, ...needed])].map((measure) => measured(record, measure));
      return { name, spend: Ledger.of(record.events).total(), measures, unreached: unreachedIn(record.events) };
    });
};
