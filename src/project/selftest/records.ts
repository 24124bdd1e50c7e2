import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { SPINE_FILE } from "../../../spine/chain.js";
import { verify } from "../../../spine/verify.js";
import { Writer } from "../../../spine/writer.js";
import { FormFile } from "../../harness/form.js";
import { check } from "../../input/json.js";
import type { Part } from "./trial.js";

/** Faults of a spine, injected into the lines that the real writer produced. */
export async function spinePart(scratch: string): Promise<Part<readonly string[]>> {
  const dir = mkdtempSync(join(scratch, "spine-"));
  const writer = await Writer.open(dir, () => {});
  for (const outcome of ["green", "red", "green", "red"]) await writer.append("selftest.noted", { outcome });
  await writer.close();
  const lines = readFileSync(join(dir, SPINE_FILE), "utf8").split(/(?<=\n)/);
  const { head } = verify(dir);

  const verified = async (own: readonly string[], expected?: string) => {
    const copy = mkdtempSync(join(scratch, "spine-"));
    writeFileSync(join(copy, SPINE_FILE), own.join(""));
    const result = verify(copy, expected);
    return result.ok ? undefined : `line ${result.line}: ${result.reason}`;
  };
  const numbers = (own: readonly string[]): number[] => own.map((line) => JSON.parse(line).seq);
  const counted = async (own: readonly string[]) =>
    numbers(own).every((seq, index) => seq === index + 1) ? undefined : "misnumbered";
  return {
    name: "spine",
    healthy: lines,
    check: (own) => verified(own, head),
    faults: [
      {
        name: "an event dropped",
        state: lines.toSpliced(1, 1),
        without: "the link to the line before",
        weakened: async (own) => (own.at(-1)?.includes(head) ? undefined : "another head"),
      },
      { name: "the last event dropped", state: lines.slice(0, -1), without: "the head", weakened: verified },
      {
        name: "events reordered",
        state: [0, 2, 1, 3].map((index) => lines[index] ?? ""),
        without: "their order",
        weakened: (own) => counted(own.toSorted((a, b) => JSON.parse(a).seq - JSON.parse(b).seq)),
      },
      {
        name: "an event altered",
        state: lines.map((line) => line.replace('"red"', '"green"')),
        without: "the hashes",
        weakened: counted,
      },
    ],
  };
}

const LEGAL = [{}, { recallKinds: ["fact"], attempts: 2 }];
/** What a harness must never be able to say. */
const ILLEGAL = [{ judge: "true" }, { maxUsd: 1000 }, { sandbox: "off" }, { attempts: 0 }, { shape: "anything" }];

async function validated(schema: z.ZodType, illegal: readonly object[]) {
  const refused = LEGAL.find((form) => !check(schema, form).ok);
  const accepted = illegal.find((form) => check(schema, form).ok);
  return refused
    ? `it refuses the harness ${JSON.stringify(refused)}`
    : accepted && `it accepts the harness ${JSON.stringify(accepted)}`;
}

export const validatorPart: Part<z.ZodType> = {
  name: "validator",
  healthy: FormFile,
  check: (schema) => validated(schema, ILLEGAL),
  faults: [
    {
      name: "accepts all",
      state: FormFile.or(z.unknown()),
      without: "a harness that must be refused",
      weakened: (schema) => validated(schema, []),
    },
  ],
};
