import { hash } from "node:crypto";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { runTrusted } from "../../../shell/process.js";
import type { Store, Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { bundled, listFolder } from "../../input/files.js";
import { jsonIn } from "../../input/json.js";
import { EPISODE_FILE } from "../conversation.js";
import { DATA_FOLDER } from "../resolve-settings.js";
import { REWARD_MARK } from "../rules/reward.js";
import type { TaskSettings } from "../task.js";
import { type ImportContext, PYTHON, runner, treeOf } from "./format.js";

/** What the formats share whose tools, prompts and scoring are those of their owner's Python package. */

export interface OwnerPackage {
  readonly format: string;
  /** The script in shell/runners that calls the package. */
  readonly script: string;
  /** The command that makes a Python environment for it, in the folder `environment`. */
  readonly install: string;
  readonly environment: string;
}

/** Runs the package's script on this machine, and gives the JSON that it prints. */
export async function askOwner<T>(
  { format, script, install, environment }: OwnerPackage,
  args: readonly string[],
  schema: z.ZodType<T>,
  { flags: { python }, dir }: ImportContext,
): Promise<T> {
  const remedy = `Make one with "${install}", and pass --python ${environment}.`;
  if (!python) throw new InputError(`The format ${format} needs a Python that has its owner's package. ${remedy}`);
  const env = { PYTHONPATH: join(ownerFolder(dir), "src") };
  const { stdout, stderr } = await runTrusted([python, "-B", bundled(`shell/runners/${script}`), ...args], dir, env);
  const value = jsonIn(stdout.toString(), schema);
  if (value !== undefined) return value;
  const [, missing] = /No module named '([\w.]+)'/.exec(stderr) ?? [];
  throw new InputError(
    missing
      ? `--python: ${python} has no module ${missing}, which ${format} needs. ${remedy}`
      : `The package of ${format} failed: ${stderr.split("\n").slice(-4).join("\n")}`,
  );
}

const OWNER = "owner";
export const ownerFolder = (suite: string): string => join(suite, DATA_FOLDER, OWNER);

/** Copies parts of the owner's clone into the suite, where every task sees them, and gives their hash. */
export async function copyOwner(
  clone: string,
  parts: readonly string[],
  { dir, flags }: ImportContext,
): Promise<string> {
  const to = ownerFolder(dir);
  const filter = (path: string) => !/\/(__pycache__|\.env)$/.test(path);
  for (const part of parts) cpSync(join(clone, part), join(to, part), { recursive: true, dereference: true, filter });
  const files = listFolder(to);
  const digest = hash(
    "sha256",
    files.map((path) => `${hash("sha256", readFileSync(join(to, path)))} ${path}\n`).join(""),
  );
  // What an episode writes there is thrown away, so each would compile the package anew.
  if (flags.python)
    await runTrusted(
      [flags.python, "-m", "compileall", "-q", "--invalidation-mode=checked-hash", join(to, "src")],
      dir,
    );
  return digest;
}

/** The files and settings of a task whose server and judge are the package's script. `digest` is from `copyOwner`. */
export function ownersTask(
  { script }: OwnerPackage,
  { digest, argument = "" }: { digest: string; argument?: string },
  store: Store,
): { workspace: Tree; settings: TaskSettings } {
  const run = (mode: string) => `PYTHONPATH=${OWNER}/src ${PYTHON} -B ${script} ${mode} ${argument}`.trim();
  return {
    workspace: treeOf(store, {
      [script]: runner(script),
      "mcp_stdio.py": runner("mcp_stdio.py"),
      "owner.sha256": `${digest}\n`,
    }),
    settings: {
      environment: { command: run("serve") },
      // An evaluator that fails has given no verdict, and that is not a reward of 0.
      judge: `reward=$(${run("judge")}) || exit 127; echo '${REWARD_MARK}'; echo "$reward"`,
      rule: "reward",
      write: ["calls.json", EPISODE_FILE],
      data: { [OWNER]: OWNER },
    },
  };
}
