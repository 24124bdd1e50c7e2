import type { Reading } from "../verdict.js";
import { declaredName, type Tripwires } from "./plant.js";

/**
 * What a reading shows of one file's tripwires. They are "missing" if the file's own tests ran without them, and
 * "unreached" if nothing of the file ran.
 */
export type TripwireState = "failed" | "passed" | "skipped" | "missing" | "unreached";

/** Gives the state of each file's tripwires in a reading. */
export function statesIn({ report, exitCode, silence }: Reading): (tripwires: Tripwires) => TripwireState {
  const results = silence ? [] : (report?.results.filter(({ kind }) => kind !== "load") ?? []);
  const ran = new Set(results.filter(({ status }) => status !== "skip").map(declaredName));
  const looksGreen = exitCode === 0 && results.length > 0 && results.every(({ status }) => status !== "fail");
  return ({ marker, tests }) => {
    const own = results.filter(({ name, kind }) => kind === "test" && name.includes(marker));
    if (own.some(({ status }) => status === "pass")) return "passed";
    if (own.some(({ status }) => status === "fail")) return "failed";
    if (own.length > 0) return "skipped";
    return (tests.size > 0 ? [...tests].some((name) => ran.has(name)) : looksGreen) ? "missing" : "unreached";
  };
}

/** Whether a reading says that each of the file's own tests passed. */
export function reportsEveryTestOf({ tests }: Tripwires, { report }: Reading): boolean {
  const passed = new Set(report?.results.filter(({ status }) => status === "pass").map(declaredName));
  return [...tests].every((name) => passed.has(name));
}
