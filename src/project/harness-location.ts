import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isWithin } from "../../shell/toolchains.js";
import { memoryStore, textOf } from "../../shell/tree.js";
import { cliNamed } from "../agents/clis/clis.js";
import { isRepository } from "../experiment/harness-source.js";
import { cliFilesChanged, readerOf } from "../harness/cli-files.js";
import { type Texts, textsOf, textsWithRules } from "../harness/edits.js";
import { nameOfSingle, readHarness } from "../harness/folder.js";
import { type Harness, NO_HARNESS } from "../harness/harness.js";
import { plainText } from "../harness/instructions.js";
import { ownFilesIn } from "../harness/own-files.js";
import { InputError } from "../input/error.js";
import { findIn, isFolder } from "../input/files.js";
import type { Contract } from "../record/contract.js";
import type { Origin } from "../record/design.js";
import { repositoryRoot } from "../tasks/git.js";
import { instructionTree } from "../tasks/own-instructions.js";

/** The current state of the user's files that the starting harness came from. */
export interface HarnessLocation {
  readonly root: string;
  readonly texts: Texts;
  /** Its files that are not among the texts, and that differ from the starting harness's. */
  readonly drifted: readonly string[];
  /** Whether its instruction files may import each other. */
  readonly hasImports: boolean;
  /**
   * The paths on disk that hold a harness's file, or the path where a new one belongs. Empty if the file cannot be
   * stored here.
   */
  filesOf(name: string): string[];
  /** The name of the instruction file that the experiment's agent reads. */
  readonly main: string;
}

export async function locateHarness(
  dir: string,
  origin: Origin,
  { agent }: Contract,
  initial: Harness,
): Promise<HarnessLocation> {
  if (origin.path === undefined)
    return ofRepository(await repositoryRoot(".").catch(() => undefined), agent?.name, initial);
  const path = resolve(dir, origin.path);
  if (!existsSync(path))
    throw new InputError(
      `${path}: the seed came from there, and it is gone or the experiment has been moved. Name a new folder with --to.`,
    );
  if (isRepository(path)) return ofRepository(path, agent?.name, initial);

  const store = memoryStore();
  const harness = readHarness(path, store);
  const common = {
    texts: textsWithRules(harness, store),
    drifted: cliFilesChanged(initial.files, harness.files),
    hasImports: false,
    main: "AGENTS.md",
  };
  if (isFolder(path)) return { ...common, root: realpathSync(path), filesOf: (name) => [inFolder(path, name)] };
  const own = nameOfSingle(path);
  return {
    ...common,
    root: dirname(realpathSync(path)),
    filesOf: (name) => (name === own ? [realpathSync(path)] : []),
  };
}

/** The location of a repository's instructions. Outside a repository, it is the working folder, treated as empty. */
async function ofRepository(
  repository: string | undefined,
  agent: string | undefined,
  initial: Harness,
): Promise<HarnessLocation> {
  const root = realpathSync(repository ?? ".");
  const store = memoryStore();
  const reader = readerOf(initial.files);
  const tree = repository ? await instructionTree(root, store, reader) : NO_HARNESS.files;
  const { files, sources, places } = ownFilesIn(tree, store, reader);
  const isClaudes = agent === "claude" || (!cliNamed(agent) && tree.has("CLAUDE.md") && !tree.has("AGENTS.md"));
  const main = places.get("AGENTS.md") ?? (isClaudes ? "CLAUDE.md" : "AGENTS.md");
  const skills = [isClaudes ? ".claude" : ".agents", ".claude", ".agents", ".codex", ".opencode", ".pi"].map((owner) =>
    join(root, owner, "skills"),
  );
  const placeOf = (name: string) => {
    if (name === "AGENTS.md") return [join(root, main)];
    return name.startsWith("skills/")
      ? [inFolder(root, join(skills.find(isFolder) ?? skills[0] ?? "", "..", name).slice(root.length + 1))]
      : [];
  };
  return {
    root,
    texts: textsOf({ ...NO_HARNESS, files }, store),
    drifted: cliFilesChanged(initial.files, files),
    hasImports: true,
    main,
    filesOf(name) {
      const paths = [...new Set(sources.get(name))];
      if (paths.length === 0) return placeOf(name).filter((file) => isWithin(root, file));
      // If several agents' folders have a skill of this name, the harness took the last. Only identical copies of that
      // one are updated.
      const said = (path = "") => plainText(textOf(tree.get(path), store) ?? "");
      return paths
        .filter((path) => !name.startsWith("skills/") || said(path) === said(paths.at(-1)))
        .map((path) => join(root, path));
    },
  };
}

/** A path under a folder, in whatever letter case it has there, and with its links followed. */
function inFolder(folder: string, name: string): string {
  return name.split("/").reduce((path, part) => {
    if (!isFolder(path)) return join(path, part);
    const found = readdirSync(path).includes(part)
      ? join(path, part)
      : (findIn(path, part) ?? (name === "AGENTS.md" ? findIn(path, "CLAUDE.md") : undefined));
    return found && existsSync(found) ? realpathSync(found) : join(path, basename(part));
  }, realpathSync(folder));
}
