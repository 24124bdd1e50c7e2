import { Parser, type Result } from "tap-parser";
import { merged, nested, type Report, type ReportReader, type TestResult } from "./result.js";

export const readTap: ReportReader = (text) => {
  if (
    !/^TAP version \d+$|^(not )?ok (\d+|-)( |$)/m.test(text) &&
    !(/^1\.\.\d+$/m.test(text) && /^(not )?ok\b/m.test(text))
  )
    return undefined;
  // A command may run several producers, one after another.
  return merged(
    text
      .replaceAll(TOO_DEEP, "$1")
      .split(/^(?=TAP version \d+$)/m)
      .map(readStream),
  );
};

/**
 * Each level of subtests gets a parser that reads all below it, which is slow. So levels past 32 are flattened into the
 * 32nd.
 */
const TOO_DEEP = /^( {128}) +/gm;

function readStream(text: string): Report | undefined {
  // The plan is checked below. The parser would turn repeated numbers, which Node 20 prints, into failures,
  // and would ignore whatever follows a closing plan.
  const plans = [...text.matchAll(/^1\.\.(\d+)/gm)].map(([, count]) => Number(count));
  const parser = new Parser();
  const results = collect(parser);
  parser.end(text.replaceAll(/^( *(?:not )?ok) \d+\b/gm, "$1").replaceAll(/^1\.\.\d+.*$/gm, ""));
  const declared = text.startsWith("TAP version");
  if (!declared && results.length === 0) return undefined;
  const planned = plans.reduce((sum, count) => sum + count, 0);
  return { results, incomplete: parser.bailedOut !== false || (plans.length > 0 ? parser.count < planned : declared) };
}

const AVA_LOAD_FAILURE =
  /^(Uncaught exception in |No tests found in |Exiting due to process\.exit)|exited with a non-zero exit code/;

/** Subtests come before the line that names their group. */
function collect(parser: Parser): TestResult[] {
  const results: TestResult[] = [];
  let children: TestResult[] = [];
  parser.on("child", (child: Parser) => {
    children = collect(child);
  });
  parser.on("assert", ({ name, ok, skip, todo, diag }: Result) => {
    for (const child of children) results.push({ ...child, name: nested(name, child.name) });
    const kind =
      children.length > 0 || diag?.type === "suite" ? "group" : !ok && AVA_LOAD_FAILURE.test(name) ? "load" : "test";
    results.push({ name, status: skip || todo ? "skip" : ok ? "pass" : "fail", kind });
    children = [];
  });
  return results;
}
