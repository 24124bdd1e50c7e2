import { existsSync, readFileSync } from "node:fs";

/** What to do about the error with which bubblewrap failed to start. */
export function remedyFor(error: string): string {
  if (/mount proc/i.test(error))
    return `a container that masks parts of /proc cannot mount a new one; start it with ${DOCKER.proc}`;
  if (/ENOSPC|max_\w+_namespaces|nesting depth/.test(error))
    return "the limit on namespaces is reached; raise it: sudo sysctl user.max_user_namespaces=15000";
  if (/new namespace|pivot_root/.test(error) && hasSeccompFilter())
    return `a seccomp filter forbids it, as Docker's does; start the container with ${DOCKER.seccomp} ${DOCKER.proc}`;
  if (/make \/ slave/.test(error))
    return `a container's security profile forbids mounts; start it with ${DOCKER.apparmor} ${DOCKER.proc}`;
  if (textOf("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").trim() === "1")
    return "AppArmor forbids it user namespaces; allow them: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0";
  if (textOf("/proc/sys/kernel/unprivileged_userns_clone").trim() === "0")
    return "user namespaces are switched off; allow them: sudo sysctl kernel.unprivileged_userns_clone=1";
  return `it needs user namespaces; in Docker, start the container with ${Object.values(DOCKER).join(" ")}`;
}

const DOCKER = {
  seccomp: "--security-opt seccomp=unconfined",
  proc: "--security-opt systempaths=unconfined",
  apparmor: "--security-opt apparmor=unconfined",
};

const hasSeccompFilter = (): boolean => /^Seccomp:\s+2$/m.test(textOf("/proc/self/status"));

const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
