import { constants, copyFileSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { findIn, isFolder } from "../../input/files.js";
import { readRecords, readValues } from "../../input/records.js";
import { readText, requireFile } from "../../input/text.js";
import { fingerprint } from "../../stats/draws.js";
import { DATA_FOLDER } from "../resolve-settings.js";
import { hashOf, SCHEMA_FILE } from "../rules/sql.js";
import { inSqlite } from "../rules/sqlite.js";
import { type Format, goldOf, type ImportContext, type Made, treeOf } from "./format.js";

const QUERY_FILE = "query.sql";
const Name = z.string().regex(/^\w[\w .-]*$/, "expected the name of a folder");
const Text = z.string().trim().min(1);

export const spider: Format = {
  flags: ["databases"],
  files: /(^|\/)(train|dev|validation|test)(?!\w*tables)[^/]*\.(json(\.gz)?|parquet)$/i,
  async *read(file, context) {
    for await (const { where, value } of readRecords(file, z.object({ db_id: Name, question: Text, query: Text }))) {
      const asked = { ...value, rule: { compare: "bag", rewrite: true }, seconds: 60, usesAll: true };
      yield { where, prefix: "spider", tags: [value.db_id], make: (store) => sqlTask(asked, file, context, store) };
    }
  },
  /** One query on each line. Blank lines are empty answers only if that is what makes the count right. */
  async *answers(file, records) {
    const lines = readText(file, 256 * 1024 * 1024)
      .replace(/\n$/, "")
      .split("\n");
    const numbered = lines.map((text, index) => ({
      where: `${file}, line ${index + 1}`,
      text: text.trim().split("\t")[0] ?? "",
    }));
    const answers = numbered.filter(({ text }) => text || lines.length === records);
    yield* answers.map((answer, position) => ({ ...answer, task: { position } }));
  },
};

const Question = z.object({
  db_id: Name,
  question: Text,
  evidence: z.string().default(""),
  SQL: Text,
  difficulty: z.string().optional(),
});

/** Its question_id is not unique, and its owner pairs answers by order. */
export const bird: Format = {
  flags: ["databases"],
  files: /(^|\/)((train|dev|test)|mini_dev_sqlite[^/]*)\.(json(\.gz)?|parquet)$/i,
  async *read(file, context) {
    for await (const { where, value } of readRecords(file, Question)) {
      const { db_id, evidence, SQL: query, difficulty } = value;
      const question = [value.question, evidence.trim()].filter(Boolean).join("\n\nHint: ");
      const asked = { db_id, question, query, rule: { compare: "set" }, seconds: 30, usesAll: false };
      yield {
        where,
        prefix: "bird",
        tags: [difficulty ?? [], db_id].flat(),
        make: (store) => sqlTask(asked, file, context, store),
      };
    }
  },
  async *answers(file) {
    let position = 0;
    for await (const { where, key, value } of readValues(file, "values")) {
      if (position === 2 && key === "10")
        throw new InputError(
          `${where}: its keys are sorted as text, and answers pair by their order. Save them in the order 0, 1, 2.`,
        );
      if (typeof value === "object" && value !== null) throw new InputError(`${where}: expected a query, as a text.`);
      const [text = ""] = typeof value === "string" ? value.split("\t----- bird -----\t") : [];
      yield { where, task: { position: position++ }, text };
    }
  },
};

interface Asked {
  readonly db_id: string;
  readonly question: string;
  readonly query: string;
  readonly rule: object;
  readonly seconds: number;
  /** Every file in the database's folder is judged on, as in Spider's test suites. */
  readonly usesAll: boolean;
}

async function sqlTask(asked: Asked, file: string, context: ImportContext, store: Store): Promise<Made> {
  const { db_id: name, question, query, rule, seconds } = asked;
  const folder = await context.once(`databases of ${dirname(file)}`, async () => databasesOf(file, context));
  const database =
    folder && (await context.once(`database ${name}`, () => copyDatabase(join(folder, name), asked, context)));
  if (!database)
    return {
      skipped: folder ? "its database is missing" : "there is no database/ beside the file, and no --databases",
    };
  return {
    prompt: `${question}\n\nAnswer with one SQLite query, in \`${QUERY_FILE}\`. The tables are those of ${SCHEMA_FILE}, and their rows are in the folder database/.`,
    settings: {
      rule: "sql",
      write: [QUERY_FILE],
      timeoutS: seconds,
      data: { database: name },
      // Paraphrases have one gold query, and are one piece of evidence.
      group: `${name}-${fingerprint(query).slice(0, 8)}`,
    },
    workspace: treeOf(store, { [SCHEMA_FILE]: `${database.schema}\n` }),
    hidden: goldOf(store, { query, ...rule, databases: database.hashes }),
    solution: treeOf(store, { [QUERY_FILE]: `${query}\n` }),
  };
}

function databasesOf(file: string, { flags: { databases } }: ImportContext): string | undefined {
  if (databases && !isFolder(databases))
    throw new InputError(`--databases: expected a folder, but there is none at ${databases}.`);
  return (
    databases ??
    ["database", "dev_databases", "train_databases"].map((name) => findIn(dirname(file), name)).find(Boolean)
  );
}

/** Each is copied into the suite once, as it may be far too large for a workspace. */
async function copyDatabase(folder: string, { db_id: name, usesAll }: Asked, { dir, interrupt }: ImportContext) {
  const main = `${name}.sqlite`;
  const files = isFolder(folder)
    ? readdirSync(folder).filter((each) => (usesAll ? each.endsWith(".sqlite") : each === main))
    : [];
  const [first] = files.includes(main) ? [main] : files.sort();
  if (!first) return undefined;
  for (const each of files) requireFile(join(folder, each));
  const schema = await inSqlite({ database: { file: join(folder, first) } }, 60, interrupt);
  if (!schema.startsWith("CREATE")) throw new InputError(`${join(folder, first)}: ${schema || "it has no tables"}.`);
  const hashes: Record<string, string> = {};
  mkdirSync(join(dir, DATA_FOLDER, name), { recursive: true });
  for (const each of files.sort()) {
    copyFileSync(join(folder, each), join(dir, DATA_FOLDER, name, each), constants.COPYFILE_FICLONE);
    hashes[`database/${each}`] = await hashOf(join(folder, each));
  }
  return { schema, hashes };
}
