import type { Room } from "../room.js";
import { isWithin, realPaths } from "../toolchains.js";

/** One room that is about to run its first command. */
export interface Borrower {
  readonly room: Room;
  /** The room's home, as its commands see it. */
  readonly home: string;
  /** What its sandbox can do to keep writes out of a folder that is lent. */
  readonly protection: "overlay" | "read-only" | "none";
  readonly hasNetwork: boolean;
  /** Its task brings a system of its own, in which this machine's paths and programs have no place. */
  readonly hasOwnSystem: boolean;
}

/** What one toolchain needs of the user's home. None of it may hold credentials. */
export interface Loan {
  /** Folders to show read-only at their own paths. */
  readonly shown?: readonly string[];
  /** Folders to show in the room's home. One that `takesWrites` gets an overlay, where there are any. */
  readonly inHome?: readonly { readonly source: string; readonly path: string; readonly takesWrites?: boolean }[];
  readonly variables?: Readonly<Record<string, string>>;
}

/** Whether a folder can be shown at its own path. A sandbox that cannot mount hides the links on the way to it. */
export function canBeShown(folder: string, { room, home, hasOwnSystem }: Borrower): boolean {
  const [real] = realPaths([folder]);
  return (
    real !== undefined && !hasOwnSystem && !isWithin(room.mountPoint, real) && (home !== room.home || real === folder)
  );
}
