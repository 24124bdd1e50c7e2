import type { Dropped } from "../../shell/guard.js";
import { isToolCache } from "../../shell/ignored.js";
import type { Command, Exit, Sandbox } from "../../shell/sandbox.js";
import type { SandboxDirs } from "../../shell/sandbox-dirs.js";
import {
  type Changes,
  fileEntry,
  isExecutable,
  overlay,
  resolveIn,
  type Store,
  type Tree,
  textOf,
} from "../../shell/tree.js";

export interface WorkspaceOptions {
  readonly sandbox: Sandbox;
  readonly store: Store;
  readonly interrupt: AbortSignal;
  readonly mountPoint: string;
  /** Whether a new path stays out of the patch. */
  ignores(path: string): boolean;
  acquireDirs(): SandboxDirs;
}

/**
 * An agent's private copy of the workspace. It is a tree in memory, and is put on disk only when a command must run,
 * so that reading and editing can never follow a link out of it.
 */
export class Workspace {
  #tree: Tree;
  readonly #left = new Map<string, Dropped>();
  #dirs: SandboxDirs | undefined;

  constructor(
    tree: Tree,
    private readonly workspaceOptions: WorkspaceOptions,
  ) {
    this.#tree = tree;
  }

  get tree(): Tree {
    return this.#tree;
  }

  get mountPoint(): string {
    return this.workspaceOptions.mountPoint;
  }

  /** Files that the agent wrote and that are not in `tree`, such as ignored or very large ones. */
  get left(): Dropped[] {
    return [...this.#left.values()];
  }

  read(path: string): string | undefined {
    return textOf(this.#tree.get(resolveIn(this.#tree, path) ?? ""), this.workspaceOptions.store);
  }

  write(path: string, text: string): void {
    this.apply(new Map([[path, fileEntry(this.workspaceOptions.store.put(text), isExecutable(this.#tree.get(path)))]]));
  }

  apply(changes: Changes, left: readonly Dropped[] = []): void {
    this.#tree = overlay(this.#tree, changes);
    for (const each of left) if (this.#left.size < MAX_LEFT) this.#left.set(each.path, each);
  }

  async run(command: Command): Promise<Exit> {
    const { sandbox, interrupt, ignores, acquireDirs } = this.workspaceOptions;
    this.#dirs ??= acquireDirs();
    const dirs = this.#dirs;
    const { checkout } = dirs;
    checkout.setTree(this.#tree);
    const exit = await sandbox.run(dirs, { ...command, signal: AbortSignal.any([command.signal, interrupt]) });
    interrupt.throwIfAborted();

    const mounted = new Set(dirs.dependencies.flatMap(({ path }) => [path, `${path}/`]));
    const { tree, left } = checkout.scan((path) => mounted.has(path) || ignores(path));
    this.#tree = tree;
    this.apply(new Map(), [
      ...left.filter(({ path }) => !mounted.has(path) && !isToolCache(path)),
      ...dirs.editedDependencies().map((path) => ({ path, reason: "protected" as const })),
    ]);
    // Discard the folders, which may be full, so that the next command has space.
    if (exit.exceeded) this.close();
    return { ...exit, output: exit.output.replaceAll(`${dirs.workspace}/`, "") };
  }

  /** An independent copy. */
  fork(): Workspace {
    return new Workspace(this.#tree, this.workspaceOptions);
  }

  /** Removes the workspace from disk. The next command writes it again, without the ignored files. */
  close(): void {
    this.#dirs?.release();
    this.#dirs = undefined;
  }
}

const MAX_LEFT = 100;
