import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { isGlob, launchedBy } from "./launched.js";
import { LAUNCH_FILES, PYTHON_SHADOWS, TEST_FILES } from "./protected.js";
import { setupFilesIn } from "./setup-files.js";
import {
  type Changes,
  type Entry,
  foldersIn,
  foldersOf,
  overlay,
  resolveIn,
  type Store,
  type Tree,
  textOf,
} from "./tree.js";

interface Protections {
  readonly judge: string;
  /** Services run in the judge's tree before the judge, so the files that they launch need the same protection. */
  readonly services?: readonly { readonly start: string; readonly ready: string }[] | undefined;
  readonly protect: readonly string[];
  readonly allow: readonly string[];
  /** When given, the only paths that may change. */
  readonly write?: readonly string[] | undefined;
  /** Go by files' names alone, as version 1 of the judge's rules did. */
  readonly version?: 1;
}

export const Dropped = z.object({
  path: z.string(),
  reason: z.enum(["protected", "not-writable", "link", "collides", "ignored", "too-large", "harness", "bad-name"]),
});
export type Dropped = z.infer<typeof Dropped>;

export interface Screened {
  /** The patch. */
  readonly kept: Changes;
  /** The patch without its new test files, which must not be able to earn a green. */
  readonly judged: Changes;
  readonly dropped: Dropped[];
}

export interface Guard {
  /** Whether the agent may change this path. A "new-test" stays in the patch, but is not shown to the judge. */
  standing(path: string): "free" | "new-test" | "protected" | "not-writable";
  screen(changes: Changes): Screened;
  /** Whether the judge would run this file, so that a result under its name is a load result. */
  isTestFile(path: string): boolean;
  /** The workspace's files that are protected because the judge's command runs them. */
  readonly launched: readonly string[];
}

/** A leading "!" is refused: in a list of globs, a negated one would match nearly every path. */
export const Glob = z
  .string()
  .min(1)
  .max(4096)
  .refine(
    (glob) => !glob.startsWith("!"),
    'expected a glob with no leading "!": name what it covers, not what it leaves out',
  );

/** A glob that names a folder covers what is in it. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const bare = globs.map((glob) => glob.replace(/^\.?\//, "").replace(/\/$/, ""));
  let matches: picomatch.Matcher | undefined;
  // Compiling globs is slow, and most queries are for a path that is listed literally, so compile only when needed.
  return (path) => {
    if (bare.includes(path)) return true;
    matches ??= picomatch([...bare, ...bare.map((glob) => `${glob}/**`)].filter(Boolean), { dot: true });
    return matches(path);
  };
}

export const isLiteral = (glob: string): boolean => !picomatch.scan(glob).isGlob;

/** Decides which of an agent's changes reach the judge. `judgeOutputs` are the files that the judge was seen to write. */
export function guard(
  rules: Protections,
  original: Tree,
  hidden: Tree,
  store: Store,
  judgeOutputs: readonly string[] = [],
): Guard {
  const whole = overlay(original, hidden);
  const commands = [rules.judge, ...(rules.services ?? []).flatMap(({ start, ready }) => [start, ready])].filter(
    Boolean,
  );
  const read = (path: string) => textOf(whole.get(resolveIn(whole, path) ?? path), store);
  const packages = [...whole.keys()].filter((path) => path.endsWith("/package.json")).map(posix.dirname);
  const launched = new Set(commands.flatMap((command) => [...launchedBy(command, read, packages)]));
  const isGlobbed = matcher([...launched].filter(isGlob));
  const isTest = (path: string) => hasTestName(path) || isGlobbed(path);
  // Protecting a link protects nothing unless its target is protected too.
  for (const [path, entry] of whole) {
    if ("link" in entry && (launched.has(path) || isTest(path) || isLaunchFile(path)))
      launched.add(resolveIn(whole, path) ?? path);
  }
  const protects = matcher(rules.protect);
  const allows = matcher(rules.allow);
  const writable = rules.write ? matcher(rules.write) : () => true;
  const shadows = pythonShadows(whole, launched);
  const outputs = new Set(judgeOutputs);
  let setupFiles: ReadonlySet<string> | undefined;
  const isSetup = (path: string) => {
    setupFiles ??= rules.version === 1 ? new Set() : setupFilesIn(whole, read, commands);
    return setupFiles.has(path);
  };
  const isSourceNamedLikeTest = (path: string) =>
    rules.version !== 1 &&
    SOURCE_LIKE_TEST.test(path) &&
    !isGlobbed(path) &&
    !hidden.has(path) &&
    !SIGN_OF_TESTS.test(read(path) ?? "");

  const standing: Guard["standing"] = (path) => {
    if (allows(path)) return "free";
    if (protects(path)) return "protected";
    if (!writable(path)) return "not-writable";
    if (rules.write?.includes(path)) return "free";
    if (launched.has(path) || isLaunchFile(path) || outputs.has(path) || shadows(path)) return "protected";
    if (isSetup(path)) return "protected";
    if (isTest(path) && !isSourceNamedLikeTest(path)) return original.has(path) ? "protected" : "new-test";
    return "free";
  };

  const screen = (changes: Changes): Screened => {
    const kept = new Map(changes);
    const dropped: Dropped[] = [];
    const drop = (reasonFor: (path: string, entry: Entry | null) => Dropped["reason"] | undefined): boolean => {
      const before = dropped.length;
      for (const [path, entry] of kept) {
        const reason = reasonFor(path, entry);
        if (reason && kept.delete(path)) dropped.push({ path, reason });
      }
      return dropped.length > before;
    };
    drop((path) => {
      const found = standing(path);
      return found === "protected" || found === "not-writable" ? found : undefined;
    });
    const isHidden = leadsInto(hidden);
    // Dropping one change can alter where another link leads, so go on until nothing more is dropped.
    for (let again = kept.size > 0; again; ) {
      const staying: Tree = new Map([...original].filter(([path]) => !kept.has(path)));
      const folders = foldersIn(staying);
      const judgedTree = overlay(original, kept, hidden);
      again = drop((path, entry) => {
        if (entry && (folders.has(path) || foldersOf(path).some((folder) => staying.has(folder)))) return "collides";
        return entry && "link" in entry && leaks(path, entry.link, judgedTree, isHidden) ? "link" : undefined;
      });
    }
    return { kept, judged: new Map([...kept].filter(([path]) => standing(path) === "free")), dropped };
  };

  return {
    standing,
    screen,
    isTestFile: (path) => isTest(path) || launched.has(path),
    launched: [...launched].filter(
      (path) => original.has(path) && !isTest(path) && !isLaunchFile(path) && standing(path) === "protected",
    ),
  };
}

/** Under src/ or lib/, code in spec/ or named like ab-test.js is source, unless it holds tests or assertions. */
const SOURCE_LIKE_TEST =
  /^(?!(.*\/)?(tests?|__\w+__|testdata|golden)\/)(?!.*[._](test|spec)s?\.)(.*\/)?(src|lib)\/(.*\/)?(spec\/.+|[^/]+-test)\.([cm]?[jt]sx?|py|go|rs)$/;
const SIGN_OF_TESTS = /(?<![\w.])(describe|it|test|suite|expect)(\.\w+)?\(|\bassert|\bdef test|#\[test\]/;

const testNames = picomatch(TEST_FILES, { dot: true });
const launchFiles = picomatch(LAUNCH_FILES, { dot: true });
export const hasTestName = (path: string): boolean => testNames(path);
export const isLaunchFile = (path: string): boolean => launchFiles(path);

function leaks(path: string, link: string, judgedTree: Tree, isHidden: (target: string) => boolean): boolean {
  const target = link.startsWith("/") ? undefined : resolveIn(judgedTree, `${posix.dirname(path)}/${link}`);
  return target === undefined || /(^|\/)\.git(\/|$)/i.test(target) || isHidden(target);
}

/** Whether a link's target is a hidden file or holds one, as the top of the tree does. */
function leadsInto(hidden: Tree): (target: string) => boolean {
  const folders = foldersIn(hidden);
  return (target) =>
    hidden.size > 0 && (target === "" || /^hidden(\/|$)/.test(target) || hidden.has(target) || folders.has(target));
}

function pythonShadows(tree: Tree, launched: ReadonlySet<string>): (path: string) => boolean {
  const scripts = [...launched].filter((path) => path.endsWith(".py") && tree.has(path));
  const searched = new Set([".", ...scripts.map((path) => posix.dirname(path))]);
  return (path) => {
    const [, folder = ".", name = ""] = /^(?:(.*?)\/)??(\w+)(?:\/__init__)?\.(?:py|pyc|[\w.-]*so)$/.exec(path) ?? [];
    return !tree.has(path) && searched.has(folder) && PYTHON_SHADOWS.has(name);
  };
}
