import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { SpineError } from "./error.js";

/**
 * Takes the folder's writer lock and returns its release. Each contender announces itself and then looks for
 * others, so two that race may both give up but can never both write. A dead writer's claim is removed.
 */
export function lock(dir: string): () => void {
  const own = `writer-${process.pid}-${birth(process.pid)}@${host()}+${pidNamespace()}.lock`;
  const release = () => rmSync(join(dir, own), { force: true });
  if (existsSync(join(dir, own))) throw new SpineError("locked", `${dir} is already open for writing in this process.`);
  writeFileSync(join(dir, own), "");
  for (const name of readdirSync(dir)) {
    const claim = name === own ? undefined : claimOf(name);
    if (!claim) continue;
    const { pid, where, isVisible, isDead } = claim;
    if (isDead) {
      rmSync(join(dir, name), { force: true });
      continue;
    }
    release();
    throw new SpineError(
      "locked",
      isVisible
        ? `${dir} is being written by process ${pid}. Wait for it to end, or stop it.`
        : `${dir} is locked by process ${pid} ${where === host() ? "of another container" : `on ${where}`}. If that has ended, delete ${join(dir, name)}.`,
    );
  }
  return release;
}

/** Whether a process holds the folder's lock. One on another machine or in another container is taken to be alive. */
export const hasWriter = (dir: string): boolean => readdirSync(dir).some((name) => claimOf(name)?.isDead === false);

export const isLockFile = (name: string): boolean => CLAIM.test(name);

/** Earlier releases wrote no namespace, and take one for a part of the host's name. */
const CLAIM = /^writer-(\d+)-(\d+)@([^+]*)(?:\+(\d+))?\.lock$/;

const host = (): string => encodeURIComponent(hostname());

/** What a lock file's name says. Only a process that is visible from here can be known to be dead. */
function claimOf(name: string): { pid: string; where: string; isVisible: boolean; isDead: boolean } | undefined {
  const [, pid, born, where = "", namespace] = CLAIM.exec(name) ?? [];
  if (pid === undefined) return undefined;
  const isVisible = where === host() && (namespace === undefined || namespace === pidNamespace());
  return { pid, where, isVisible, isDead: isVisible && birth(Number(pid)) !== born };
}

/** Containers can share a folder and a host name, and still not see each other's processes. */
function pidNamespace(): string {
  return existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid").replaceAll(/\D/g, "") : "0";
}

/** Tells a process from a later one with the same id, where /proc exists. Undefined for a dead one. */
function birth(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0) && "0";
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM" ? "0" : undefined;
  }
}
