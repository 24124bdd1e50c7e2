import { join } from "node:path";
import * as z from "zod";
import { auditOf } from "../experiment/audit.js";
import { readVerified } from "../experiment/experiment.js";
import { findFolder } from "../experiment/folder.js";
import { textsOf } from "../harness/edits.js";
import { loadHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { describeEvidence } from "../methods/evolve/report.js";
import { COMMITTED_FOLDER } from "../methods/label-free/summary.js";
import { method } from "../methods/methods.js";
import { homeOf } from "../project/home.js";
import { deliveryHome, deliveryTo } from "../project/write-back.js";
import { withRuns } from "../record/record.js";
import { summarise } from "../record/summary.js";
import { listed } from "../record/words.js";
import { footer, indented, oneLine, typed } from "../report/text.js";
import { type Arguments, flagsOf, Invocation } from "./arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";

const Applying = Invocation.extend({
  dir: z.string().optional(),
  to: z.string().min(1).optional(),
  unproven: z.boolean().default(false),
});

export async function apply(argv: Arguments): Promise<void> {
  const { dir: given, to, unproven, dryRun, json } = flagsOf(Applying, argv);
  const record = withRuns(readVerified(findFolder(given, "evolve")));
  const { contract, blobs, dir, head } = record;
  const summary = summarise(record);
  if (contract.method === "label-free")
    throw new InputError(
      `${dir}: a label-free evolution promotes nothing. Its last commit is the harness ${join(dir, COMMITTED_FOLDER)}.`,
    );
  if (contract.method !== "evolve" || summary.method !== "evolve")
    throw new InputError(`${dir}: expected an evolution, but its method is "${contract.method}".`);
  const { promoted, champion: hash, simulated } = summary;
  const seed = loadHarness(contract.harness, blobs);
  const champion = loadHarness({ doc: hash }, blobs);
  const delivery = to
    ? deliveryTo(to, seed, champion, blobs)
    : deliveryHome(await homeOf(dir, contract, seed), textsOf(seed, blobs), textsOf(champion, blobs));
  const { files, diff, conflicts, drifted } = delivery;

  const [disagreement] = (await auditOf(record, method)).disagreements;
  const refusal = () => {
    if (disagreement) return `the experiment fails its audit at line ${disagreement.line}. "spine audit" says why`;
    if (hash === summary.seed) return "no proposal was adopted";
    if (conflicts.length > 0)
      return conflicts.join("; ") + (to ? "" : ". --to DIR writes the champion to a new folder");
    return promoted || unproven ? undefined : "the champion is not promoted. --unproven writes it all the same";
  };
  if (!json)
    print([
      ...(diff ? [indented(diff), ""] : []),
      ...describeEvidence(summary, contract),
      ...footer(head, simulated),
      "",
    ]);
  const problem = refusal() ?? (dryRun ? undefined : delivery.write());
  const applied = !problem && !dryRun;
  // A dry run is asked for the diff and the evidence, so only false evidence fails it.
  process.exitCode = (dryRun ? disagreement : problem) ? EXIT.no : EXIT.done;
  if (json)
    return printJson({
      dir,
      head,
      simulated,
      applied,
      promoted,
      champion: hash,
      files,
      diff,
      conflicts,
      drifted,
      problem,
    });
  if (drifted.length > 0)
    print([oneLine(`Warning: the evidence is for a harness whose ${listed(drifted)} differed from what is here now.`)]);
  print([oneLine(problem ? `Nothing was written: ${problem}.` : describeWritten(files, dryRun))]);
}

function describeWritten(files: readonly string[], dryRun: boolean): string {
  if (files.length === 0) return "The champion is in place already.";
  return `${dryRun ? "It would write" : "Wrote"} ${listed(files.map(typed), 10)}.`;
}
