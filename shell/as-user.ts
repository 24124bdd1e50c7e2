import { mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { bubblewrapProblem } from "./bubblewrap.js";
import { obstacle, walk } from "./folder.js";
import { runTrusted } from "./process.js";
import { moved, relocateEnvironment } from "./relocate.js";
import type { Room } from "./room.js";
import type { Sandbox } from "./sandbox.js";
import { inShell, onHost } from "./unconfined.js";

/**
 * Runs a command as the user would, with their home, network and `variables`, but on a copy of their repository: the
 * checked-out tree, plus the paths `extras` from the real one. Never use it for an agent's work.
 */
export async function asUser(extras: readonly string[], variables: Record<string, string>): Promise<Sandbox> {
  // With the copy mounted over the real repository, not even an absolute path leads back to that.
  const canMount = (await bubblewrapProblem()) === undefined;
  const prepare = async (room: Room) => {
    for (const path of extras) await copyInto(room, path);
    removeOldReports(room);
    if (!canMount) relocate(room);
    return { shown: [], inHome: [], variables: { ...variables, TMPDIR: room.tmp } };
  };
  return onHost(undefined, prepare, (room, command) => {
    const mount = ["--dev-bind", "/", "/", "--bind", room.workspace, room.mountPoint, "--chdir", room.mountPoint];
    return canMount ? ["bwrap", ...mount, ...inShell(room, command)] : inShell(room, command);
  });
}

/**
 * Copies a path of the real repository. Unreadable files are skipped, as the user's own run could not read them either.
 */
async function copyInto({ mountPoint, workspace }: Room, path: string): Promise<void> {
  if (obstacle(workspace, dirname(path))) return;
  const folder = join(workspace, dirname(path));
  mkdirSync(folder, { recursive: true });
  await runTrusted(["cp", "-RPpn", join(mountPoint, path), folder], "/");
}

/** Deletes untracked JUnit reports that were copied in, which would otherwise be read as this run's results. */
function removeOldReports({ workspace, checkout, dependencies }: Room): void {
  const visit = (path: string, isFile: boolean) => {
    if (!isFile || !path.endsWith(".xml") || checkout.text(path) !== undefined) return;
    if (/<testsuites?[\s>]/.test(readFileSync(join(workspace, path), "latin1"))) rmSync(join(workspace, path));
  };
  const enter = (path: string) => !dependencies.some((lent) => lent.path === path);
  walk(workspace, (path, entry) => visit(path, entry.isFile()), enter);
}

function relocate({ workspace, mountPoint, dependencies }: Room): void {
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
  for (const { path } of dependencies) if (!obstacle(workspace, path)) relocateEnvironment(join(workspace, path), move);
}
