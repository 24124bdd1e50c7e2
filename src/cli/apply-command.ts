import { auditOf } from "../experiment/audit.js";
import { textsOf } from "../harness/edits.js";
import { loadHarness } from "../harness/harness.js";
import { codeNamed } from "../methods/custom/code.js";
import { METHODS } from "../methods/registry.js";
import { locateHarness } from "../project/harness-location.js";
import { programsMissingIn, type SandboxLine, sandboxLinesIn } from "../project/sandbox-lines.js";
import { type Delivery, deliveryTo, deliveryToOrigin } from "../project/write-back.js";
import { isSimulated } from "../record/contract.js";
import type { ExperimentRecord } from "../record/record.js";
import { listed } from "../record/words.js";
import { describeFinding } from "../report/result.js";
import { resultOf } from "../report/summary.js";
import { clipped, footer, indented, oneLine, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { findChampion } from "./champion.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";
import { ApplyFlags } from "./usage/settings.js";

export async function apply(argv: Arguments): Promise<void> {
  const { dir: given, to, unproven, dryRun, json, method } = flagsOf(ApplyFlags, argv);
  const { record, champion: best } = findChampion(given);
  const { contract, blobs, dir, head } = record;
  const code = await codeNamed(dir, method);
  const hash = best.harness.doc;
  const promoted = best.isPromoted ? hash : null;
  const simulated = isSimulated(contract);
  const initial = loadHarness(contract.harness, blobs);
  const champion = loadHarness({ doc: hash }, blobs);
  const delivery = to
    ? deliveryTo(to, initial, champion, blobs)
    : deliveryToOrigin(await locateHarness(dir, best.origin, contract, initial), initial, champion, blobs);
  const { files, diff, conflicts, drifted } = delivery;

  const sandboxLines = sandboxLinesIn(textsOf(initial, blobs), textsOf(champion, blobs), programsMissingIn(record));

  const [disagreement] = (await auditOf(record, { methods: METHODS, ...code })).disagreements;
  const refusal = () => {
    if (disagreement) return `the experiment fails its audit at line ${disagreement.line}. "spine audit" says why`;
    if (hash === contract.harness.doc) return "no proposal was adopted";
    if (conflicts.length > 0)
      return conflicts.join("; ") + (to ? "" : ". --to DIR writes the champion to a new folder");
    return promoted || unproven ? undefined : "the champion is not promoted. --unproven writes it all the same";
  };
  if (!json)
    print([
      ...(diff ? [indented(diff), ""] : []),
      ...describeEvidence(record),
      ...(contract.caveats ?? []),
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
      sandboxLines,
      problem,
    });
  if (drifted.length > 0)
    print([oneLine(`Warning: the evidence is for a harness whose ${listed(drifted)} differed from what is here now.`)]);
  print([
    ...describeSandboxLines(sandboxLines),
    oneLine(problem ? `Nothing was written: ${problem}.` : describeWritten(delivery, dryRun)),
  ]);
}

function describeSandboxLines(lines: readonly SandboxLine[]): string[] {
  if (lines.length === 0) return [];
  return [
    "Warning: these changes may be right only for the sandbox that the agent ran in. Check them against your own machine:",
    ...lines.map(({ path, line, text, change, program }) =>
      oneLine(
        `  ${path}:${line}, ${change}: ${clipped(text, 160)}${program ? ` (the sandbox had no ${program})` : ""}`,
      ),
    ),
  ];
}

function describeWritten({ files, deleted }: Delivery, dryRun: boolean): string {
  if (files.length === 0) return "The champion is in place already.";
  const said = (verb: string, some: readonly string[]) =>
    some.length > 0 ? [`${verb} ${listed(some.map(typed), 10)}.`] : [];
  const written = files.filter((file) => !deleted.includes(file));
  return [
    ...said(dryRun ? "It would write" : "Wrote", written),
    ...said(dryRun ? "It would delete" : "Deleted", deleted),
  ].join(" ");
}

/** The report as far as its first section, which holds the evidence. */
function describeEvidence(record: ExperimentRecord): string[] {
  const finding = resultOf(record, METHODS).finding();
  return describeFinding({ ...finding, sections: finding.sections?.slice(0, 1) });
}
