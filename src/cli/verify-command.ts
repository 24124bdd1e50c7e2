import { withheldIn } from "../../spine/withheld.js";
import { childFoldersIn } from "../experiment/children.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { verifyWithChildren } from "../experiment/verify.js";
import { METHODS } from "../methods/registry.js";
import { spineFile } from "../record/record.js";
import { describeWithheld } from "../report/redact.js";
import { count } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";
import { VerifyFlags } from "./usage/settings.js";

export function verifySpine(argv: Arguments): void {
  const { dir: given, json, head } = flagsOf(VerifyFlags, argv);
  const dir = findExperimentFolder(given);
  const file = spineFile(dir);
  const result = verifyWithChildren(dir, head, METHODS);
  const withheld = result.ok ? withheldIn(dir) : undefined;
  if (json) printJson({ dir, ...result, withheld: withheld && { ...withheld, blobs: withheld.blobs.length } });
  else if (result.ok)
    print([
      `ok: ${count(result.events, "event")} ${withheld ? "" : "and their blobs "}are intact${head ? ", and end in the given head" : ""}.`,
      ...(withheld ? [describeWithheld([withheld])] : []),
      ...(childFoldersIn(dir).length > 0 ? [`So are its ${count(childFoldersIn(dir).length, "cell")}.`] : []),
      `head ${result.head}`,
    ]);
  else print([`damaged: ${file}, line ${result.line}: ${result.reason}.`]);
  process.exitCode = result.ok ? EXIT.done : EXIT.no;
}
