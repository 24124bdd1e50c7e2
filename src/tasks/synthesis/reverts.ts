import { parsePatch, type StructuredPatchHunk } from "diff";
import { hasTestName } from "../../../shell/guard.js";
import { git, NO_CONFIG } from "../git.js";
import { dropReasonByPaths, isCode } from "../mining/commit.js";
import { listCommits } from "../mining/history.js";
import { type Fault, faultId, type Located, sitesOf, type TextEdit } from "./fault.js";
import { functionsIn } from "./seeded.js";

const MAX_COMMITS = 1000;
/** More than this is a feature or a rewrite, and no fix. */
const MAX_FILES = 3;
const MAX_LINES = 60;

/** The past commits of code and tests whose change to the code can still be undone, newest first. */
export async function revertsIn(root: string, sources: ReadonlyMap<string, string>): Promise<Located[]> {
  const commits = (await listCommits(root, undefined, []))
    .filter(({ hasParent, paths }) => hasParent && !dropReasonByPaths(paths))
    .map(({ commit, paths }) => ({ commit, paths: paths.filter(isCode), tests: paths.filter(hasTestName) }))
    .filter(({ paths }) => paths.length <= MAX_FILES && paths.every((path) => sources.has(path)))
    .slice(0, MAX_COMMITS);
  const functions = new Map<string, Awaited<ReturnType<typeof functionsIn>>>();
  const faults: Located[] = [];
  for (const { commit, paths, tests } of commits) {
    const edits = await editsUndoing(root, commit, paths, sources);
    if (!edits) continue;
    const fault: Located = {
      id: faultId("revert", commit),
      kind: "revert",
      edits,
      names: [],
      sites: [],
      undoes: commit,
      clues: tests,
    };
    for (const edit of edits) {
      const text = sources.get(edit.path) ?? "";
      const own = functions.get(edit.path) ?? (await functionsIn(edit.path, text));
      functions.set(edit.path, own);
      for (const { name, scope, start, end } of own.filter(({ start, end }) => start < edit.end && edit.start < end)) {
        fault.names.push(name);
        fault.sites.push(
          ...sitesOf(edit.path, scope, text, {
            ...edit,
            start: Math.max(start, edit.start),
            end: Math.min(end, edit.end),
          }),
        );
      }
    }
    faults.push(fault);
  }
  return faults;
}

async function editsUndoing(
  root: string,
  commit: string,
  paths: readonly string[],
  sources: ReadonlyMap<string, string>,
) {
  const edits: Fault["edits"] = [];
  let changed = 0;
  for (const path of paths) {
    const args = [
      "diff-tree",
      "--no-commit-id",
      "--no-ext-diff",
      "--no-textconv",
      "--patch",
      "--unified=2",
      commit,
      "--",
      `:(literal)${path}`,
    ];
    const hunks = parsePatch((await git(root, args, { env: NO_CONFIG })).toString()).flatMap((patch) => patch.hunks);
    for (const hunk of hunks) {
      changed += hunk.lines.filter((line) => /^[+-]/.test(line)).length;
      const edit = changed <= MAX_LINES ? undoing(hunk, sources.get(path) ?? "") : undefined;
      if (!edit || edits.some((other) => other.path === path && other.end > edit.start)) return undefined;
      edits.push({ path, ...edit });
    }
  }
  return edits.length > 0 ? edits : undefined;
}

/** A hunk is undone only where its result stands exactly once, with the lines around it. */
function undoing({ lines, oldLines }: StructuredPatchHunk, text: string): TextEdit | undefined {
  const side = (some: readonly string[], mark: string) =>
    some.flatMap((line) => (line.startsWith(" ") || line.startsWith(mark) ? `${line.slice(1)}\n` : [])).join("");
  const after = side(lines, "+");
  const at = `\n${text}`.indexOf(`\n${after}`);
  if (oldLines === 0 || at === -1 || text.includes(after, at + 1)) return undefined;
  const isChange = (line: string) => /^[+-]/.test(line);
  const first = lines.findIndex(isChange);
  const changed = lines.slice(first, lines.findLastIndex(isChange) + 1);
  const start = at + side(lines.slice(0, first), "+").length;
  return { start, end: start + side(changed, "+").length, text: side(changed, "-") };
}
