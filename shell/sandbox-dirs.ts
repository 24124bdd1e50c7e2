import { lstatSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "./checkout.js";
import { removeFolder, removeInBackground, restorePermissions, walk } from "./folder.js";
import type { KeptWorkspaces } from "./kept-workspaces.js";
import { CACHE, Mirror, type Uncopied } from "./mirror.js";
import type { Move } from "./relocate.js";
import { foldersOf, type Store } from "./tree.js";

/** A folder, such as node_modules, that appears in the workspace and cannot be changed through it. */
export interface Dependency {
  readonly source: string;
  /** Relative to the workspace. */
  readonly path: string;
}

interface WorkspaceMounts {
  /** Where the workspace appears inside a sandbox. */
  readonly mountPoint: string;
  readonly dependencies: readonly Dependency[];
  /** rustc's incremental caches that may be lent, by the path of their target folder. */
  readonly incrementalCaches?: ReadonlyMap<string, string> | undefined;
}

/**
 * The private workspace, home and temporary folder of one agent or one judge. They last from one command to the next.
 */
export class SandboxDirs implements WorkspaceMounts {
  readonly dir: string;
  readonly home: string;
  readonly tmp: string;
  readonly mountPoint: string;
  readonly dependencies: readonly Dependency[];
  readonly incrementalCaches: WorkspaceMounts["incrementalCaches"];
  /** A command exceeded a resource limit here, so the workspace is removed on release and not reused. */
  hasExceededLimit = false;
  readonly #placed: { mirror: Mirror; root: string; path: string }[] = [];

  constructor(
    scratch: string,
    { mountPoint, dependencies, incrementalCaches }: WorkspaceMounts,
    readonly checkout: Checkout,
    private readonly onRelease: () => void,
  ) {
    // disk.ts and the judge check recognise these folders by this prefix.
    this.dir = mkdtempSync(join(scratch, "room-"));
    this.home = join(this.dir, "home");
    this.tmp = join(this.dir, "tmp");
    this.mountPoint = mountPoint;
    this.dependencies = dependencies;
    this.incrementalCaches = incrementalCaches;
    for (const folder of [this.home, this.tmp]) mkdirSync(folder);
  }

  get workspace(): string {
    return this.checkout.dir;
  }

  /** Makes one of an overlay's two writable folders. For a dependency folder, `key` is its index. */
  layer(key: number | string, part: "upper" | "work"): string {
    const folder = join(this.dir, "layers", encodeURIComponent(key), part);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Puts a copy of a dependency folder at `path` under `root`, for a sandbox without overlays. */
  placeMirror(dependency: Dependency, root: string, path: string, move?: Move): Uncopied[] {
    const mirror = mirrorOf(this.checkout, dependency);
    this.#placed.push({ mirror, root, path });
    return mirror.placeAt(join(root, path), move);
  }

  /** The files that were written to inside dependency folders. Tools' own caches are left out. */
  editedDependencies(): string[] {
    const edited: string[] = [];
    for (const [index, { path }] of this.dependencies.entries()) {
      const upper = this.layer(index, "upper");
      const enter = (folder: string) => !CACHE.test(folder) && restorePermissions(join(upper, folder));
      if (restorePermissions(upper) && readdirSync(upper).length > 0)
        walk(upper, (file) => edited.push(`${path}/${file}`), enter);
    }
    return edited;
  }

  release(): void {
    for (const { mirror, root, path } of this.hasExceededLimit ? [] : this.#placed) {
      const isThere = [root, ...foldersOf(path).map((folder) => join(root, folder))].every(
        (folder) => lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && restorePermissions(folder),
      );
      if (isThere) mirror.takeBack(join(root, path));
    }
    // They may have filled the disk, and the next command needs the space.
    if (this.hasExceededLimit) for (const folder of [this.dir, this.workspace]) removeFolder(folder);
    else {
      removeInBackground(this.dir);
      this.onRelease();
    }
  }
}

/** Mirrors are reused together with their Checkout. So one that an agent wrote to never reaches a judge. */
const mirrors = new WeakMap<Checkout, Map<string, Mirror>>();

function mirrorOf(checkout: Checkout, { source, path }: Dependency): Mirror {
  const kept = mirrors.get(checkout) ?? new Map<string, Mirror>();
  mirrors.set(checkout, kept);
  const known = kept.get(path);
  if (known?.source === source) return known;
  if (known) removeFolder(known.idlePath);
  const mirror = new Mirror(source, path, known?.idlePath ?? `${checkout.dir}.lent-${kept.size}`);
  kept.set(path, mirror);
  return mirror;
}

/**
 * Hands out SandboxDirs. Writing a large tree takes far longer than checking it, so a released workspace is cleaned and
 * reused. Agents and judges must have separate pools.
 */
export class SandboxDirsPool {
  readonly #idle: Checkout[] = [];

  constructor(
    private readonly scratch: string,
    private readonly store: Store,
    private readonly kept?: KeptWorkspaces,
  ) {}

  /** The workspace may hold unchanged files of an earlier tree. Call `checkout.setTree` before using it. */
  acquire(mounts: WorkspaceMounts): SandboxDirs {
    const used = this.#idle.pop() ?? this.kept?.take(this.store);
    const checkout = used?.clean() ? used : new Checkout(mkdtempSync(join(this.scratch, "work-")), this.store);
    return new SandboxDirs(this.scratch, mounts, checkout, () => this.#idle.push(checkout));
  }

  /** Keeps the workspace that was used last, for the next experiment. */
  close(): void {
    const last = this.#idle.pop();
    if (last) this.kept?.keep(last);
  }
}
