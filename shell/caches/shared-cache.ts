import type { SandboxDirs } from "../sandbox-dirs.js";
import { isWithin, realPaths } from "../toolchains.js";

/** Describes a sandbox that needs its caches, just before its first command. */
export interface CacheRequest {
  readonly dirs: SandboxDirs;
  /** The path of the home folder inside the sandbox. */
  readonly home: string;
  /** How the sandbox can keep writes out of a shared folder. */
  readonly protection: "overlay" | "read-only" | "none";
  readonly hasNetwork: boolean;
  /** The task has its own root file system, in which this machine's paths and programs do not exist. */
  readonly hasOwnSystem: boolean;
}

/** The parts of the user's home that one toolchain needs in the sandbox. None of them may hold credentials. */
export interface SharedCache {
  /** Folders to show read-only at their own paths. */
  readonly shown?: readonly string[];
  /** Folders to show under the sandbox's home. One that `takesWrites` gets an overlay, if overlays are available. */
  readonly inHome?: readonly { readonly source: string; readonly path: string; readonly takesWrites?: boolean }[];
  readonly variables?: Readonly<Record<string, string>>;
}

/**
 * Whether a folder can be shown at its usual path. A sandbox without mounts hides symbolic links, so there the path
 * must contain none.
 */
export function canBeShown(folder: string, { dirs, home, hasOwnSystem }: CacheRequest): boolean {
  const [real] = realPaths([folder]);
  return (
    real !== undefined && !hasOwnSystem && !isWithin(dirs.mountPoint, real) && (home !== dirs.home || real === folder)
  );
}
