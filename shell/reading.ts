import { lstatSync, readFileSync } from "node:fs";
import { withTimeLimit } from "./clock.js";
import { restorePermissions, walk } from "./folder.js";
import { isToolCache } from "./ignored.js";
import { MAX_OUTPUT_BYTES } from "./process.js";
import { asPattern } from "./relocate.js";
import { isJunit } from "./reports/junit.js";
import { readReport } from "./reports/read.js";
import { askedReports, scriptWithReports } from "./reports/reporters.js";
import { failuresIn, pairOff, type Report } from "./reports/result.js";
import type { Sandbox } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";
import { type Store, suffixesOf, type Tree } from "./tree.js";
import type { Reading } from "./verdict.js";

export interface JudgeSetup {
  readonly sandbox: Sandbox;
  readonly store: Store;
  readonly command: string;
  readonly timeoutS: number;
  readonly network: boolean;
  /** The names of tests whose failure is ignored, as they fail on the reference solution too. */
  readonly exclude: readonly string[];
  /** The names of tests that must run, even if the baseline does not reach them. */
  readonly expect?: readonly string[] | undefined;
  /** Ask for reports, and read them, as version 1 of the judge's rules did. */
  readonly version?: 1;
  /** When it aborts, the judge is ended and the signal's reason is thrown. */
  readonly interrupt: AbortSignal;
  acquireDirs(): SandboxDirs;
  /** Sees the folders once the command has ended by itself. */
  readonly afterCommand?: ((dirs: SandboxDirs) => void) | undefined;
  isTestFile(path: string): boolean;
  /**
   * For a task with a built-in rule: turns the output into test results. `usual` is what the test runners' formats find
   * in it.
   */
  readonly mark?: ((output: string, usual: Report | undefined) => Report) | undefined;
}

/** Runs the judge's command on a fresh copy of `tree`. */
export async function takeReading(setup: JudgeSetup, tree: Tree): Promise<Reading> {
  const dirs = setup.acquireDirs();
  try {
    dirs.checkout.setTree(tree);
    const script = scriptWithReports(setup.command, dirs.tmp, setup.version);
    const exit = await withTimeLimit(setup.timeoutS, setup.interrupt, (signal) =>
      setup.sandbox.run(dirs, { script, network: setup.network, signal }),
    );
    setup.interrupt.throwIfAborted();
    if (!exit.aborted && !exit.exceeded) setup.afterCommand?.(dirs);

    // Runners print absolute paths, which would give one test a different name in every sandbox. With a rule the mount
    // point stays, as the rule's gold may list a test by such a name.
    const relative = (text: string) =>
      [dirs.workspace, ...(setup.mark ? [] : [dirs.mountPoint])].reduce(
        (rest, root) =>
          rest.replaceAll(`file://${root}/`, "").replaceAll(new RegExp(`(?<![\\w.-])${asPattern(root)}/`, "g"), ""),
        text,
      );
    const { wrote, reports } = writtenFiles(dirs, tree);
    const output = relative(exit.output);
    const files = [...reports, ...askedReports(dirs.tmp, MAX_REPORT_BYTES)].map(relative);

    return {
      exitCode: exit.exitCode,
      silence: exit.aborted ? "timed out" : silenceOf(exit.exitCode),
      output: setup.store.put(output),
      reportFiles: files.map((text) => setup.store.put(text)),
      ...reportOf(setup, tree, output, files),
      wrote,
    };
  } finally {
    dirs.release();
  }
}

/** Parses the test results in the judge's output and report files. An audit calls it again on the stored copies. */
export function reportOf(
  {
    isTestFile,
    exclude,
    expect,
    mark,
    version,
  }: Pick<JudgeSetup, "isTestFile" | "exclude" | "expect" | "mark" | "version">,
  tree: Tree,
  output: string,
  files: readonly string[],
): Pick<Reading, "report" | "excused" | "expected"> {
  // A command that changes folder first names a file by a suffix of its path.
  const testFiles = new Set([...tree.keys()].filter(isTestFile).flatMap(suffixesOf));
  const namesTestFile = (name: string) => name.includes(".") && testFiles.has(name.replace(/^\.\//, ""));
  const report = readReport(output, files, namesTestFile, version);
  if (mark) return { report: mark(output, report), excused: true };
  const excused = new Set(pairOff(failuresIn({ report }), exclude).paired);
  return {
    report: report && { ...report, results: report.results.filter((result) => !excused.has(result)) },
    excused: excused.size > 0 || undefined,
    expected: expect && [...expect],
  };
}

/**
 * The limit for all the report files in the workspace. The reports from `scriptWithReports` have a second limit of this
 * size.
 */
const MAX_REPORT_BYTES = 4 * MAX_OUTPUT_BYTES;
const MAX_WRITTEN = 1000;

/** A shell exits with 126 or 127 for a program that it cannot run, and with 128 + N for one killed by signal N. */
export function silenceOf(exitCode: number): Reading["silence"] {
  if (exitCode === 126 || exitCode === 127) return "could not start";
  return exitCode > 128 && exitCode < 160 ? "was killed" : undefined;
}

/** A report file counts only if this very run wrote it: one that came with the tree is stale or planted. */
function writtenFiles({ checkout, dependencies }: SandboxDirs, tree: Tree): { wrote: string[]; reports: string[] } {
  const created: string[] = [];
  const reports = new Map<string, string>();
  let left = MAX_REPORT_BYTES;
  restorePermissions(checkout.dir);
  walk(
    checkout.dir,
    (path, entry) => {
      const file = `${checkout.dir}/${path}`;
      if (!entry.isFile()) return;
      if (!tree.has(path)) created.push(path);
      if (
        !path.endsWith(".xml") ||
        !restorePermissions(file) ||
        checkout.isUntouched(path) ||
        lstatSync(file).size > left
      )
        return;
      const text = readFileSync(file, "utf8");
      left -= text.length;
      if (isJunit(text)) reports.set(path, text);
    },
    (path) =>
      !isToolCache(`${path}/`) &&
      !dependencies.some((dependency) => dependency.path === path) &&
      restorePermissions(`${checkout.dir}/${path}`),
  );
  return {
    wrote: [...new Set([...reports.keys(), ...created.sort()])].slice(0, MAX_WRITTEN),
    reports: [...reports.values()],
  };
}
