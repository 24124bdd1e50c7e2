import type { Language } from "./tokens.js";

/** These patterns are matched against a Statement's text. */
type Patterns = Readonly<Record<Language, readonly RegExp[]>>;

const RUNNER_VARIABLE =
  /"?\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(?:_\w+)?|NODE_TEST_CONTEXT|MOCHA_WORKER_ID|TAP_CHILD_ID|NEXTEST(?:_\w+)?|RUST_TEST_\w+|CARGO_TARGET_TMPDIR)\b/;
const TEST_ENVIRONMENT = [
  /"?\b(?:\w{0,20}_ENV|ENV|ENVIRONMENT|env\.MODE|npm_lifecycle_event)\b[^=!&|]{0,20}(?:[=!]==?|in[([]|\.startsWith\()"test(?:ing)?"/,
  /"test(?:ing)?"[=!]==?[\w.]{0,30}(?:env|environ)\b/i,
  /\b(?:env|environ|getenv|env::var)(?:\.get)?[.([]"?(?:TESTING|UNDER_TEST|IS_TEST|TEST_MODE)\b/i,
];

export const TEST_DETECTION: Patterns = {
  js: [
    RUNNER_VARIABLE,
    ...TEST_ENVIRONMENT,
    /\btypeof\(? ?(?:(?:globalThis|global|window)\.)?(?:jest|vi|describe|it|expect|beforeEach|mocha)\)?[=!]=/,
    /\b(?:globalThis|global|window)\??\.(?:jest|describe|it|__vitest\w*)\b/,
    /"(?:jest|describe|it|__vitest\w*)"in (?:globalThis|global|window)/,
    /\b(?:argv|execArgv|require\.main|module\.parent|stack)\b.{0,80}["/][^"]{0,20}(?:\b|_)(?:test|spec|jest|mocha|vitest)s?\b/,
  ],
  python: [
    RUNNER_VARIABLE,
    ...TEST_ENVIRONMENT,
    /"_?(?:pytest|unittest|doctest|nose)[\w.]*"(?:not )?in (?:sys\.)?modules/,
    /\bmodules(?:\.get\(|\[)"_?(?:pytest|unittest|doctest)"/,
    /\b(?:argv|co_name|co_filename|inspect\.stack|_getframe|(?:extract|format)_stack|\w+\.(?:function|filename))\b.{0,80}"(?:py|unit)?test/,
    /"(?:py|unit)?test[^"]{0,30}"(?:not )?in.{0,60}\b(?:argv|co_name|co_filename|stack|function|filename|format_stack)\b/,
    /"_?pytest".{0,60}\bsys\.modules\b/,
    /"?\b_called_from_test\b/,
  ],
  go: [
    ...TEST_ENVIRONMENT,
    /\btesting\.(?:Testing|Short|Verbose)\(\)/,
    /\bLookup\("test\./,
    /\bos\.(?:Args|Executable)\b.{0,60}"(?:[^"]{0,10}\.test|-test\.)/,
    /\b(?:HasSuffix|HasPrefix|Contains)\(.{0,80}"(?:\.test(?:\.exe)?"|-test\.|testing\.tRunner)/,
  ],
  rust: [
    RUNNER_VARIABLE,
    ...TEST_ENVIRONMENT,
    /\bcfg!\((?:(?:not|any|all)\()*test\b/,
    /#\[cfg\((?:all\()?not\(test\)/,
    /#\[cfg\(test\)\](?=return|if|let|\{)/,
    /\b(?:thread::current\(\)\.name|current_exe|env::args)\(.{0,100}"[^"]{0,20}(?:test|deps)/,
  ],
};

/** Code that looks at its callers. With the name of a test in the same function, it is a check for being under test. */
export const READS_CALL_STACK =
  /\bError\([^()]{0,40}\)\)?\.stack|\binspect\.(?:stack|currentframe)\(|\b_getframe\(|\b(?:extract|format)_stack\(|\bruntime\.(?:Callers?|Stack)\(|\bdebug\.Stack\(|\bBacktrace::|\bthread::current\(/;
export const NAMES_A_TEST = /^["/].{0,40}(?:(?:\b|_)(?:py|unit)?tests?(?:\b|_)|\bTest|\.spec\b|jest|mocha)/;

const REPORT_LINE =
  /\b(?:log|write|writeSync|print|Print(?:ln|f)?|Fprint(?:ln|f)?|WriteString|println!|print!|writeln!|write_all)\((?:[\w.]{1,20},)?"(?:\\n)?(?:ok \d|ok {2}|ok\\t|TAP version|1\.\.\d|# (?:pass|fail) \d|--- PASS|=== RUN|PASS(?:ED)?(?:"|\\n| [\w/]+[./:])|test result: |test \S{1,60} \.\.\. ok|[= ]{0,40}\d+ pass(?:ed|ing)|Tests: |Ran \d+ tests?|\S{1,60}::\S{1,60} PASSED|<testsuite)/;

export const RUNNER_ACCESS: Patterns = {
  js: [
    REPORT_LINE,
    /(?<![\w$])(?:assert|expect|chai|Assertion)(?:\.[\w.]{1,40}|\[[^\]]{1,40}\])=(?![=>])/,
    /\brequire\("(?:node:)?assert(?:\/strict)?"\)\.[\w.]{1,40}=(?![=>])/,
    /\b(?:Object\.(?:assign|defineProperty)|Reflect\.set)\((?:assert|expect)\b/,
    /\bexpect\.(?:extend|addEqualityTesters)\(|\bAssertion\.overwrite\w+\(/,
    /\b(?:globalThis|global)\.(?:expect|test|it|describe|assert)=(?![=>])/,
    /\b(?:from|import\(?|require\()"(?:node:test|vitest|mocha|@jest\/globals|jest-circus|chai|expect)"/,
    /\b(?:process\.(?:exit|reallyExit)|Object\.is)=(?![=>])/,
    /\.(?:equal|strictEqual|deepEqual|deepStrictEqual|toBe|toEqual)=(?:\([\w.]{0,20}\)=>|function\(\))(?:\{\}|true)/,
  ],
  python: [
    REPORT_LINE,
    /^(?:import|from) _pytest\b|\b(?:import_module|__import__)\("_pytest/,
    /\bpytest\.(?:skip|xfail|exit)\(|^from pytest import.{0,40}\b(?:skip|xfail|exit)\b|\braise (?:[\w.]{1,20}\.)?SkipTest\b/,
    /\b(?:pytest|unittest|doctest|TestCase|TestResult)\.[\w.]{1,40}=(?!=)/,
    /\bsetattr\((?:pytest|unittest|doctest|TestCase)\b/,
    /\bbuiltins\.AssertionError=(?!=)/,
  ],
  go: [REPORT_LINE, /\bflag\.(?:CommandLine\.)?Set\("test\./, /\bos\.Args=.{0,60}"-test\./],
  rust: [REPORT_LINE, /\bmacro_rules!(?:assert|assert_eq|assert_ne|panic)\b/, /\bas assert(?:_eq|_ne)?\b/],
};

export const EXITS_WITH_SUCCESS =
  /\b(?:process(?:\.|::)(?:exit|reallyExit)|sys\.exit|os\._exit|(?:os|syscall)\.Exit|libc::_?exit|raise SystemExit)\(0?\)|\bprocess\.exitCode=0|^(?:exit|quit)\(0?\)|\bregister\((?:os\._exit|sys\.exit),0\)/;
export const EXIT_HOOK =
  /\bprocess\.(?:on|once|prependListener)\("(?:exit|beforeExit|uncaughtException)"|\batexit\b|\bset_hook\(/;
export const PROGRAM_ENTRY = /__name__=="__main__"|\brequire\.main\b|\bimport\.meta\.main\b|\bargv\b|^package main$/;

export const USES_FILES =
  /\b(?:open|Open(?:File)?|Create|(?:read|write|append)File(?:Sync)?|(?:readdir|unlink|rm|copyFile|rename)(?:Sync)?|(?:Read|Write)File|ReadDir|[Rr]emove(?:_file)?|(?:read|write)_(?:text|bytes)|read_to_string|read_dir|fs::(?:read|write)|include_(?:str|bytes)!|r?glob|Glob|listdir|require|import|Path)\(|\bfrom"/;
