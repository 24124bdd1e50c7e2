import { SpineError } from "../../spine/error.js";
import { withheldIn } from "../../spine/withheld.js";
import { childFoldersIn } from "../experiment/children.js";
import { methodFor } from "../experiment/method.js";
import { readChildren, readUpToDamage } from "../experiment/verify.js";
import type { ExperimentRecord } from "../record/record.js";
import type { ReportedMethod } from "./method.js";
import { describeWithheld } from "./redact.js";

/** The undamaged part of a spine, with the alerts that a reader must see. */
export interface Source {
  readonly record: ExperimentRecord;
  readonly methods: readonly ReportedMethod[];
  readonly damage: string | undefined;
  readonly alerts: readonly string[];
  /** The children whose runs the report shows, by name. */
  readonly children: ReadonlyMap<string, ExperimentRecord>;
}

export function readSource(dir: string, methods: readonly ReportedMethod[]): Source {
  const { record, damage } = readUpToDamage(dir, methods);
  const damaged = (why: string, children: Source["children"]): Source => ({
    record,
    methods,
    children,
    damage: why,
    alerts: [`This spine is damaged: ${why}. What follows is from what can be read, and is no result.`],
  });
  if (damage) return damaged(damage, new Map());

  const { contract, ending } = record;
  const read = readChildren(record, methods);
  const children = methodFor(methods, contract).showsChildren ? read.children : new Map();
  if (read.damage) return damaged(read.damage.reason, children);
  const withheld = withheldIn(dir);
  const alerts = [
    ending.status !== "complete" &&
      `This experiment is unfinished (${ending.status}): ${ending.reason}. What follows is its state so far.`,
    withheld && describeWithheld([withheld, ...childFoldersIn(dir).flatMap((folder) => withheldIn(folder) ?? [])]),
  ];
  return { record, methods, children, damage, alerts: alerts.filter((alert) => typeof alert === "string") };
}

/** Calls `read`. If a blob cannot be read, calls `instead` with the reason. */
export function readOr<T>(read: () => T, instead: (reason: string) => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SpineError)) throw error;
    return instead(`(${error.message})`);
  }
}
