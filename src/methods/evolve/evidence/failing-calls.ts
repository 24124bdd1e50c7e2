import type { Blobs } from "../../../../spine/blobs.js";
import { essentials } from "../../../agents/excerpt.js";
import { textsOf } from "../../../harness/edits.js";
import { callsMadeIn, type MadeCall, missingProgramsIn } from "../../../record/activity/calls.js";
import { plainCommand, toldBy } from "../../../record/activity/failures.js";
import { clipped, count } from "../../../report/text.js";
import { grouped } from "../../../stats/grouped.js";
import type { Candidate } from "../candidate.js";
import type { EvolveContract } from "../contract.js";
import { describeSandbox } from "./sandbox.js";

const MAX_KINDS = 12;
const MAX_LINE = 200;

/** The line of a result that says most: where the call failed, the first that names an error. */
export function gistOf(result: string, hasFailed: boolean): string {
  const lines = essentials(result.slice(0, 20_000))
    .split("\n")
    .filter((line) => line.trim());
  const telling = hasFailed
    ? lines.find((line) => /not found|no such|no module|denied|error|fail/i.test(line))
    : undefined;
  return clipped((telling ?? lines[0] ?? "(nothing)").trim(), MAX_LINE);
}

/** Calls are of one kind if they differ only in their numbers, their quoted values and a name after the last colon. */
const kindOf = ({ tool, command, result }: MadeCall): string =>
  `${command?.trim().split(/\s/, 1)[0] ?? tool} ${gistOf(result, true).replaceAll(/"[^"]*"|'[^']*'|\d+|: \S+$/g, "")}`;

/**
 * The section on the calls that failed in a candidate's runs, the commonest kind first, in about `size` characters. It
 * is followed by one on the sandbox, if the agent ran commands.
 */
export function failingCallSections(
  candidate: Candidate,
  contract: EvolveContract,
  blobs: Blobs,
  size: number,
): string[] {
  const runs = candidate.allRuns;
  const calls = runs.flatMap((run) => callsMadeIn(run.events, blobs, contract).map((call) => ({ ...call, run })));
  const instructions = [...textsOf(candidate.harness, blobs)].flatMap(([path, text]) =>
    /\.md$/i.test(path) ? { path, asksFor: toldBy(text) } : [],
  );
  const kinds = [
    ...grouped(
      calls.filter(({ hasFailed }) => hasFailed),
      kindOf,
    ).values(),
  ]
    .map((own) => ({ first: own[0], runs: new Set(own.map(({ run }) => run)).size }))
    .sort((a, b) => b.runs - a.runs);
  let room = size;
  const lines = kinds.slice(0, MAX_KINDS).flatMap(({ first: { command, text, result }, runs: failed }) => {
    const askers = instructions.filter(({ asksFor }) => command && asksFor(command)).map(({ path }) => path);
    const line = `- In ${failed} of ${count(runs.length, "run")}: ${command ? plainCommand(command) : clipped(text, MAX_LINE)}\n  gave: ${gistOf(result, true)}${
      askers.length > 0 ? `\n  The harness asks for this command, in ${askers.join(" and ")}.` : ""
    }`;
    const fits = room > 0;
    room -= line.length;
    return fits ? line : [];
  });
  return [
    ...(lines.length > 0 ? [`## Calls that failed\n\nEach is one example of its kind.\n${lines.join("\n")}`] : []),
    ...(calls.some(({ command }) => command)
      ? [`## The sandbox\n\n${describeSandbox(contract, missingProgramsIn(calls))}`]
      : []),
  ];
}

/** What a digest for one call begins with. Each section is followed by a blank line. */
export const leadOfDigest = (champion: Candidate, contract: EvolveContract, blobs: Blobs): string =>
  failingCallSections(champion, contract, blobs, contract.sizes.evidence / 5)
    .map((section) => `${section}\n\n`)
    .join("");
