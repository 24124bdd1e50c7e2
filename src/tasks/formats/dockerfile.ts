import { posix } from "node:path";
import picomatch from "picomatch";
import { ROOT_PATH } from "../../../shell/root.js";
import type { Entry, Tree } from "../../../shell/tree.js";

/** What a Dockerfile's last stage says that needs no build. */
interface Layout {
  readonly workdir: string | undefined;
  readonly env: Record<string, string>;
  /** The files that it copies from its context, by their absolute paths. */
  readonly files: Map<string, Entry>;
  /** Whether it has steps that only a build can take. */
  readonly needsBuild: boolean;
}

export function layoutOf(dockerfile: string, context: Tree): Layout {
  let workdir: string | undefined;
  let needsBuild = false;
  const env: Layout["env"] = {};
  const files: Layout["files"] = new Map();
  for (const { step, words } of lastStageOf(dockerfile)) {
    if (step === "WORKDIR") workdir = posix.resolve(workdir ?? "/", words[0] ?? "");
    if (step === "ENV") Object.assign(env, variablesIn(words));
    if (step === "RUN" || words.some((word) => word.startsWith("--from="))) needsBuild = true;
    else if (step === "COPY" || step === "ADD")
      for (const [path, entry] of copiedBy(words, workdir, context)) files.set(path, entry);
  }
  return { workdir, env, files, needsBuild };
}

function lastStageOf(dockerfile: string): { step: string; words: string[] }[] {
  const lines = dockerfile
    .replaceAll(/^[ \t]*#.*\n/gm, "")
    .replaceAll(/\\[ \t]*\n/g, " ")
    .split("\n");
  const steps = lines.map((line) => {
    const [, instruction = "", rest = ""] = /^([A-Z]+)\s+(.*)/i.exec(line.trim()) ?? [];
    const words = (rest.match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) =>
      word.replaceAll(/^\[(?=")|(?<=")[,\]]$/g, "").replaceAll('"', ""),
    );
    return { step: instruction.toUpperCase(), words };
  });
  return steps.slice(steps.findLastIndex(({ step }) => step === "FROM") + 1);
}

function* copiedBy(words: readonly string[], workdir: string | undefined, context: Tree): Generator<[string, Entry]> {
  const sources = words.filter((word) => !word.startsWith("--"));
  const target = sources.pop() ?? "";
  const place = posix.resolve(workdir ?? "/", target);
  const isFolder = /(^|\/)\.?$/.test(target) || place === workdir || sources.length > 1;
  for (const source of sources) {
    const name = posix.join(source, ".").replace(/^\/|\/$/g, "");
    const matches = picomatch(name || ".", { dot: true });
    for (const [path, entry] of context) {
      if (name === "." || path.startsWith(`${name}/`)) yield [posix.join(place, posix.relative(name, path)), entry];
      else if (matches(path)) yield [isFolder ? posix.join(place, posix.basename(path)) : place, entry];
    }
  }
}

/** $PATH is a system's usual one. A value that refers to any other variable is left out. */
function variablesIn(words: readonly string[]): Record<string, string> {
  const pairs = words[0]?.includes("=")
    ? words.map((word) => word.split(/=(.*)/s))
    : [[words[0], words.slice(1).join(" ")]];
  return Object.fromEntries(
    pairs
      .map(([name = "", value = ""]) => [name, value.replace(/\$\{PATH\}|\$PATH\b/, ROOT_PATH.join(":"))] as const)
      .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !value.includes("$")),
  );
}
