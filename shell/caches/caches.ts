import { existsSync } from "node:fs";
import type { Room } from "../room.js";
import { realPaths } from "../toolchains.js";
import { cargoLoan } from "./cargo.js";
import { goLender } from "./go.js";
import type { Borrower, Loan } from "./loan.js";
import { mavenLoan } from "./maven.js";
import { nodeLoan } from "./node.js";
import { uvLoan } from "./uv.js";

export type Caches = Required<Loan>;

/**
 * Makes a function that shares the user's toolchain caches (downloaded packages and builds) with a sandbox. What the
 * sandbox adds to them stays in its own folders. Each SandboxDirs is prepared once, before any command could have left
 * a link in its home.
 */
export function cacheLender(): (borrower: Borrower) => Promise<Caches> {
  const lenders = [goLender(), cargoLoan, mavenLoan, nodeLoan, uvLoan];
  const prepared = new WeakMap<Room, Promise<Caches>>();
  const prepare = async (borrower: Borrower): Promise<Caches> => {
    const loans: Loan[] = await Promise.all(lenders.map((lend) => lend(borrower)));
    return {
      shown: loans.flatMap(({ shown = [] }) => shown).filter((folder) => existsSync(folder)),
      inHome: loans
        .flatMap(({ inHome = [] }) => inHome)
        .flatMap((lent) => realPaths([lent.source]).map((source) => ({ ...lent, source }))),
      variables: Object.fromEntries(loans.flatMap(({ variables = {} }) => Object.entries(variables))),
    };
  };
  return (borrower) => {
    const caches = prepared.get(borrower.room) ?? prepare(borrower);
    prepared.set(borrower.room, caches);
    return caches;
  };
}
