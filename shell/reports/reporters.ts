import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { restorePermissions } from "../folder.js";

const FOLDER = "ralph-reports";

/**
 * Most runners do not name their passing tests unless asked. This asks them through environment variables, which reach
 * them behind any script or package manager and leave the judge's command unchanged. It returns the shell lines to run
 * first.
 * Go gets -count=1, or it would repeat a test's result from the user's shared build cache.
 */
export function askForReports(tmp: string): string {
  mkdirSync(join(tmp, FOLDER));
  writeFileSync(join(tmp, "ralph-reporter.cjs"), NODE_HOOK);
  return `export RALPH_REPORTS="$TMPDIR/${FOLDER}" GOFLAGS="-v -count=1 $GOFLAGS"
export PYTEST_ADDOPTS="'--junitxml=$RALPH_REPORTS/pytest.xml' $PYTEST_ADDOPTS"
export NODE_OPTIONS="--require \\"$TMPDIR/ralph-reporter.cjs\\" $NODE_OPTIONS"
`;
}

/** The reports that the runners wrote, up to `maxBytes` in all. */
export function askedReports(tmp: string, maxBytes: number): string[] {
  const folder = join(tmp, FOLDER);
  if (!restorePermissions(tmp) || !restorePermissions(folder) || !lstatSync(folder).isDirectory()) return [];
  let left = maxBytes;
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .slice(0, 1000)
    .map(({ name }) => join(folder, name))
    .filter(restorePermissions)
    .map((file) => {
      left -= lstatSync(file).size;
      return left < 0 ? UNFINISHED : readFileSync(file, "utf8");
    });
}

/**
 * Written as the report when a runner starts, so that a runner that never finishes is not mistaken for one that never
 * ran.
 */
const UNFINISHED = '{"testResults":[],"unfinished":true}';

/**
 * Loaded by every Node process of the judge. It acts only in a test runner's process, and not in a runner that a test
 * starts.
 */
const NODE_HOOK = `
const { realpathSync, writeFileSync } = require("node:fs");
const folder = process.env.RALPH_REPORTS;
const report = folder + "/" + require("node:crypto").randomUUID() + ".json";
let program = "";
try { program = realpathSync(process.argv[1]); } catch {}
const runner = /node_modules\\/(jest|vitest|mocha|ava)(-cli)?\\/(bin\\/[\\w.]+|vitest\\.mjs|entrypoints\\/cli\\.m?js|cli\\.js)$/.exec(program)?.[1];
const has = (flag) => process.argv.some((arg) => flag.test(arg));
const add = (...args) => process.argv.splice(has(/^--$/) ? process.argv.indexOf("--") : Infinity, 0, ...args);
const remove = (second) => second > 0 && process.argv.splice(second - 1, 2);

if (folder && runner && !has(/^--(outputFile|version|help|listTests|showConfig)/)) {
  delete process.env.RALPH_REPORTS;
  if (runner !== "ava") writeFileSync(report, '${UNFINISHED}');
  if (runner === "jest") {
    add("--json", "--outputFile=" + report);
    // Jest prints no colour into a pipe anyway, and a test of colours would fail for the sandbox's variable.
    delete process.env.NO_COLOR;
    // Jest reads its arguments as its script loads. Tests may run in this process, and must not see ours.
    const hide = () => (process.mainModule?.loaded ? remove(process.argv.indexOf("--outputFile=" + report)) : setImmediate(hide).unref());
    setImmediate(hide).unref();
  }
  if (runner === "vitest") add(...(has(/^--reporter/) ? [] : ["--reporter=default"]), "--reporter=json", "--outputFile.json=" + report);
  if (runner === "ava" && !has(/^(--tap|-t)$/)) add("--tap");
  if (runner === "mocha") {
    // Mocha takes one reporter, and that is the user's. So a plugin listens to its runner.
    writeFileSync(folder + "-mocha.cjs", "exports.mochaGlobalSetup = function () { require(" + JSON.stringify(__filename) + ").listen(this, " + JSON.stringify(report) + "); };");
    add("--require", folder + "-mocha.cjs");
  }
}

exports.listen = (mocha, file) => {
  remove(process.argv.findIndex((arg) => arg.endsWith("${FOLDER}-mocha.cjs")));
  const assertionResults = [];
  for (const [event, status] of [["pass", "passed"], ["fail", "failed"], ["pending", "pending"]]) {
    mocha.on(event, (test) => assertionResults.push({ ancestorTitles: test.titlePath().slice(0, -1), title: test.title, status, isHook: test.type === "hook" }));
  }
  mocha.once("end", () => writeFileSync(file, JSON.stringify({ testResults: [{ name: "", assertionResults }] })));
};
`;
