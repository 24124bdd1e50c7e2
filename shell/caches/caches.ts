import { existsSync } from "node:fs";
import type { SandboxDirs } from "../sandbox-dirs.js";
import { realPaths } from "../toolchains.js";
import { cargoCache } from "./cargo.js";
import { goCachePreparer } from "./go.js";
import { mavenCache } from "./maven.js";
import { nodeCache } from "./node.js";
import type { CacheRequest, SharedCache } from "./shared-cache.js";
import { uvCache } from "./uv.js";

export type Caches = Required<SharedCache>;

/**
 * Makes a function that shares the user's toolchain caches (downloaded packages and builds) with a sandbox. What the
 * sandbox adds to them stays in its own folders. Each SandboxDirs is prepared once, before any command could have left
 * a link in its home.
 */
export function cachePreparer(): (request: CacheRequest) => Promise<Caches> {
  const toolchains = [goCachePreparer(), cargoCache, mavenCache, nodeCache, uvCache];
  const prepared = new WeakMap<SandboxDirs, Promise<Caches>>();
  const prepare = async (request: CacheRequest): Promise<Caches> => {
    const shared: SharedCache[] = await Promise.all(toolchains.map((cacheOf) => cacheOf(request)));
    return {
      shown: shared.flatMap(({ shown = [] }) => shown).filter((folder) => existsSync(folder)),
      inHome: shared
        .flatMap(({ inHome = [] }) => inHome)
        .flatMap((folder) => realPaths([folder.source]).map((source) => ({ ...folder, source }))),
      variables: Object.fromEntries(shared.flatMap(({ variables = {} }) => Object.entries(variables))),
    };
  };
  return (request) => {
    const caches = prepared.get(request.dirs) ?? prepare(request);
    prepared.set(request.dirs, caches);
    return caches;
  };
}
