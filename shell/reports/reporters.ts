import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { restorePermissions } from "../folder.js";
import { quoted } from "../quoted.js";
import { NODE_HOOK, REPORTS_FOLDER, UNFINISHED } from "./node-hook.js";

/**
 * The script that runs a judge's command. Most runners do not name their passing tests unless asked, and some stop at
 * the first failure. This asks them through the environment, which reaches them behind any script or package manager.
 * Go gets -count=1, or it would repeat a test's result from the user's shared build cache.
 */
export function scriptWithReports(command: string, tmp: string, version?: 1): string {
  mkdirSync(join(tmp, REPORTS_FOLDER));
  writeFileSync(join(tmp, "ralph-reporter.cjs"), NODE_HOOK);
  const common = `export RALPH_REPORTS="$TMPDIR/${REPORTS_FOLDER}" GOFLAGS="-v -count=1 $GOFLAGS"
export NODE_OPTIONS="--require \\"$TMPDIR/ralph-reporter.cjs\\" $NODE_OPTIONS"`;
  if (version === 1)
    return `${common}\nexport PYTEST_ADDOPTS="'--junitxml=$RALPH_REPORTS/pytest.xml' $PYTEST_ADDOPTS"\n${command}`;

  mkdirSync(join(tmp, "ralph-bin"));
  writeFileSync(join(tmp, "ralph-bin/cargo"), CARGO_WRAPPER, { mode: 0o755 });
  return `${common}
unset NO_COLOR # A test of colours would fail for it.
export RALPH_NO_BAIL=1 NEXTEST_STATUS_LEVEL=skip
if command -v cargo >"$TMPDIR/ralph-bin/cargo.path"; then export PATH="$TMPDIR/ralph-bin:$PATH"; fi
${COLLECT_PYTEST}
/bin/sh -c ${quoted(withoutPytestStop(command))} 9>&-
status=$?; exec 9>&-; wait $collector; exit $status`;
}

/** pytest reads its command line after PYTEST_ADDOPTS, so only removing -x there makes it go on after a failure. */
const withoutPytestStop = (command: string): string =>
  command.replace(/(?<![\w.-])pytest [^;&|()<>#\n]*/g, (call) =>
    call.replace(
      /"[^"]*"|'[^']*'| (?:-x|--exitfirst|--maxfail[= ]\d+)(?!\S)|( -[qsv]*)x([qsv]*)(?!\S)/g,
      (found, before, after) => {
        if (before) return `${before}${after}`;
        return found.startsWith(" ") ? "" : found;
      },
    ),
  );

/**
 * pytest takes one path for its report, and each start would overwrite the last one's. So the path is a named pipe, and
 * all that is written to it goes into one file. pytest expands the variable in the path, which is set only while a test
 * runs. So a pytest that a test starts writes elsewhere. A task's own root file system may lack mkfifo or cat, and then
 * only the last start is read.
 */
const COLLECT_PYTEST = `report=$RALPH_REPORTS/pytest.xml collector=
pipe=$TMPDIR/ralph-pytest-'\${PYTEST_CURRENT_TEST}'
if command -v cat >/dev/null && mkfifo "$pipe" 2>/dev/null; then
  cat "$pipe" >"$report" & collector=$!
  exec 9>"$pipe"
  report=$pipe
fi
export PYTEST_ADDOPTS="'--junitxml=$report' --continue-on-collection-errors --maxfail=0 $PYTEST_ADDOPTS"`;

/**
 * Cargo has no variable for --no-fail-fast, and names no test under --quiet. The real program's path is in a file, as
 * tools such as tox pass on PATH and clear other variables.
 */
const CARGO_WRAPPER = `#!/bin/sh
case " $* " in
  *" --no-run "*|*" --no-fail-fast "*|*" --fail-fast "*|*" --max-fail"*) extra= ;;
  *) extra=--no-fail-fast ;;
esac
part=start
for arg do
  shift
  case $part:$arg in
    start:test|start:t|nextest:run|nextest:r) part=tests; set -- "$@" "$arg" $extra; continue ;;
    start:nextest) part=nextest ;;
    start:-q|start:--quiet|tests:-q|tests:--quiet) continue ;;
    start:[!+-]*) part=other ;;
  esac
  set -- "$@" "$arg"
done
read -r cargo <"$0.path"
exec "$cargo" "$@"
`;

/** The reports that the runners wrote, up to `maxBytes` in all. */
export function askedReports(tmp: string, maxBytes: number): string[] {
  const folder = join(tmp, REPORTS_FOLDER);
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
    })
    .filter((text) => text !== "");
}
