import * as z from "zod";
import { verify } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { findFolder, methodOf } from "../experiment/folder.js";
import { spineFile } from "../record/record.js";
import { describeWithheld } from "../report/redact.js";
import { count } from "../report/text.js";
import { type Arguments, flagsOf, Reader } from "./arguments.js";
import { EXIT } from "./main.js";
import { print, printJson } from "./terminal.js";

const Head = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{64}$/, "expected the 64 hex characters that were printed");

export function verifySpine(argv: Arguments): void {
  const { dir: given, json, head } = flagsOf(Reader.extend({ head: Head.optional() }), argv);
  const dir = findFolder(given);
  const file = spineFile(dir);
  const result = verify(dir, head);
  const withheld = result.ok ? withheldIn(dir) : undefined;
  if (json) printJson({ dir, ...result, withheld: withheld && { ...withheld, blobs: withheld.blobs.length } });
  else if (result.ok)
    print([
      `ok: ${count(result.events, "event")} ${withheld ? "" : "and their blobs "}are intact${head ? ", and end in the given head" : ""}.`,
      ...(withheld ? [describeWithheld([withheld])] : []),
      ...(["matrix", "probe"].includes(methodOf(dir) ?? "")
        ? ['Its cells have spines of their own, which this does not check. "spine report" does.']
        : []),
      `head ${result.head}`,
    ]);
  else print([`damaged: ${file}, line ${result.line}: ${result.reason}.`]);
  process.exitCode = result.ok ? EXIT.done : EXIT.no;
}
