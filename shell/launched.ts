import { posix } from "node:path";
import { parse } from "shell-quote";

/**
 * The files that a judge's command runs as programs or writes its own output to, followed through package.json scripts,
 * Makefile targets and shell scripts. Plain operands, as in `grep ok out.txt`, are left out, as the agent may have to
 * change them. A path that the command gives as a glob comes back as that glob. `packageFolders` are those that hold a
 * package.json.
 */
export function launchedBy(
  command: string,
  read: (path: string) => string | undefined,
  packageFolders: readonly string[] = [],
): Set<string> {
  const found = new Set<string>();
  const followed = new Set<string>();

  const follow = (script: string | undefined, from: string): void => {
    if (script === undefined || followed.has(`${from}\0${script}`) || followed.size > MAX_SCRIPTS) return;
    followed.add(`${from}\0${script}`);
    let cwd = from;
    const at = (path: string) => posix.join(cwd, path);
    const exists = (path: string) => isGlob(path) || read(at(path)) !== undefined;
    for (const { words, outputs } of simpleCommands(script)) {
      for (const output of outputs) found.add(at(output));
      const [program = "", ...args] = unwrapped(words);
      const name = posix.basename(program);
      const operands = args.filter((arg) => !arg.startsWith("-"));
      const after = (flag: RegExp) => args.find((_, index) => flag.test(args[index - 1] ?? ""));
      const run = (path: string, isShell: boolean) => {
        found.add(at(path));
        const text = read(at(path));
        if (isShell || /^#!.*sh\b/.test(text ?? "") || path.endsWith(".sh")) follow(text, cwd);
      };
      if (program.includes("/") && !program.startsWith("/")) run(program, false);

      if (name === "cd") cwd = at(operands[0] ?? ".");
      else if (SHELL.test(name)) {
        const inline = after(/^-\w*c$/);
        if (inline) follow(inline, cwd);
        else run(operands.find(exists) ?? operands[0] ?? "", true);
      } else if (PACKAGE_MANAGER.test(name)) {
        const folder = at(after(/^(--prefix|-C|--cwd|--dir)$/) ?? ".");
        // Only the package manager knows which packages a filter selects, so the script is followed in all of them.
        for (const each of [folder, ...(args.some((arg) => IN_WORKSPACES.test(arg)) ? packageFolders : [])])
          for (const body of packageScripts(read(posix.join(each, "package.json")), operands)) follow(body, each);
      } else if (name === "make") {
        const folder = at(after(/^-C$/) ?? ".");
        for (const file of [after(/^-f$/) ?? [], MAKEFILES].flat()) {
          found.add(posix.join(folder, file));
          for (const line of recipes(read(posix.join(folder, file)) ?? "", operands)) follow(line, folder);
        }
      } else if (INTERPRETER.test(name)) {
        for (const path of scriptsOf(name, args, exists)) found.add(at(path));
      }
    }
  };

  follow(command, ".");
  return found;
}

export const isGlob = (path: string): boolean => /[*?]/.test(path);

const MAX_SCRIPTS = 500;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
const SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|run-s|run-p|npm-run-all)$/;
const IN_WORKSPACES = /^(-r|--recursive|-F|-ws?|(--filter|--workspaces?)(=.*)?|workspaces?)$/;
const INTERPRETER =
  /^(node|tsx|ts-node|deno|python[\d.]*|pytest|ruby|perl|php|lua|Rscript|mocha|tape?|ava|bats|prove)$/;
const WRAPPER =
  /^(\w+=.*|-.*|[\d.]+[smh]?|!|\{|if|then|else|elif|do|while|env|exec|time|timeout|nice|npx|cross-env|c8|nyc|uv|poetry|run)$/s;

function unwrapped(words: string[]): string[] {
  const program = words.findIndex((word) => word === "." || !WRAPPER.test(word));
  return words.slice(Math.max(0, program));
}

function simpleCommands(script: string): { words: string[]; outputs: string[] }[] {
  const commands: { words: string[]; outputs: string[] }[] = [];
  const loops = new Map(
    [...script.matchAll(/\bfor (\w+) in ([^;\n]+)/g)].map(([, name, list = ""]) => [
      name,
      list.replaceAll(/["']/g, "").trim().split(/\s+/),
    ]),
  );
  for (const line of script.replaceAll(/\\\r?\n/g, " ").split(/\r?\n/)) {
    let operator: string | undefined = ";";
    // Only loop variables are known here. Any other is read as ".", as it is usually the script's folder or the root.
    const plain = line.replaceAll(/\$\{(\w+)\}/g, "$$$1").replaceAll(/\$\{[^}]*\}?/g, ".");
    for (const token of parse(plain, (name) => (loops.has(name) ? `\0${name}\0` : "."))) {
      const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
      if (word === undefined) {
        if (typeof token === "object" && "op" in token) operator = token.op;
        continue;
      }
      if (operator !== undefined && !/[<>]/.test(operator)) commands.push({ words: [], outputs: [] });
      if (operator === ">" || operator === ">>") commands.at(-1)?.outputs.push(word);
      else if (!operator?.includes(">")) commands.at(-1)?.words.push(word);
      operator = undefined;
    }
  }
  // A command in a loop stands for one command for each item.
  return commands.flatMap(({ words, outputs }) => {
    const name = words.join(" ").split("\0")[1];
    return (loops.get(name) ?? [""]).map((item) => ({
      words: words.map((word) => word.replaceAll(`\0${name}\0`, item)),
      outputs,
    }));
  });
}

/** An interpreter runs what it preloads, and its first operand; a test runner runs all of them. */
function scriptsOf(program: string, args: string[], exists: (path: string) => boolean): string[] {
  const scripts: string[] = [];
  const words = args.flatMap((arg) => (/^--[\w-]+=/.test(arg) ? arg.split(/=(.*)/s, 2) : [arg]));
  let runsAll = /^(pytest|mocha|tape?|ava|bats|prove)$/.test(program);
  for (const [index, word] of words.entries()) {
    const flag = words[index - 1] ?? "";
    if (/^(-e|-p|--eval|--print|--check|-c)$/.test(word) && !runsAll) break;
    if (word === "--test") runsAll = true;
    if (word.startsWith("-") || /^--(cov|ignore|exclude|include|test-coverage)/.test(flag)) continue;
    if (flag === "-m" && !runsAll) {
      const module = word.replaceAll(".", "/");
      scripts.push(`${module}.py`, `${module}/__init__.py`, `${module}/__main__.py`);
      if (!/^(pytest|unittest)$/.test(word)) break;
      runsAll = true;
    } else if (/^(-r|--require|--import|--(experimental-)?loader|--env-file|--config|--test-reporter)$/.test(flag)) {
      scripts.push(word, `${word}.js`);
    } else {
      const script = [word, `${word}.js`, `${word}.py`].find(exists);
      // Node tries the bare name first, so a new file of that name would be run in the script's place.
      if (script) scripts.push(word, script);
      // Given a folder, these runners run every script in it as a test.
      else if (runsAll && !/^py/.test(program) && !/^(\.|src|lib)\/?$/.test(word)) scripts.push(`${word}/**`);
      if (script && !runsAll) break;
    }
  }
  return scripts;
}

function packageScripts(manifest: string | undefined, operands: string[]): string[] {
  let scripts: Record<string, unknown>;
  try {
    scripts = JSON.parse(manifest?.trimStart() ?? "{}").scripts ?? {};
  } catch {
    return []; // The package manager will say so itself.
  }
  return operands
    .map((name) => (name === "t" ? "test" : name))
    .flatMap((name) => [scripts[`pre${name}`], scripts[name], scripts[`post${name}`]])
    .filter((body) => typeof body === "string");
}

/** A rule's targets, what they need, and its recipe. */
const MAKE_RULE = /^([^\s:=#.][^:=\n]*):(?!=)([^;\n]*);?(.*(?:\n+\t.*)*)/gm;

/** The recipe lines of the named targets, or else of the first, and of all that they depend on. */
function recipes(makefile: string, operands: string[]): string[] {
  const text = makefile.replaceAll("\r", "").replaceAll("\\\n", " ");
  const variables = new Map(
    [...text.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
  const expanded = text.replaceAll(/\$[({](\w+)[)}]/g, (_, name) =>
    name === "MAKE" ? "make" : (variables.get(name) ?? ""),
  );
  const rules = new Map<string, { needs: string[]; recipe: string }[]>();
  for (const [, targets = "", needs = "", recipe = ""] of expanded.matchAll(MAKE_RULE)) {
    const rule = { needs: needs.trim().split(/\s+/), recipe };
    for (const target of targets.trim().split(/\s+/)) if (!rules.get(target)?.push(rule)) rules.set(target, [rule]);
  }
  const named = operands.filter((operand) => rules.has(operand));
  const [first] = expanded.matchAll(MAKE_RULE);
  const wanted = new Set(named.length > 0 ? named : first?.[1]?.trim().split(/\s+/));
  const lines: string[] = [];
  for (const target of wanted) {
    for (const { needs, recipe } of rules.get(target) ?? []) {
      for (const need of needs) wanted.add(need);
      lines.push(...recipe.split("\n").map((line) => line.replace(/^\s*[@+-]*/, "")));
    }
  }
  return lines;
}
