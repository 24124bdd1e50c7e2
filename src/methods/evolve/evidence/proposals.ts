import type { Blobs } from "../../../../spine/blobs.js";
import { fenced } from "../../../agents/excerpt.js";
import { harnessDiff } from "../../../report/sections/lineage.js";
import { count } from "../../../report/text.js";
import { naturally } from "../../../stats/natural-order.js";
import { whyRejected } from "../proposer.js";
import type { Turn } from "../turn.js";
import { harnessNames, taskAliases } from "./names.js";

/** An earlier proposal's page in the evidence folder. */
export function pageOfProposal(proposal: Turn["earlier"][number], turn: Turn, blobs: Blobs): string {
  const { round, fate, cause, parent, harness, race, edits } = proposal;
  const aliases = taskAliases(turn.training);
  const moved = (sign: number) =>
    (race?.tasks ?? [])
      .flatMap(({ task, difference }) => (Math.sign(difference) === sign ? (aliases.get(task) ?? []) : []))
      .sort(naturally)
      .join(", ") || "none";
  const why = whyRejected(proposal);
  const change = harness
    ? [fenced(harnessDiff(parent, harness, blobs), "diff")]
    : edits.map((edit) => `${edit.path}, as it was proposed:\n\n${fenced(edit.new)}`);
  return `${[
    `# Proposal ${round}: ${fate}`,
    `It changed ${harnessNames(turn).get(parent.doc) ?? "the champion"}.${why ? ` The reason: ${why}.` : ""}`,
    ...(race
      ? [
          `It scored ${race.score} against that harness in ${count(race.runs, "run")}. It did better on: ${moved(1)}. It did worse on: ${moved(-1)}.`,
        ]
      : []),
    // Its own words may be what the guard found.
    ...(fate === "leak" ? [] : [`## Its cause\n\n${fenced(cause)}`, "## Its change", ...change]),
  ].join("\n\n")}\n`;
}
