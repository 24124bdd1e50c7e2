import { SpineError } from "../../spine/error.js";
import { auditOf } from "../experiment/audit.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { readVerified } from "../experiment/stored.js";
import { codeNamed } from "../methods/custom/code.js";
import { METHODS } from "../methods/registry.js";
import { isSimulated } from "../record/contract.js";
import { count, footer, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";
import { AuditFlags } from "./usage/settings.js";

const MAX_DISAGREEMENTS = 20;

export async function audit(argv: Arguments): Promise<void> {
  const { dir: given, json, method } = flagsOf(AuditFlags, argv);
  const dir = findExperimentFolder(given);
  try {
    const record = readVerified(dir, METHODS);
    const result = await auditOf(record, { methods: METHODS, ...(await codeNamed(dir, method)) });
    const { ok, verdicts, runs, decisions, disagreements } = result;
    const simulated = isSimulated(record.contract);
    process.exitCode = ok ? EXIT.done : EXIT.no;
    if (json) return printJson({ dir, head: record.head, simulated, ...result });
    print([
      ok
        ? `ok: ${count(verdicts, "verdict")}, ${count(runs, "outcome")} and ${count(decisions, "decision")} follow from the judge's stored output.`
        : `failed: ${count(disagreements.length, "disagreement")} in ${typed(dir)}.`,
      ...table(
        disagreements.slice(0, MAX_DISAGREEMENTS).map(({ line, problem }) => [`line ${line}`, problem.slice(0, 600)]),
      ),
      ...footer(record.head, simulated),
    ]);
  } catch (error) {
    if (!json || !(error instanceof SpineError)) throw error;
    printJson({ dir, ok: false, error: `the spine is damaged: ${error.message}` });
    process.exitCode = EXIT.no;
  }
}
