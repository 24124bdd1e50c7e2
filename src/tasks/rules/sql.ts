import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { Stop } from "../../../shell/stop.js";
import { isTreePath } from "../../../shell/tree.js";
import { type Rule, rightIf } from "./rule.js";
import { GOLD_FAILS, inSqlite, SAME_ROWS, UNREADABLE } from "./sqlite.js";

export const SCHEMA_FILE = "schema.sql";

const Gold = z.strictObject({
  query: z.string().trim().min(1),
  /** `bag`: the same rows as often, in any order of columns, and in order if the gold orders them. `set`: the same distinct rows. */
  compare: z.enum(["bag", "set"]).default("bag"),
  /** Spider's leniency: DISTINCT and all after the first statement are dropped, and the word "value" stands for 1. */
  rewrite: z.boolean().optional(),
  /** The SHA-256 of each file, by its path in the task's data. Without any, the workspace's schema.sql is run. */
  databases: z.record(z.string().refine(isTreePath), z.string()).optional(),
});

/** Runs the gold query and the answer on a copy of each database, and compares their rows. */
export const sql: Rule<z.infer<typeof Gold>> = {
  reads: "answer",
  gold: Gold,
  mark: (text) => rightIf(text === SAME_ROWS),
  async execute({ answer, read, dependencies, timeoutS, interrupt }, { query, compare, rewrite, databases }) {
    const [gold, given] = rewrite ? [rewritten(query), rewritten(answer.replaceAll("value", "1"))] : [query, answer];
    const isOrdered = (rewrite ? /order by/i : /\border\s+by\b/i).test(gold);
    const files = Object.entries(databases ?? {}).map(([path, hash]) => {
      const { source = "", path: folder = "" } = dependencies.find((each) => path.startsWith(`${each.path}/`)) ?? {};
      return { file: join(source, path.slice(folder.length)), hash };
    });
    for (const { file, hash } of files)
      if (!existsSync(file) || (await hashOf(file)) !== hash)
        throw new Stop("judge-fault", `the database ${file} is gone, or is not the one that was imported`);
    for (const database of files.length > 0 ? files : [{ script: read(SCHEMA_FILE) ?? "" }]) {
      const found = await inSqlite({ database, queries: { gold, given, compare, isOrdered } }, timeoutS, interrupt);
      if (found.startsWith(UNREADABLE) || found.startsWith(GOLD_FAILS)) throw new Stop("judge-fault", found);
      if (found !== SAME_ROWS) return found;
    }
    return SAME_ROWS;
  },
};

const TOKEN = /'[^']*'|"[^"]*"|`[^`]*`|\[[^[\]]*\]|--.*|\/\*[\s\S]*?(?:\*\/|$)|\w+|[\s\S]/g;

function rewritten(query: string): string {
  const tokens: string[] = query.replaceAll(/([<>!]) =/g, "$1=").match(TOKEN) ?? [];
  return tokens
    .slice(0, tokens.indexOf(";") + 1 || undefined)
    .filter((token) => token.toLowerCase() !== "distinct")
    .join("")
    .replaceAll(/YEAR\s*\(\s*CURDATE\s*\(\s*\)\s*\)/gi, "2020");
}

const hashes = new Map<string, Promise<string>>();

/** A database can have hundreds of megabytes and as many questions, so it is read again only if it was touched. */
export function hashOf(file: string): Promise<string> {
  const key = `${statSync(file).ctimeMs} ${file}`;
  const read = async () => {
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(file)) hash.update(chunk);
    return hash.digest("hex");
  };
  const hash = hashes.get(key) ?? read();
  hashes.set(key, hash);
  return hash;
}
