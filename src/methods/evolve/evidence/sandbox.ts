import type { Contract } from "../../../record/contract.js";
import { listed } from "../../../record/words.js";

/** What is true of the agent's sandbox, and may not be of the machines on which the harness will be used. */
export function describeSandbox({ sandbox, model }: Contract, missingPrograms: readonly string[]): string {
  const differences = [
    "a private copy of the files, with none of the repository's history",
    "almost no environment variables",
    ...(sandbox.kind === "off"
      ? []
      : ["an empty home folder", "only some of the programs that the user has installed"]),
    ...(sandbox.kind === "off" || model?.direct ? [] : ["no network"]),
  ];
  const missing =
    missingPrograms.length > 0 ? ` These programs were not found there: ${listed(missingPrograms, 10)}.` : "";
  return `These runs were in a sandbox, which has ${differences.join("; ")}.${missing} The harness will also be used \
on people's own machines, where all that may differ. So write only what is true in both places. Do not say that something is \
unavailable, or remove an instruction, because it failed in the sandbox. Give a fallback instead.`;
}
