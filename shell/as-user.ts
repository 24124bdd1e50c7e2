import { mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { bubblewrapProblem } from "./bubblewrap.js";
import { nonFolderIn, walk } from "./folder.js";
import { runTrusted } from "./process.js";
import { moved, relocateEnvironment } from "./relocate.js";
import { isJunit } from "./reports/junit.js";
import type { Sandbox } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";
import { inShell, onHost } from "./unconfined.js";

/**
 * Runs a command as the user would, with their home, network and `variables`, but on a copy of their repository: the
 * checked-out tree, plus the paths `extras` from the real one. Never use it for an agent's work.
 */
export async function asUser(extras: readonly string[], variables: Record<string, string>): Promise<Sandbox> {
  // With the copy mounted over the real repository, not even an absolute path leads back to that.
  const canMount = (await bubblewrapProblem()) === undefined;
  const prepare = async (dirs: SandboxDirs) => {
    for (const path of extras) await copyInto(dirs, path);
    removeOldReports(dirs);
    if (!canMount) relocate(dirs);
    return { shown: [], inHome: [], variables: { ...variables, TMPDIR: dirs.tmp } };
  };
  return onHost(undefined, prepare, (dirs, command) => {
    const mount = ["--dev-bind", "/", "/", "--bind", dirs.workspace, dirs.mountPoint, "--chdir", dirs.mountPoint];
    return canMount ? ["bwrap", ...mount, ...inShell(dirs, command)] : inShell(dirs, command);
  });
}

/**
 * Copies a path of the real repository. Unreadable files are skipped, as the user's own run could not read them either.
 */
async function copyInto({ mountPoint, workspace }: SandboxDirs, path: string): Promise<void> {
  if (nonFolderIn(workspace, dirname(path))) return;
  const folder = join(workspace, dirname(path));
  mkdirSync(folder, { recursive: true });
  await runTrusted(["cp", "-RPpn", join(mountPoint, path), folder], "/");
}

/** Deletes untracked JUnit reports that were copied in, which would otherwise be read as this run's results. */
function removeOldReports({ workspace, checkout, dependencies }: SandboxDirs): void {
  const visit = (path: string, isFile: boolean) => {
    if (!isFile || !path.endsWith(".xml") || checkout.text(path) !== undefined) return;
    if (isJunit(readFileSync(join(workspace, path), "latin1"))) rmSync(join(workspace, path));
  };
  const enter = (path: string) => !dependencies.some((dependency) => dependency.path === path);
  walk(workspace, (path, entry) => visit(path, entry.isFile()), enter);
}

function relocate({ workspace, mountPoint, dependencies }: SandboxDirs): void {
  const move = { from: mountPoint, to: workspace };
  const relink = (file: string) => {
    const target = readlinkSync(file);
    if (moved(target, move) === target) return;
    rmSync(file);
    symlinkSync(moved(target, move), file);
  };
  walk(
    workspace,
    (path, entry) => entry.isSymbolicLink() && relink(join(workspace, path)),
    () => true,
  );
  for (const { path } of dependencies)
    if (!nonFolderIn(workspace, path)) relocateEnvironment(join(workspace, path), move);
}
