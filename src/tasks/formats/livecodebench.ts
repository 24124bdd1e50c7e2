import { gzipSync, inflateSync } from "node:zlib";
import * as z from "zod";
import { InputError } from "../../input/error.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { type Format, Id, maybeJson, PYTHON, pythonRunning, runner, treeOf } from "./format.js";
import { SOLUTION } from "./program.js";

const Tests = maybeJson(z.array(z.object({ input: z.string(), output: z.string() })));

const Problem = z.object({
  question_id: Id,
  question_content: z.string().min(1),
  platform: z.string().optional(),
  difficulty: z.string().optional(),
  contest_date: z.string().optional(),
  starter_code: z.string().default(""),
  public_test_cases: Tests,
  private_test_cases: z.string(),
  metadata: maybeJson(z.object({ func_name: z.string().nullish() })).default({}),
});

const Texts = z.array(
  z
    .string()
    .nullable()
    .transform((text) => text ?? ""),
);
const Samples = z.object({ question_id: Id, code_list: Texts.optional(), output_list: Texts.optional() });

const SECONDS = 6;
const MAX_TEST_BYTES = 500 * 1024 * 1024;

export const livecodebench: Format = {
  flags: ["python"],
  files: DATA_FILE,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Problem)) {
      const { question_content: question, starter_code: stub, public_test_cases: shown, metadata } = value;
      const how = metadata.func_name
        ? `Complete the code in \`${SOLUTION}\`.`
        : `Write a Python program in \`${SOLUTION}\` that reads standard input and writes standard output.`;
      yield {
        where,
        id: value.question_id,
        prefix: "leetcode",
        tags: [value.platform, value.difficulty, value.contest_date?.slice(0, 7)].flatMap((tag) => tag || []),
        make(store) {
          const tests = {
            function: metadata.func_name ?? null,
            public: shown,
            private: privateTests(value.private_test_cases, where),
          };
          const count = shown.length + tests.private.length;
          if (count === 0) return { skipped: "it has no tests" };
          return {
            prompt: `${question}\n\n${how}`,
            settings: {
              judge: `${PYTHON} -I judge/cases.py ${SECONDS}`,
              probe: pythonRunning(String(runner("examples.py")), ...(metadata.func_name ? [metadata.func_name] : [])),
              timeoutS: (SECONDS + 1) * count + 60,
              write: [SOLUTION],
            },
            workspace: treeOf(store, { [SOLUTION]: stub, "public_tests.json": `${JSON.stringify(shown, null, 2)}\n` }),
            hidden: treeOf(store, {
              "judge/cases.py": runner("cases.py"),
              "judge/cases.json.gz": gzipSync(JSON.stringify(tests)),
            }),
          };
        },
      };
    }
  },
  async *answers(file) {
    for await (const { where, value } of readRecords(file, Samples)) {
      const codes = value.code_list ?? value.output_list?.map(lastBlock);
      if (!codes) throw new InputError(`${where}: expected a "code_list" or an "output_list".`);
      for (const text of codes) yield { where, task: { id: value.question_id }, text };
    }
  },
};

function lastBlock(reply: string): string {
  const lines = reply.split("\n");
  const [start, end] = lines.flatMap((line, index) => (line.includes("```") ? index : [])).slice(-2);
  return start === undefined || end === undefined ? "" : lines.slice(start + 1, end).join("\n");
}

/** Plain JSON, or base64 of zlib of a pickle of one string of it. */
function privateTests(field: string, where: string): z.infer<typeof Tests> {
  try {
    if (field.trimStart().startsWith("[")) return Tests.parse(field);
    return Tests.parse(pickledString(inflateSync(Buffer.from(field, "base64"), { maxOutputLength: MAX_TEST_BYTES })));
  } catch {
    throw new InputError(
      `${where}: "private_test_cases": expected a JSON list of tests, or one string of it, pickled and zipped, of at most ${MAX_TEST_BYTES} bytes.`,
    );
  }
}

/** The bytes that follow each opcode which builds nothing: PROTO, FRAME, MEMOIZE and BINPUT. */
const SKIPPED: Readonly<Record<number, number>> = { 128: 1, 149: 8, 148: 0, 113: 1 };
/** The bytes of the length that follows each opcode of a string. */
const STRINGS: Readonly<Record<number, number>> = { 140: 1, 88: 4, 141: 8 };
const STOP = 46;

/** A pickle can run any code, so this knows only the opcodes of one string. */
function pickledString(bytes: Buffer): string | undefined {
  let text: string | undefined;
  for (let at = 0; at < bytes.length; ) {
    const opcode = bytes.readUInt8(at++);
    const skipped = SKIPPED[opcode];
    const width = STRINGS[opcode];
    if (opcode === STOP) return text;
    if (skipped !== undefined) at += skipped;
    else if (width === undefined || text !== undefined) return undefined;
    else {
      const end = at + width + bytes.readUIntLE(at, Math.min(width, 6));
      text = bytes.toString("utf8", at + width, end);
      at = end;
    }
  }
  return undefined;
}
