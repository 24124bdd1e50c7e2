import { isDeepStrictEqual } from "node:util";
import { measured } from "../methods/probe/measures.js";
import type { Events } from "./events.js";
import type { ExperimentRecord } from "./record.js";

/** An arm's folder could be swapped for one that came out better. */
export const isRegistered = ({ contract }: ExperimentRecord, name: string, arm: ExperimentRecord): boolean =>
  contract.method !== "probe" || contract.arms.find((each) => each.name === name)?.start === arm.start;

export const isArmOf = (
  probe: ExperimentRecord,
  { name, measures }: Events["arm.ended"],
  arm: ExperimentRecord,
): boolean =>
  isRegistered(probe, name, arm) && measures.every((each) => isDeepStrictEqual(each, measured(arm, each.measure)));
