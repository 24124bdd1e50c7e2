import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import * as z from "zod";
import { isWithin } from "../../../shell/toolchains.js";
import { EMPTY, type Entry, isTreePath, type Store } from "../../../shell/tree.js";
import { isInstructionFile } from "../../harness/instructions.js";
import { isFolder, readTree } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import type { Checks } from "../checks.js";
import { type Format, Id, type ImportContext, type Made } from "./format.js";

/** The evals/evals.json of a skill. Its cases have no tests, so each becomes a task with only checks. */

const Text = z.string().trim();

/** A statement, or one of the objects that authors write in its place. */
const Statement = z.union(
  [Text, z.looseObject({ type: Text.optional(), value: z.unknown().optional() })],
  "expected a statement in words",
);
const STATEMENT_KEYS = ["text", "check", "assertion", "criterion", "description"];

const InputFile = z.union([Text, z.object({ path: Text, content: z.string().optional() })], "expected a path");

const Case = z.looseObject({
  id: Id.optional(),
  prompt: Text.min(1),
  expected_output: Text.nullish(),
  files: z.array(InputFile).nullish(),
  expectations: z.array(Statement).nullish(),
  assertions: z.array(Statement).nullish(),
});
type Case = z.infer<typeof Case>;

const EvalsFile = z.preprocess(
  (value) => (Array.isArray(value) ? { evals: value } : value),
  z.object({ skill_name: Text.nullish(), evals: z.array(Case) }),
);

export const skillEvals: Format = {
  flags: [],
  files: /(^|\/)evals\.json$/,
  next: (suite) => [
    "These tasks have no tests. A model marks their checks, and no run of them is green or red.",
    `See whether the skill helps: ralph compare none HARNESS --tasks ${suite} --metric all-checks --agent tools --model MODEL`,
  ],
  *read(file, context) {
    const folder = dirname(resolve(file));
    const root = basename(folder) === "evals" ? dirname(folder) : folder;
    const { skill_name: named, evals } = readJson(file, EvalsFile);
    const skill = (named || basename(root)).replaceAll(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^[_-]+/, "") || "skill";
    for (const [position, own] of evals.entries()) {
      const id = `${skill}-${own.id ?? position + 1}`;
      yield {
        where: `${file}, eval ${position + 1}`,
        id,
        prefix: skill,
        tags: [skill],
        make: (store) => taskOf(own, id, [root, folder], store, context),
      };
    }
  },
};

function taskOf(
  own: Case,
  id: string,
  folders: [root: string, evals: string],
  store: Store,
  context: ImportContext,
): Made {
  const statements = [...(own.expectations ?? []), ...(own.assertions ?? [])].map(wordsOf);
  if (statements.includes(undefined)) context.note("an assertion is not in words, and is left out");
  for (const key of Object.keys(own))
    if (!Object.hasOwn(Case.shape, key) && !/name$/.test(key)) context.note(`its key "${key}" is not read`);
  const questions = [...new Set(statements)].flatMap((text) =>
    text ? `Is this true of the agent's work? ${text}` : [],
  );
  if (questions.length === 0 && own.expected_output)
    questions.push(`Does the agent's work match this description? ${own.expected_output}`);
  if (questions.length === 0) return { skipped: "it has no expectations, assertions or expected_output" };

  const workspace = new Map<string, Entry>();
  for (const given of own.files ?? []) {
    const files = filesOf(typeof given === "string" ? { path: given } : given, folders, store);
    if (typeof files === "string") return { skipped: files };
    for (const [path, entry] of files) workspace.set(path, entry);
  }
  const paths = [...workspace.keys()];
  if (paths.some((path) => posix.basename(path) === "evals.json"))
    return { skipped: "its input files hold the expectations themselves" };
  if (paths.some(isInstructionFile))
    context.note("an input file has the name of an instruction file, which a harness may replace");

  // Each statement is about one case, so its check's name is the case's too, and no rate mixes two statements.
  const name = id
    .replaceAll(/[^\p{L}\p{N}_.-]/gu, "-")
    .slice(-58)
    .replace(/^[_.-]+/, "");
  const checks: Checks = Object.fromEntries(questions.map((question, index) => [`${name}.${index + 1}`, { question }]));
  const listing =
    paths.length > 0
      ? `\n\nInput files:\n${paths
          .slice(0, MAX_LISTED)
          .map((path) => `- ${path}`)
          .join("\n")}`
      : "";
  // With no tests to protect, the agent may write any file.
  return { prompt: own.prompt + listing, settings: { checks, allow: ["**"] }, workspace, hidden: EMPTY };
}

const MAX_LISTED = 50;

function wordsOf(statement: z.infer<typeof Statement>): string | undefined {
  if (typeof statement === "string") return statement;
  const { type, value } = statement;
  if (typeof value === "string" && (type === "contains" || type === "not_contains"))
    return `Its output ${type === "contains" ? "contains" : "does not contain"} ${JSON.stringify(value)}.`;
  return STATEMENT_KEYS.map((key) => statement[key]).find((text) => typeof text === "string");
}

/** An input's files, at the path that the case gives, or why it has none. A path starts at the skill or at its evals/. */
function filesOf(
  { path: given, content }: { path: string; content?: string | undefined },
  folders: [root: string, evals: string],
  store: Store,
): [string, Entry][] | string {
  const path = posix.normalize(given.replaceAll("\\", "/")).replace(/\/$/, "");
  const outside = `its input ${JSON.stringify(given)} is outside the skill's folder`;
  if (!isTreePath(path)) return outside;
  if (content !== undefined) return [[path, { file: store.put(content) }]];
  const found = folders.map((folder) => join(folder, path)).find(existsSync);
  if (!found) return `its input ${JSON.stringify(given)} is missing`;
  const real = realpathSync(found);
  if (!isWithin(realpathSync(folders[0]), real)) return outside;
  return isFolder(real)
    ? [...readTree(real, store)].map(([inner, entry]) => [`${path}/${inner}`, entry])
    : [...readTree(dirname(real), store, [basename(real)]).values()].map((entry) => [path, entry]);
}
