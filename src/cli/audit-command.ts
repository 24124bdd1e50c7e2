import * as z from "zod";
import { SpineError } from "../../spine/error.js";
import { auditOf } from "../experiment/audit.js";
import { readVerified } from "../experiment/experiment.js";
import { findFolder } from "../experiment/folder.js";
import { codeNamed } from "../methods/custom/code.js";
import { isSimulated } from "../record/contract.js";
import { count, footer, table, typed } from "../report/text.js";
import { type Arguments, flagsOf, Reader } from "./arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";

const MAX_DISAGREEMENTS = 20;

export async function audit(argv: Arguments): Promise<void> {
  const { dir: given, json, method } = flagsOf(Reader.extend({ method: z.string().min(1).optional() }), argv);
  const dir = findFolder(given);
  try {
    const record = readVerified(dir);
    const result = await auditOf(record, (await codeNamed(dir, method)).method);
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
