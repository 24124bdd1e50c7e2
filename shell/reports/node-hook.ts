export const REPORTS_FOLDER = "ralph-reports";

/**
 * Written as the report when a runner starts, so that a runner that never finishes is not mistaken for one that never
 * ran.
 */
export const UNFINISHED = '{"testResults":[],"unfinished":true}';

/**
 * Loaded by every Node process of the judge. It acts only in a test runner's process, and not in a runner that a test
 * starts.
 */
export const NODE_HOOK = `
const { realpathSync, writeFileSync } = require("node:fs");
const folder = process.env.RALPH_REPORTS;
let program = "";
try { program = realpathSync(process.argv[1]); } catch {}
const runner = /node_modules\\/(jest|vitest|mocha|ava)(-cli)?\\/(bin\\/[\\w.]+|vitest\\.mjs|entrypoints\\/cli\\.m?js|cli\\.js)$/.exec(program)?.[1];
const has = (flag) => process.argv.some((arg) => flag.test(arg));
const add = (...args) => process.argv.splice(has(/^--$/) ? process.argv.indexOf("--") : Infinity, 0, ...args);
const remove = (second) => second > 0 && process.argv.splice(second - 1, 2);

if (folder && runner && !has(/^--(outputFile|version|help|listTests|showConfig)/)) {
  delete process.env.RALPH_REPORTS;
  const report = folder + "/" + require("node:crypto").randomUUID() + ".json";
  if (runner !== "ava") writeFileSync(report, '${UNFINISHED}');
  // A runner that stops at the first failure would leave the other tests unknown.
  const bail = process.env.RALPH_NO_BAIL ? process.argv.findIndex((arg) => /^(--bail(=.*)?|-b|--fail-fast)$/.test(arg)) : -1;
  if (bail > 0) process.argv.splice(bail, /^\\d+$/.test(process.argv[bail + 1]) ? 2 : 1);
  if (runner === "jest") {
    add("--json", "--outputFile=" + report);
    // Jest prints no colour into a pipe anyway, and a test of colours would fail for the sandbox's variable.
    delete process.env.NO_COLOR;
    // Jest reads its arguments as its script loads. Tests may run in this process, and must not see ours.
    const hide = () => (process.mainModule?.loaded ? remove(process.argv.indexOf("--outputFile=" + report)) : setImmediate(hide).unref());
    setImmediate(hide).unref();
  }
  if (runner === "vitest") add(...(has(/^--reporter/) ? [] : ["--reporter=default"]), "--reporter=json", "--outputFile.json=" + report);
  // Vitest prints colours under CI, also into a pipe.
  if (runner === "vitest") process.env.NO_COLOR = "1";
  if (runner === "ava" && !has(/^(--tap|-t)$/)) add("--tap");
  if (runner === "mocha") {
    // Mocha takes one reporter, and that is the user's. So a plugin listens to its runner.
    writeFileSync(folder + "-mocha.cjs", "exports.mochaGlobalSetup = function () { require(" + JSON.stringify(__filename) + ").listen(this, " + JSON.stringify(report) + "); };");
    add("--require", folder + "-mocha.cjs");
  }
}

exports.listen = (mocha, file) => {
  remove(process.argv.findIndex((arg) => arg.endsWith("${REPORTS_FOLDER}-mocha.cjs")));
  const assertionResults = [];
  for (const [event, status] of [["pass", "passed"], ["fail", "failed"], ["pending", "pending"]]) {
    mocha.on(event, (test) => assertionResults.push({ ancestorTitles: test.titlePath().slice(0, -1), title: test.title, status, isHook: test.type === "hook" }));
  }
  mocha.once("end", () => writeFileSync(file, JSON.stringify({ testResults: [{ name: "", assertionResults }] })));
};
`;
