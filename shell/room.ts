import { mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Checkout } from "./checkout.js";
import { reclaim, removeFolder, walk } from "./folder.js";
import type { Store } from "./tree.js";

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

  /** The folder that takes the writes to one dependency folder, where the sandbox has overlays. */
  layer(index: number, part: "upper" | "work"): string {
    const folder = join(this.dir, "layers", String(index), part);
    mkdirSync(folder, { recursive: true });
    return folder;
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
    removeFolder(this.dir);
    if (this.isSpoilt) removeFolder(this.workspace);
    else this.onLeave();
  }
}

const CACHE = /(^|\/)(\.cache|\.vite(st|-temp)?|\.tmp|__pycache__)$/;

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
