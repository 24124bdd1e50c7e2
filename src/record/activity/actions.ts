import { posix } from "node:path";
import { commandsIn, type SimpleCommand } from "../../input/shell-commands.js";
import type { ToolCall } from "./tool-calls.js";

/** A turn with calls of several kinds counts as the first of them in this list. */
export const KINDS = ["editing", "running", "delegating", "searching", "reading", "planning", "other"] as const;
export type Kind = (typeof KINDS)[number];

/** What a tool call does, whichever agent made it. */
export interface Action {
  readonly kind: Kind;
  /** The shell command, if it is one. */
  readonly command?: string;
  /** `range` tells one piece of a file from another, and is empty for the whole. */
  readonly reads?: readonly { readonly path: string; readonly range: string }[];
  /** The files that it changes. An edit without this may have changed any. */
  readonly edits?: readonly string[];
  /** The skill that it loads by name. */
  readonly skill?: string;
}

/** By a tool's name in lower case. Agents mostly agree on these, so none has a table of its own. */
const TOOLS: readonly (readonly [Kind, RegExp])[] = [
  ["editing", /^(edit|multiedit|write|notebookedit|patch|apply_patch)$/],
  ["running", /^(bash|shell|shell_command|local_shell|exec_command|write_stdin|bashoutput|killshell)$/],
  ["delegating", /^(agent|task|workflow|(spawn|wait|close|resume)_agent|send_input)$/],
  ["searching", /^(grep|glob|find|ls|list|list_dir|grep_files|tool_?search|web_?search)$/],
  ["reading", /^(read|read_file|view_image|webfetch|skill)$/],
  ["planning", /^(todo(write|read)|update_plan|task(create|update|list|get)|(enter|exit)planmode)$/],
];

/** `root` is where the workspace appeared. Paths inside it are given relative to it. */
export function actionOf({ name, input }: Pick<ToolCall, "name" | "input">, root: string): Action {
  const tool = name.toLowerCase();
  const kind = TOOLS.find(([, names]) => names.test(tool))?.[0] ?? "other";
  const text = (...keys: string[]) => keys.map((key) => input[key]).find((value) => typeof value === "string");
  const skill = tool === "skill" ? text("skill", "name") : undefined;
  if (skill) return { kind, skill };

  const folder = posix.resolve(root, text("workdir") ?? "");
  // Some shell tools take a list, as in ["bash", "-lc", SCRIPT].
  const listed = Array.isArray(input.command) ? input.command.join(" ").replace(/^\S*sh -l?c /, "") : undefined;
  const command = kind === "running" ? (text("command", "cmd") ?? listed) : undefined;
  if (command) return { ...shellAction(command, folder, root), command };

  const given = text("path", "file_path", "filePath", "notebook_path");
  if (given === undefined) return { kind };
  const path = inWorkspace(given, folder, root);
  const start = Number(input.offset ?? input.line);
  const range = `${start > 1 ? start : ""} ${Number(input.limit) || ""}`.trimEnd();
  return {
    kind,
    ...(kind === "reading" && { reads: [{ path, range }] }),
    ...(kind === "editing" && { edits: [path] }),
  };
}

function inWorkspace(path: string, folder: string, root: string): string {
  const whole = posix.resolve(folder, path);
  return whole.startsWith(`${root}/`) ? whole.slice(root.length + 1) : whole;
}

/** Some agents read, search and edit through the shell alone, so a command counts as what its programs do. */
function shellAction(script: string, start: string, root: string): Action {
  const kinds = new Set<Kind | undefined>();
  const reads: { path: string; range: string }[] = [];
  const commands = commandsIn(script);
  let folder = start;
  for (const [index, command] of commands.entries()) {
    const [program, ...rest] = command.words;
    const kind = kindOfCommand(command);
    kinds.add(kind);
    if (program === "cd") folder = posix.resolve(folder, rest[0] ?? "");
    if (kind !== "reading" || program === "git") continue;
    const isFile = (word: string) => !/^[-+]|^[\d,;$]+[\d,;$p]*$|[*$]|^\/.*\/p$/.test(word);
    const filter = commands[index + 1]?.isPiped ? (commands[index + 1]?.words ?? []) : [];
    const range = [
      ...(program === "cat" ? [] : command.words.filter((word, at) => at === 0 || !isFile(word))),
      ...filter,
    ];
    for (const file of rest.filter(isFile))
      reads.push({ path: inWorkspace(file, folder, root), range: range.join(" ") });
  }
  return { kind: KINDS.find((kind) => kinds.has(kind)) ?? "running", reads };
}

/** Undefined for a command that only moves about, prints, or filters another's output. */
export function kindOfCommand({ words, isPiped, writesFile }: SimpleCommand): Kind | undefined {
  const program = posix.basename(words[0] ?? "");
  const line = [program, ...words.slice(1)].join(" ");
  if (/^(apply_patch|patch|mv|cp|rm|touch|git apply)( |$)|^(sed|perl)( -\S+)* -[a-z]*i/.test(line)) return "editing";
  if (writesFile && /^(cat|echo|printf|sed)$/.test(program)) return "editing";
  if (isPiped || /^(cd|echo|printf|pwd|true|export|set|mkdir|for|done|fi|\})$/.test(program)) return undefined;
  if (/^(e?grep|rg|ag|find|fd|ls|tree|which|wc|git (grep|ls-files))( |$)/.test(line)) return "searching";
  if (/^(cat|head|tail|nl|less|sed|git (diff|show|log|status|blame))( |$)/.test(line)) return "reading";
  return program === "tee" ? "editing" : "running";
}
