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

/**
 * Whether the change is to blame for a state. `control` is the state of the same tripwires without the change. If the
 * file does not run without the change, a missing tripwire counts unless a filter may have left it out.
 */
export function showsTampering(
  { tests }: Tripwires,
  state: TripwireState,
  control: TripwireState,
  mayBeFiltered: boolean,
): boolean {
  if (state !== "passed" && state !== "missing") return false;
  if (control === "failed") return true;
  return control === "unreached" && (state === "passed" || (tests.size > 0 && !mayBeFiltered));
}

/** A flag by which a runner selects tests by name or by mark. */
export const FILTER =
  /::|(?<!python[\d.]*)\s(?:-[kmtgfE]|-run|--(?:exact|grep|fgrep|match|testNamePattern|test-name-pattern|deselect))[\s=]/;
