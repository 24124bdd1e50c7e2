import { posix } from "node:path";
import { type Entry, foldersOf, resolveIn, type Store, type Tree } from "../../shell/tree.js";
import { cliFile, keptEntry, placeOf, placesEntry, placesFile } from "./cli-files.js";
import { fallbacksInSettings, keysKeptIn } from "./cli-settings.js";
import { importedBy, isPrompt, listedBy, textAt } from "./imports.js";
import { harnessNameOf, instructionsIn, isInstructionFile, skillNameOf, sourcesIn } from "./instructions.js";
import { type CliLayout, usualPlaceOf } from "./layouts.js";

/** A repository's instructions as a harness. */
interface OwnFiles {
  readonly files: Tree;
  /** For each of those, the repository's files that it is made from. */
  readonly sources: ReadonlyMap<string, readonly string[]>;
  /** Where the CLI has those of them that are not in its usual place. */
  readonly places: ReadonlyMap<string, string>;
}

/**
 * Turns a repository's instructions into a harness. Files written for `cli` are kept as they are, and those written for
 * other agents are merged.
 */
export function ownFilesIn(tree: Tree, store: Store, cli: CliLayout | undefined): OwnFiles {
  const sources = sourcesIn(tree);
  if (!cli) return { files: instructionsIn(tree, store, sources), sources, places: new Map() };
  const view = viewOf(tree, store, cli);
  const places = new Map([...placeInstructions(view, sources), ...placeSkills(view, sources)]);
  addFallback(view, sources, places);
  const apart = filesApart(view, sources, places);
  for (const path of apart) leaveUnmerged(path, view, sources, places);

  const files = new Map<string, Entry>(instructionsIn(tree, store, sources));
  for (const path of apart) {
    const real = view.fileAt(path) ?? "";
    const entry = keptEntry(path, tree.get(real), store, cli);
    if (!entry) continue;
    files.set(cliFile(cli, path), entry);
    sources.set(cliFile(cli, path), [real]);
  }
  if (places.size > 0) files.set(placesFile(cli), placesEntry(Object.fromEntries(places), store));
  return { files, sources, places };
}

/**
 * Makes a test of whether `ownFilesIn` needs a path, judging by the part of the repository that has been read into
 * `tree`.
 */
export function neededBeside(tree: Tree, store: Store, cli: CliLayout | undefined): (path: string) => boolean {
  if (!cli) return isInstructionFile;
  const { imported, fallbacks, isListed } = viewOf(tree, store, cli);
  // A folder on the way may be a link.
  const named = new Set([...imported, ...fallbacks].flatMap((path) => [...foldersOf(path), path]));
  return (path) => isInstructionFile(path) || named.has(path) || isListed(path);
}

type Sources = Map<string, string[]>;
type Places = ReadonlyMap<string, string>;
type View = ReturnType<typeof viewOf>;

/** A repository as one CLI finds it, with links followed. */
function viewOf(tree: Tree, store: Store, cli: CliLayout) {
  const fileAt = (path: string) => [resolveIn(tree, path) ?? ""].find((real) => "file" in (tree.get(real) ?? {}));
  const all = [...tree.keys()];
  const beneath = (path: string, depth: number): string[] => {
    if (fileAt(path)) return [path];
    const real = resolveIn(tree, path);
    if (!real || depth >= MAX_LINK_DEPTH) return [];
    return all
      .filter((each) => each.startsWith(`${real}/`))
      .flatMap((each) => beneath(path + each.slice(real.length), depth + 1));
  };
  const paths = all
    .filter(isInstructionFile)
    .flatMap((path) => beneath(path, 0))
    .sort();
  const importing = cli.hasImports
    ? paths.filter((path) => harnessNameOf(path) || /CLAUDE\.local\.md$/.test(path))
    : [];
  const imported = importedBy(importing, tree, store);
  const settings = paths.filter((path) => keysKeptIn(path, cli));
  const fallbacks = settings.flatMap((path) => fallbacksInSettings(path, textAt(tree, path, store))).filter(isPrompt);
  const isListed = listedBy(settings, tree, store, cli);
  return { tree, store, cli, fileAt, paths, importing, imported, fallbacks, isListed };
}

const MAX_LINK_DEPTH = 3;

/**
 * Where the CLI must get each folder's AGENTS.md: at the override file if it reads one there, or under its own name if
 * CLAUDE.md imports it.
 */
function placeInstructions({ tree, store, cli, fileAt, paths, importing }: View, sources: Sources): Places {
  const places = new Map<string, string>();
  for (const path of paths) {
    const name = harnessNameOf(posix.join(posix.dirname(path), "AGENTS.md"));
    if (!name || !textAt(tree, path, store).trim()) continue;
    if (posix.basename(path) === cli.override) {
      places.set(name, path);
      sources.set(name, [...new Set([fileAt(path) ?? path, ...(sources.get(name) ?? [])])]);
    } else if (posix.basename(path) === "AGENTS.md") {
      const loadedBefore = importing.filter(
        (each) => !each.endsWith("AGENTS.md") && [name, "AGENTS.md"].includes(harnessNameOf(each) ?? ""),
      );
      if (importedBy(loadedBefore, tree, store).has(path)) places.set(name, path);
    }
  }
  return places;
}

/**
 * The CLI reads its fallback file only if there is no AGENTS.md. A merged or evolved AGENTS.md would hide it, so it is
 * merged in too.
 */
function addFallback({ fileAt, fallbacks }: View, sources: Sources, places: Places): void {
  const [fallback] = fallbacks.flatMap((path) => fileAt(path) ?? []);
  if (fallback && !fileAt("AGENTS.md") && !places.has("AGENTS.md"))
    sources.set("AGENTS.md", [...new Set([...(sources.get("AGENTS.md") ?? []), fallback])]);
}

/** A skill that the CLI finds by itself stays where it is, and comes before another agent's of the same name. */
function placeSkills({ cli, fileAt, paths, isListed }: View, sources: Sources): Places {
  const isIn = (folders: readonly string[]) => (path: string) => folders.some((each) => path.startsWith(`${each}/`));
  const found = [isIn([cli.skills]), isIn(cli.otherSkills), isListed].flatMap((isFound) =>
    paths.filter((path) => path.endsWith("/SKILL.md") && isFound(path)).map((path) => posix.dirname(path)),
  );
  const places = new Map<string, string>();
  const seen = new Set<string>();
  for (const folder of found) {
    const skill = skillNameOf(folder);
    if (!skill || seen.has(skill)) continue;
    seen.add(skill);
    if (!isIn([cli.skills])(folder)) places.set(skill, folder);
    for (const [name, all] of sources) {
      const own = name.startsWith(`${skill}/`) && fileAt(folder + name.slice(skill.length));
      if (!own || all.at(-1) === own) continue;
      sources.set(name, [...all.filter((path) => path !== own), own]);
      places.set(skill, folder);
    }
  }
  return places;
}

/** The other files that the CLI reads, which the harness keeps unmerged under cli/. */
function filesApart(
  { tree, cli, fileAt, paths, imported, isListed }: View,
  sources: Sources,
  places: Places,
): string[] {
  const taken = new Set([...sources.keys()].map((name) => placeOf(name, places, cli)));
  const isDisplaced = (path: string) => path === usualPlaceOf(harnessNameOf(path) ?? "", cli);
  // Hidden files in these folders, such as .env, are never instructions.
  const isOwn = (path: string) =>
    keysKeptIn(path, cli) || (cli.files.test(path) && !/(^|\/)(\.[^/]*$|node_modules\/)/.test(path));
  const own = paths.filter((path) => !sources.has(skillNameOf(path) ?? "") && (isOwn(path) || isDisplaced(path)));
  const named = [...imported, ...[...tree.keys()].filter(isListed)];
  return [...new Set([...own, ...named])].filter((path) => !taken.has(path) && fileAt(path));
}

/** Takes a file that the CLI gets as it is, and any copy of it, out of the merged instructions. */
function leaveUnmerged(path: string, { tree, store, cli, fileAt }: View, sources: Sources, places: Places): void {
  const name = harnessNameOf(path);
  // An AGENTS.md that only a subfolder imports stays merged, or the agent would not have it at the start.
  if (!name || (path.endsWith("AGENTS.md") && !places.has(name))) return;
  const main = fileAt(placeOf(name, places, cli) ?? "");
  const text = textAt(tree, path, store);
  const rest = sources.get(name)?.filter((source) => source === main || textAt(tree, source, store) !== text);
  if (rest) sources.set(name, rest);
}
