import { cpSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "./toolchains.js";

/** Where the copy of /etc is mounted. */
export const ETC_COPY = "/run/etc";

/** The first two hold hundreds of files. If the last is a link, programs take the time zone's name from where it leads. */
const NOT_COPIED = ["/etc/alternatives", "/etc/ssl/certs", "/etc/localtime"];

/**
 * Bubblewrap reads the whole mount table for each mount, so a system of thirty small mounts doubles its start. This
 * gives the links that can stand in for mounts of these system paths: /bin and the like where they are links into /usr
 * already, and the small parts of /etc, which it copies into the folder `copy`.
 */
export function systemLinks(paths: readonly string[], copy: string): Map<string, string> {
  const links = new Map<string, string>();
  for (const path of paths) {
    if (dirname(path) === "/" && lstatSync(path).isSymbolicLink() && /^\/?usr\//.test(readlinkSync(path)))
      links.set(path, relative("/", join("/", readlinkSync(path))));
    else if (isWithin("/etc", path) && !NOT_COPIED.includes(path) && isCopied(path, join(copy, relative("/etc", path))))
      links.set(path, linkToCopy(path));
  }
  return links;
}

/** It is relative, as bubblewrap follows links before it has changed its root. */
export const linkToCopy = (path: string): string => relative(dirname(path), join(ETC_COPY, relative("/etc", path)));

function isCopied(from: string, to: string): boolean {
  try {
    mkdirSync(dirname(to), { recursive: true });
    cpSync(realpathSync(from), to, { recursive: true });
    return true;
  } catch {
    return false; // A part of it is unreadable, so it is mounted as it is.
  }
}
