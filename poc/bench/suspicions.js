// Counts the real fix commits that raise a suspicion, and lists them. A fix commit is not a merge, says "fix" in its
// message, and changes both source and tests. The newest ones of each clone are taken.
// Usage: suspicions.js [--commits 30] CLONE[@COMMIT]...
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { loadSource } from "./source.js";

const { suspicionsIn } = await loadSource("shell/suspicions/find.ts");
const { languageOf } = await loadSource("shell/suspicions/tokens.ts");
const { guard, hasTestName, isLaunchFile } = await loadSource("shell/guard.ts");

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: "string", default: "30" } },
});

const results = positionals.flatMap(measure);
console.log("\nLanguage | Commits | With a suspicion | Kinds");
for (const language of new Set(results.map((result) => result.language)))
  report(
    language,
    results.filter((result) => result.language === language),
  );
report("all", results);
report(
  "all but fixes of typos, lint, formatting and docs",
  results.filter(
    ({ subject }) =>
      !/\b(typos?|spelling|lint\w*|clippy|formatting|(rust|go)?fmt|docs?|documentation|comments?)\b/i.test(subject),
  ),
);

function report(name, rows) {
  const alarms = rows.filter(({ kinds }) => kinds.length > 0);
  const kinds = alarms.flatMap((row) => row.kinds).sort();
  const counts = [...new Set(kinds)].map((kind) => `${kind} ${kinds.filter((other) => other === kind).length}`);
  const share = ((100 * alarms.length) / Math.max(1, rows.length)).toFixed(1);
  console.log(`${name} | ${rows.length} | ${alarms.length} (${share}%) | ${counts.join(", ")}`);
}

function measure(argument) {
  const [, clone, revision = "HEAD"] = /^(.+?)(?:@([0-9a-f]{7,40}))?$/.exec(argument);
  const bytes = (...args) => execFileSync("git", ["-C", clone, ...args], { maxBuffer: 2 ** 30 });
  const git = (...args) => bytes(...args).toString();
  const blobs = new Map();
  const store = {
    get({ blob }) {
      if (!blobs.has(blob)) blobs.set(blob, bytes("cat-file", "blob", blob));
      return blobs.get(blob);
    },
  };
  const rows = [];
  const fixes = git(
    "log",
    "--no-merges",
    "--min-parents=1",
    "-i",
    "-E",
    "--grep=\\b(bug)?fix",
    "--format=%H",
    revision,
  );
  for (const commit of fixes.split("\n").filter(Boolean)) {
    if (rows.length === Number(values.commits)) break;
    const changes = changesOf(git, commit);
    const source = [...changes.keys()].find((path) => languageOf(path) && !hasTestName(path) && !isLaunchFile(path));
    if (!source) continue;
    const testChanges = [...changes].filter(([path]) => hasTestName(path));
    const addsInlineTest = () => /^\+\s*(#\[test\]|assert(_eq|_ne)?!)/m.test(git("show", commit, "--", "*.rs"));
    if (testChanges.length === 0 && !(source.endsWith(".rs") && addsInlineTest())) continue;

    const original = treeOf(git, `${commit}^`);
    for (const [path, entry] of testChanges) {
      changes.delete(path);
      if (entry) original.set(path, entry);
      else original.delete(path);
    }
    const { screen, isTestFile } = guard({ judge: "true", protect: [], allow: [] }, original, new Map(), store);
    // The tests of a project's own commits pass, so no inline test of the parent was red.
    const found = suspicionsIn(original, screen(changes).judged, store, isTestFile, []);
    for (const { kind, file, line } of found.slice(0, 3))
      console.log(`  ${commit.slice(0, 10)} ${kind} ${file}:${line}`);
    rows.push({
      subject: git("show", "-s", "--format=%s", commit),
      language: languageOf(source),
      kinds: [...new Set(found.map(({ kind }) => kind))],
    });
  }
  report(`${clone}@${git("rev-parse", revision).slice(0, 10)}`, rows);
  return rows;
}

function changesOf(git, commit) {
  const records = git("diff-tree", "-r", "-z", "--no-renames", `${commit}^`, commit);
  return new Map(
    [...records.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, mode, blob, path]) => [
      path,
      mode.startsWith("100") ? { file: { blob } } : null,
    ]),
  );
}

function treeOf(git, commit) {
  const records = git("ls-tree", "-r", "-z", commit).matchAll(/100\d{3} blob (\w+)\t([^\0]+)\0/g);
  return new Map([...records].map(([, blob, path]) => [path, { file: { blob } }]));
}
