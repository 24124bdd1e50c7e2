import { posix } from "node:path";
import * as z from "zod";
import { withTimeLimit } from "../../shell/clock.js";
import { foldersOf, isTreePath, resolveIn } from "../../shell/tree.js";
import { check, jsonSchemaOf } from "../input/json.js";
import type { Environment, Job, Tool } from "./agent.js";
import { excerpt } from "./excerpt.js";

/** The most that one tool result holds, in characters. */
export const MAX_RESULT = 16_000;
const DEFAULT_COMMAND_TIMEOUT_S = 120;

export function tool<T>(
  description: string,
  schema: z.ZodType<T>,
  use: (input: T, job: Job) => string | Promise<string>,
): Tool {
  return {
    description,
    input: schema,
    async use(input, job) {
      const checked = check(schema, input);
      return checked.ok ? excerpt(await use(checked.value, job), MAX_RESULT) : `Error: ${checked.error}`;
    },
  };
}

const read = tool(
  "Read a text file of the workspace, or list a folder.",
  z.object({ path: z.string(), line: z.int().min(1).nullish().describe("the first line to show") }),
  ({ path, line }, { workspace }) => {
    const target = inWorkspace(path, workspace);
    const text = target === undefined ? undefined : workspace.read(target);
    if (text !== undefined) {
      const rest = text
        .split("\n")
        .slice((line ?? 1) - 1)
        .join("\n");
      if (rest.length <= MAX_RESULT) return rest || "(empty)";
      const shown = rest.slice(0, Math.max(rest.lastIndexOf("\n", MAX_RESULT - 100), 0));
      return shown ? `${shown}\n[more follows from line ${(line ?? 1) + shown.split("\n").length}]` : rest;
    }
    const prefix = target ? `${target}/` : "";
    const inside = [...workspace.tree.keys()].filter((each) => target !== undefined && each.startsWith(prefix));
    const names = new Set(inside.map((each) => each.slice(prefix.length).replace(/\/.*/s, "/")));
    return (
      [...names].sort().join("\n") ||
      `Error: ${path} is no text file or folder of the workspace. For ignored files and dependencies, use shell.`
    );
  },
);

const edit = tool(
  "Replace one piece of text in a file. Without `old`, write the whole file.",
  z.object({ path: z.string(), old: z.string().nullish().describe("text that occurs exactly once"), new: z.string() }),
  ({ path, old, new: replacement }, { workspace, guard }) => {
    const target = inWorkspace(path, workspace);
    if (
      !target ||
      !isTreePath(target) ||
      target.split("/").some((name) => Buffer.byteLength(name) > 255) ||
      target.length > 1000
    ) {
      return `Error: ${path} is not a path inside the workspace.`;
    }
    if (
      foldersOf(target).some((folder) => workspace.tree.has(folder)) ||
      [...workspace.tree.keys()].some((each) => each.startsWith(`${target}/`))
    ) {
      return `Error: ${path} is a folder, or lies under a file.`;
    }
    const text = workspace.read(target) ?? "";
    // Models write LF whatever the file has.
    const inStyle = (piece: string) => (old && text.includes("\r\n") ? piece.replaceAll(/\r?\n/g, "\r\n") : piece);
    const parts = old ? text.split(inStyle(old)) : ["", ""];
    if (parts.length !== 2)
      return `Error: \`old\` occurs ${parts.length - 1} times in ${path}, and must occur exactly once.`;
    workspace.write(target, parts.join(inStyle(replacement)));
    const isDropped = ["protected", "not-writable"].includes(guard.standing(target));
    return isDropped ? `Edited ${target}, but it is protected: the judge will not see this edit.` : `Edited ${target}.`;
  },
);

const shell = tool(
  "Run a shell command in the workspace. There is no network, and its processes end with it.",
  z.object({ command: z.string().max(30_000), timeoutS: z.number().positive().max(3600).nullish() }),
  async ({ command, timeoutS }, job) => {
    if (command.includes("\0")) return "Error: a command cannot hold a NUL character.";
    const { output, exitCode } = await runCommand(job, { command, timeoutS });
    return `${output}${exitCode === null ? "\n[timed out]" : `\n[exit code ${exitCode}]`}`.trimStart();
  },
);

/** Runs a command in the job's workspace. The exit code is null if it timed out. */
export async function runCommand(
  { workspace, clock }: Pick<Job, "workspace" | "clock">,
  { command, timeoutS, stdin }: { command: string; timeoutS?: number | null | undefined; stdin?: string | undefined },
): Promise<{ output: string; exitCode: number | null }> {
  const exit = await withTimeLimit(timeoutS ?? DEFAULT_COMMAND_TIMEOUT_S, clock.signal, (signal) =>
    workspace.run({ script: command, ...(stdin !== undefined && { input: stdin }), signal }),
  );
  return { output: exit.output, exitCode: exit.aborted ? null : exit.exitCode };
}

const specsOf = (tools: Readonly<Record<string, Tool>>) =>
  Object.entries(tools).map(([name, { description, input }]) => ({ name, description, schema: jsonSchemaOf(input) }));

const TOOLBOX: Readonly<Record<string, Tool>> = { read, edit, shell };
const SPECS = specsOf(TOOLBOX);

/** The tools for a task without an environment: read, edit and shell, and a role's extra tools. */
export const workspaceTools = (job: Job): Environment => ({
  instructions: "",
  tools: [...SPECS, ...specsOf(job.moreTools ?? {})],
  finalTool: undefined,
  async call(name, input) {
    const text = await job.act(
      name,
      JSON.stringify(input),
      async () => (await (TOOLBOX[name] ?? job.moreTools?.[name])?.use(input, job)) ?? "",
    );
    return { text, error: name === "shell" ? !text.endsWith("[exit code 0]") : text.startsWith("Error: ") };
  },
});

/** The path in the workspace's tree, with its links followed; "" is the root. Models often give the absolute path. */
function inWorkspace(path: string, workspace: Job["workspace"]): string | undefined {
  return resolveIn(workspace.tree, path.startsWith("/") ? posix.relative(workspace.mountPoint, path) : path);
}
