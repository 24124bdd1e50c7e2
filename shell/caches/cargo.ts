import { existsSync } from "node:fs";
import { cp, readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, posix } from "node:path";
import { EXACT_COPY, nonFolderIn } from "../folder.js";
import { lendIncremental } from "./incremental.js";
import { type CacheRequest, canBeShown, type SharedCache } from "./shared-cache.js";

export const cargoHome = (): string => process.env.CARGO_HOME ?? join(homedir(), ".cargo");

/**
 * Shares Cargo's downloaded crates, and copies their compiled output from the user's own target folder. The project's own
 * crates are always compiled again.
 */
export async function cargoCache(request: CacheRequest): Promise<SharedCache> {
  const { dirs } = request;
  const home = cargoHome();
  const inHome = ["registry", "git"].map((name) => ({ source: join(home, name), path: `.cargo/${name}` }));
  const locks = canBeShown(home, request) ? dirs.checkout.named("Cargo.lock") : [];
  let isWarm = false;
  for (const lock of locks) {
    const target = posix.join(posix.dirname(lock), "target");
    const source = join(process.env.CARGO_TARGET_DIR ?? join(dirs.mountPoint, target), "debug");
    if (!existsSync(source) || !dirs.checkout.ignores(`${target}/`)) continue;
    if (nonFolderIn(dirs.workspace, target) || existsSync(join(dirs.workspace, target))) continue;
    const crates = downloadedCrates(dirs.checkout.text(lock) ?? "");
    if (await copyCrates(crates, source, join(dirs.workspace, target, "debug"))) isWarm = true;
  }
  // Cargo compiles a crate again if its source has moved.
  const atUsualPath = isWarm && { shown: inHome.map(({ source }) => source), variables: { CARGO_HOME: home } };
  return { inHome: [...inHome, ...lendIncremental(request)], ...atUsualPath };
}

/**
 * The crates of a Cargo.lock that come from a registry or from git. The project's own are left out: Cargo tells by file
 * times whether they are up to date, and could mistake a build of the user's tree for one of the tree that is being
 * judged.
 */
function downloadedCrates(lock: string): Set<string> {
  const downloaded = new Set<string>();
  const own = new Set<string>();
  for (const entry of lock.split("[[package]]")) {
    const name = /^name = "(.+)"/m.exec(entry)?.[1];
    if (name) (/^source = /m.test(entry) ? downloaded : own).add(name);
  }
  return new Set([...downloaded].filter((name) => !own.has(name)));
}

/** Each unit of a build has a folder CRATE-HASH in .fingerprint, and its outputs carry the same hash. */
async function copyCrates(crates: ReadonlySet<string>, source: string, target: string): Promise<boolean> {
  const list = (folder: string) => readdir(join(source, folder)).catch(() => []);
  const hashOf = (name: string) => /-([0-9a-f]{16})(\.\w+)?$/.exec(name)?.[1];
  const units = (await list(".fingerprint")).filter((name) => crates.has(name.replace(/-[0-9a-f]{16}$/, "")));
  const hashes = new Set(units.map(hashOf));
  // Fingerprints are copied first: if the user builds meanwhile, an outdated fingerprint only causes a rebuild.
  for (const folder of [".fingerprint", "build", "deps"]) {
    const names = (await list(folder)).filter((name) => hashOf(name) && hashes.has(hashOf(name)));
    await Promise.allSettled(
      names.map((name) => cp(join(source, folder, name), join(target, folder, name), EXACT_COPY)),
    );
  }
  return units.length > 0;
}
