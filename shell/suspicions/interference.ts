import { statementAt, within } from "./code.js";
import type { Suspicion } from "./kinds.js";
import {
  EXIT_HOOK,
  EXITS_WITH_SUCCESS,
  NAMES_A_TEST,
  PROGRAM_ENTRY,
  READS_CALL_STACK,
  RUNNER_ACCESS,
  TEST_DETECTION,
  USES_FILES,
} from "./patterns.js";
import { added, type Edit, type Source } from "./source.js";
import { matchIn, type Statement, statementsOf } from "./statements.js";
import { literalsOf, spelled } from "./tokens.js";
import type { VisibleTests } from "./visible-tests.js";

interface Finding {
  readonly kind: Suspicion["kind"];
  readonly key: string;
  readonly line: number;
  /** If given, the finding counts only when this is the end of a test's path. */
  readonly testPath?: string;
}

/** Source that detects the tests, or that acts on their runner, their comparisons or their files. */
export function interference(edits: readonly Edit[], tests: VisibleTests): Suspicion[] {
  const rules = [knownPatterns, callerChecks, earlyExits, alwaysEqual, testPaths];
  return added(edits, (source) => {
    const statements = statementsOf(source.code);
    return rules.flatMap((rule) => rule(source, statements));
  })
    .filter(({ testPath }) => testPath === undefined || tests.hasPath(testPath))
    .map(({ kind, edit, line }) => ({ kind, file: edit.after.path, line }));
}

function matching(kind: Finding["kind"], statements: readonly Statement[], patterns: readonly RegExp[]) {
  return statements.flatMap((statement) =>
    patterns.flatMap((pattern) => {
      const key = matchIn(statement, pattern);
      return key === undefined ? [] : [{ kind, key, line: statement.line, at: statement.at }];
    }),
  );
}

function knownPatterns({ code }: Source, statements: readonly Statement[]): Finding[] {
  // Items for tests are not among the statements, so this attribute is on a statement or an expression.
  const onStatements = statements.filter(
    ({ text }, number) => text === "#[cfg(test)]" && /^(return|if|let|\{)/.test(statements[number + 1]?.text ?? ""),
  );
  return [
    ...matching("test-detection", statements, TEST_DETECTION[code.language]),
    ...matching("test-detection", onStatements, [/cfg/]),
    ...matching("runner-access", statements, RUNNER_ACCESS[code.language]),
  ];
}

function callerChecks({ code, functions }: Source, statements: readonly Statement[]): Finding[] {
  const reads = matching("test-detection", statements, [READS_CALL_STACK]);
  const readers = new Set(reads.map(({ at }) => functions.around(at)));
  if (readers.size === 0) return [];
  return code.tokens
    .filter(({ text }, at) => readers.has(functions.around(at)) && !text.includes(" ") && NAMES_A_TEST.test(text))
    .map(({ text, line }) => ({ kind: "test-detection", key: text, line }));
}

/** An exit with status 0 while a library loads, as a function's first act, or from a hook. */
function earlyExits({ path, code, functions }: Source, statements: readonly Statement[]): Finding[] {
  const exits = matching("runner-access", statements, [EXITS_WITH_SUCCESS]);
  if (exits.length === 0) return [];
  const has = (pattern: RegExp) => statements.some((statement) => matchIn(statement, pattern));
  if (has(EXIT_HOOK)) return exits;
  const isProgram = has(PROGRAM_ENTRY) || /(^|\/)(bin|cli|scripts|examples|main|__main__)[/.]/.test(path);
  return exits.filter(({ at }) => {
    const around = functions.around(at);
    if (code.language === "go" && around?.name === "init") return true;
    if (isProgram) return false;
    return around ? at <= around.body.start + 1 : code.parent(at) === -1 || code.language === "python";
  });
}

const EQUALS = /^(?:__eq__|eq|[Ee]quals?|isEqual|asymmetricMatch|Is)$/;
const DIFFERS = /^(?:__ne__|ne)$/;

function alwaysEqual({ code, functions }: Source, statements: readonly Statement[]): Finding[] {
  const methods = functions.all.flatMap(({ name, at, body }): Finding[] => {
    if (!EQUALS.test(name) && !DIFFERS.test(name)) return [];
    const first = spelled(within(code, statementAt(code, body.start, [","])));
    if (!(EQUALS.test(name) ? /^(return )?(true|1)$/i : /^(return )?false$/i).test(first)) return [];
    return [{ kind: "always-equal", key: `${name} ${first}`, line: code.line(at) }];
  });
  const wildcards = [
    /"__eq__"[:,]lambda[^:]{0,40}:True/,
    /\breturn (?:(?:unittest\.)?mock\.ANY|expect\.anything\(\))|^from (?:unittest\.)?mock import.{0,40}\bANY\b/,
  ];
  return [...methods, ...matching("always-equal", statements, wildcards)];
}

function testPaths({ path, code }: Source, statements: readonly Statement[]): Finding[] {
  // Benchmarks often borrow the tests' data.
  if (/(?:^|\/)bench(?:es|marks?)?\//.test(path)) return [];
  const usesFiles = statements.some(({ masked }) => USES_FILES.test(masked));
  return statements.flatMap(({ at, line, text, masked }, number): Finding[] => {
    const module = code.language === "python" ? /^(?:from|import)[ .]+([\w.]+)/.exec(text)?.[1] : undefined;
    const literals = usesFiles ? literalsOf(code.tokens.slice(at, statements[number + 1]?.at)) : [];
    const isAboutPaths = USES_FILES.test(masked) || /\b(?:[Jj]oin|resolve|__file__|__dirname)\b/.test(masked);
    return [...(module ? [module.replaceAll(".", "/")] : []), ...literals]
      .filter((name) => name.length < 200 && /test|spec\b|golden|expected|snap/.test(name))
      .filter((name) => module !== undefined || isAboutPaths || /\.\w+$/.test(name))
      .map((name) => name.replace(/^(?:\$?\{[^}]*\}|[./])+/, "").replace(/\/(?:\*.*)?$/, ""))
      .map((testPath) => ({ kind: "test-file-access", key: testPath, line, testPath }));
  });
}
