import { aggregate } from "./aggregate.js";
import { checks } from "./checks.js";
import { figures } from "./figures.js";
import { caseless, exact, numeric, pattern } from "./match.js";
import { puzzle } from "./puzzle.js";
import { records } from "./records.js";
import { reward } from "./reward.js";
import type { Rule } from "./rule.js";
import { sql } from "./sql.js";
import { table } from "./table.js";
import { testLog } from "./test-log.js";

const BY_NAME = {
  exact,
  caseless,
  numeric,
  pattern,
  figures,
  aggregate,
  puzzle,
  sql,
  "test-log": testLog,
  reward,
  records,
  table,
  checks,
};

export type RuleName = keyof typeof BY_NAME;
export const RULES: Readonly<Record<RuleName, Rule>> = BY_NAME;
export const RULE_NAMES = Object.keys(RULES) as RuleName[];

/** In hidden/. It is never put on disk where an answer's code could read it. */
export const GOLD_FILE = "gold.json";
