import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bubblewrap, bubblewrapProblem } from "../../../shell/bubblewrap.js";
import { withTimeLimit } from "../../../shell/clock.js";
import { removeFolder } from "../../../shell/folder.js";
import { isToolCache } from "../../../shell/ignored.js";
import { SandboxDirsPool } from "../../../shell/sandbox-dirs.js";
import { withTaskNeeds } from "../../../shell/services.js";
import { type Changes, difference, overlay, type Store, type Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { outputTail } from "../../record/words.js";
import { REWARD_MARK } from "../rules/reward.js";
import type { TaskSettings } from "../task.js";
import type { ImportContext } from "./format.js";

/** Runs a Harbor task's own scripts: test.sh as its judge, and solve.sh for its reference. */

/**
 * Harbor's tests/ and solution/ are put in the workspace under this name, and moved to where its scripts expect them.
 */
export const STAGING_FOLDER = ".harbor";
const unpack = (name: string): string =>
  `mkdir -p /${name} /logs/verifier && cp -a ${STAGING_FOLDER}/. /${name} && rm -rf ${STAGING_FOLDER} || exit 127`;
/** test.sh writes a reward of 0 when its test runner is missing, and that is no verdict. */
const RUNNER_MISSING = [
  ...["pytest", "python", "python3", "uv", "uvx", "node", "npm", "npx"].map((name) => `: ${name}: command not found`),
  "No module named pytest",
  "error: Failed to fetch",
  "error: No interpreter found",
  "the network was disabled",
];
export const JUDGE = [
  unpack("tests"),
  "rm -f /logs/verifier/reward.*",
  "bash /tests/test.sh > /logs/output 2>&1",
  "cat /logs/output",
  "reward=$(cat /logs/verifier/reward.txt 2>/dev/null || cat /logs/verifier/reward.json)",
  `case $reward in 1|1.0) ;; *) case $(cat /logs/output) in ${RUNNER_MISSING.map((text) => `*'${text}'*`).join("|")}) exit 127; esac; esac`,
  `echo; echo '${REWARD_MARK}'; echo "$reward"`,
].join("; ");
/** What test.sh installed during the build is in root's home, and in uv's cache there. */
export const AS_BUILT = "export HOME=/root UV_OFFLINE=1";

/** Moves a tree into the staging folder. */
export const staged = (tree: Tree): Tree =>
  new Map([...tree].map(([path, entry]) => [`${STAGING_FOLDER}/${path}`, entry]));

/** Harbor's reference is a script, and a task's is the change that it makes. So the script is run once, in the sandbox. */
export async function solved(
  workspace: Tree,
  scripts: Tree,
  settings: TaskSettings,
  seconds: number,
  importContext: ImportContext,
  store: Store,
): Promise<Changes | { failure: string }> {
  const problem = await importContext.once("sandbox", bubblewrapProblem);
  if (problem) throw new InputError(`Harbor's tasks need a sandbox, but ${problem}.`);
  const scratch = mkdtempSync(join(tmpdir(), "ralph-solve-"));
  try {
    const dirs = new SandboxDirsPool(scratch, store).acquire({ mountPoint: settings.workdir ?? "", dependencies: [] });
    dirs.checkout.setTree(overlay(workspace, staged(scripts)));
    const sandbox = withTaskNeeds(bubblewrap({ mounts: [], hidden: [] }), settings, "agent");
    const { exitCode, output, aborted } = await withTimeLimit(seconds, importContext.interrupt, (signal) =>
      sandbox.run(dirs, { script: `${unpack("solution")}; bash /solution/solve.sh`, signal }),
    );
    if (exitCode !== 0) return { failure: aborted ? `it took over ${seconds} s` : outputTail(output) };
    return difference(workspace, dirs.checkout.scan(isToolCache).tree);
  } finally {
    removeFolder(scratch);
  }
}
