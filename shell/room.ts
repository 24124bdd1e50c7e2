import { lstatSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "./checkout.js";
import { reclaim, removeFolder, walk } from "./folder.js";
import { CACHE, type Lent, Mirror } from "./mirror.js";
import type { Move } from "./relocate.js";
import { foldersOf, type Store } from "./tree.js";

/** A folder, such as node_modules, that appears in the workspace and cannot be changed through it. */
export interface Dependency {
  readonly source: string;
  /** Relative to the workspace. */
  readonly path: string;
}

interface Fittings {
  /** Where the workspace appears inside a sandbox. */
  readonly mountPoint: string;
  readonly dependencies: readonly Dependency[];
}

/** The private folders of one agent or one judge, which last from one command to the next. */
export class Room implements Fittings {
  readonly dir: string;
  readonly home: string;
  readonly tmp: string;
  readonly mountPoint: string;
  readonly dependencies: readonly Dependency[];
  /** A command passed a limit in it, so its workspace is not kept for another. */
  isSpoilt = false;
  readonly #placed: { mirror: Mirror; root: string; path: string }[] = [];

  constructor(
    scratch: string,
    { mountPoint, dependencies }: Fittings,
    readonly checkout: Checkout,
    private readonly onLeave: () => void,
  ) {
    this.dir = mkdtempSync(join(scratch, "room-"));
    this.home = join(this.dir, "home");
    this.tmp = join(this.dir, "tmp");
    this.mountPoint = mountPoint;
    this.dependencies = dependencies;
    for (const folder of [this.home, this.tmp]) mkdirSync(folder);
  }

  get workspace(): string {
    return this.checkout.dir;
  }

  /** A folder that takes the writes to a lent one. A dependency's `key` is its index. */
  layer(key: number | string, part: "upper" | "work"): string {
    const folder = join(this.dir, "layers", encodeURIComponent(key), part);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Puts a copy of a dependency folder at `path` in one of the room's folders, where the sandbox has no overlays. */
  placeMirror(dependency: Dependency, root: string, path: string, move?: Move): Lent[] {
    const mirror = mirrorOf(this.checkout, dependency);
    this.#placed.push({ mirror, root, path });
    return mirror.placeAt(join(root, path), move);
  }

  /** The files that were written to inside dependency folders. Tools' own caches are left out. */
  editedDependencies(): string[] {
    const edited: string[] = [];
    for (const [index, { path }] of this.dependencies.entries()) {
      const upper = this.layer(index, "upper");
      const enter = (folder: string) => !CACHE.test(folder) && reclaim(join(upper, folder));
      if (reclaim(upper) && readdirSync(upper).length > 0) walk(upper, (file) => edited.push(`${path}/${file}`), enter);
    }
    return edited;
  }

  leave(): void {
    for (const { mirror, root, path } of this.isSpoilt ? [] : this.#placed) {
      const isThere = [root, ...foldersOf(path).map((folder) => join(root, folder))].every(
        (folder) => lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && reclaim(folder),
      );
      if (isThere) mirror.takeBack(join(root, path));
    }
    removeFolder(this.dir);
    if (this.isSpoilt) removeFolder(this.workspace);
    else this.onLeave();
  }
}

/** Each workspace keeps its own copies, for the next room that uses it. So an agent's never go to a judge. */
const mirrors = new WeakMap<Checkout, Map<string, Mirror>>();

function mirrorOf(checkout: Checkout, { source, path }: Dependency): Mirror {
  const kept = mirrors.get(checkout) ?? new Map<string, Mirror>();
  mirrors.set(checkout, kept);
  const known = kept.get(path);
  if (known?.source === source) return known;
  if (known) removeFolder(known.shelf);
  const mirror = new Mirror(source, path, known?.shelf ?? `${checkout.dir}.lent-${kept.size}`);
  kept.set(path, mirror);
  return mirror;
}

/**
 * Hands out rooms. Writing a large tree takes far longer than checking it, so a workspace is used again, once all
 * that its last user left in it is gone. Agents and judges must each have their own Rooms.
 */
export class Rooms {
  readonly #idle: Checkout[] = [];

  constructor(
    private readonly scratch: string,
    private readonly store: Store,
  ) {}

  /** Its workspace holds only files that we wrote, and `checkout.lay` makes it any tree. */
  enter(fittings: Fittings): Room {
    const used = this.#idle.pop();
    const checkout = used?.clean() ? used : new Checkout(mkdtempSync(join(this.scratch, "work-")), this.store);
    return new Room(this.scratch, fittings, checkout, () => this.#idle.push(checkout));
  }
}
