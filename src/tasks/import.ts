import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { MAX_FILE_BYTES } from "../../shell/checkout.js";
import { removeEmptyFolders, removeFolder } from "../../shell/folder.js";
import { runTrusted } from "../../shell/process.js";
import { EMPTY, type Entry, memoryStore, type Store, textOf } from "../../shell/tree.js";
import { Blobs } from "../../spine/blobs.js";
import { didYouMean, InputError } from "../input/error.js";
import { isFolder, isNewFolder, listFolder } from "../input/files.js";
import { check } from "../input/json.js";
import { MAX_RECORDS } from "../input/stream.js";
import { MAX_TEXT_BYTES } from "../input/text.js";
import type { Split } from "../record/design.js";
import {
  type Candidate,
  type Draft,
  type Format,
  type FormatFlags,
  type ImportContext,
  maybeJson,
} from "./formats/format.js";
import { FORMATS } from "./formats/formats.js";
import { GOLD_FILE, RULES } from "./rules/rules.js";
import type { Slice } from "./slice.js";
import { STORE_FOLDER, SuiteStore } from "./store.js";
import { TaskFile, type TaskSettings } from "./task.js";
import { writeTaskFolder } from "./write.js";

/** In an imported suite. Only `--answers` reads it, to know the owner's form of predictions. */
export const MANIFEST_FILE = ".import.json";
const Counts = z.record(z.string(), z.number());
export const Manifest = z.object({
  format: z.string(),
  records: z.number(),
  imported: z.number(),
  skipped: Counts,
  notes: Counts,
  splits: Counts,
});
export type Manifest = z.infer<typeof Manifest>;

export interface Importing {
  readonly format: string;
  /** A generator, in place of the format of that name. */
  readonly own?: Format;
  readonly source: string;
  readonly to: string;
  readonly flags: FormatFlags;
  readonly slice: Slice;
  readonly interrupt: AbortSignal;
}

/** Turns a benchmark's files into a suite, record by record. The suite appears whole, or not at all. */
export async function importSuite(importing: Importing): Promise<Manifest> {
  const { format: name, source, to, flags } = importing;
  const format = importing.own ?? FORMATS.get(name.toLowerCase());
  const names = [...FORMATS.keys()];
  if (!format)
    throw new InputError(
      `There is no format "${name}".${didYouMean(name, names)} The formats are: ${names.join(", ")}.`,
    );
  const stray = Object.keys(flags).find((flag) => !format.flags.some((own) => own === flag));
  if (stray) throw new InputError(`--${stray} means nothing to the format ${name}.`);
  if (!isNewFolder(to))
    throw new InputError(`${to}: it is there already, and is not an empty folder. Name a new one with --to.`);
  const sources = sourcesOf(format, source);
  const python = flags.python && (flags.root ? flags.python : await pythonNamed(flags.python));

  const made = mkdirSync(dirname(resolve(to)), { recursive: true });
  const scratch = mkdtempSync(join(dirname(resolve(to)), ".incoming-"));
  const dir = join(scratch, "suite");
  try {
    mkdirSync(dir);
    const manifest = await writeSuite(format, sources, dir, {
      ...importing,
      format: name.toLowerCase(),
      flags: { ...flags, python },
    });
    writeFileSync(join(dir, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`);
    renameSync(dir, to);
    return manifest;
  } finally {
    removeFolder(scratch);
    if (made) removeEmptyFolders(dirname(made), relative(dirname(made), resolve(to)));
  }
}

async function writeSuite(
  format: Format,
  sources: readonly Source[],
  dir: string,
  importing: Importing,
): Promise<Manifest> {
  const { source, flags, slice, interrupt } = importing;
  const manifest: Manifest = { format: importing.format, records: 0, imported: 0, skipped: {}, notes: {}, splits: {} };
  const context = importContextAt(dir, flags, interrupt, (text) => tally(manifest.notes, text));
  const stored = new SuiteStore(dir, context.shared);
  const names = new Set<string>();
  for (const { path, split: named } of sources) {
    for await (const candidate of format.read(path, context)) {
      // Let Ctrl-C be handled: a format that reads no file never yields to the event loop.
      await setImmediate();
      interrupt.throwIfAborted();
      const position = manifest.records++;
      const { where, id = String(position), split: owners = named } = candidate;
      const name = nameOf({ ...candidate, id: candidate.name ?? candidate.id }, position);
      if (position >= MAX_RECORDS)
        throw new InputError(`${where}: there are more than ${MAX_RECORDS} records, which is the limit.`);
      if (names.has(name.toLowerCase()))
        throw new InputError(
          `${where}: the id "${id}" makes the task ${name}, as an earlier record's does. Ids must differ.`,
        );
      names.add(name.toLowerCase());
      const tags = [...(candidate.tags ?? []), ...(owners ? [owners.toLowerCase()] : [])];
      const split = owners ? splitNamed(owners, where) : undefined;
      if (!slice.holds([id, name], tags)) continue;

      const store = memoryStore();
      const made = await candidate.make(store);
      // What Ctrl-C cut short may look like a task to skip, or one with no reference.
      interrupt.throwIfAborted();
      if ("skipped" in made) {
        tally(manifest.skipped, made.skipped);
        continue;
      }
      const base = made.base && (await stored.write(made.base));
      const python = flags.python ?? made.settings.python;
      const settings = {
        ...made.settings,
        python,
        base,
        split,
        tags: tags.length > 0 ? tags : undefined,
        source: { id, position },
      };
      requireReadable(made, settings, store, where);
      writeTaskFolder(join(dir, name), { workspace: EMPTY, solution: EMPTY, ...made, settings }, store);
      manifest.imported += 1;
      if (split) tally(manifest.splits, split);
    }
  }
  slice.requireAllSeen(source);
  if (manifest.imported > 0) return manifest;
  const reasons = Object.entries(manifest.skipped).map(([reason, times]) => ` ${times} skipped, as ${reason}.`);
  throw new InputError(`${source}: it gives no task in the format ${manifest.format}.${reasons.slice(0, 5).join("")}`);
}

function importContextAt(
  dir: string,
  flags: FormatFlags,
  interrupt: AbortSignal,
  note: ImportContext["note"],
): ImportContext {
  const made = new Map<string, Promise<unknown>>();
  let blobs: Blobs | undefined;
  const shared = () => (blobs ??= new Blobs(join(dir, STORE_FOLDER), "write-files"));
  return {
    dir,
    flags,
    interrupt,
    note,
    shared: { put: (content) => shared().put(content), get: (ref) => shared().get(ref) },
    once<T>(name: string, make: () => Promise<T>) {
      if (!made.has(name)) made.set(name, make());
      return made.get(name) as Promise<T>;
    },
  };
}

function tally(counts: Record<string, number>, key: string): void {
  counts[key] = (counts[key] ?? 0) + 1;
}

/** Benchmarks' names for splits. Their test split becomes our scorecard, which must stay unseen. */
const SPLIT_WORDS = new Map<string, Split>([
  ["train", "train"],
  ["prompt", "train"],
  ["validation", "validation"],
  ["dev", "validation"],
  ["test", "scorecard"],
  ["scorecard", "scorecard"],
]);

function splitNamed(word: string, where: string): Split {
  const split = SPLIT_WORDS.get(word.toLowerCase());
  if (split) return split;
  throw new InputError(`${where}: expected the split ${[...SPLIT_WORDS.keys()].join(", ")}, but got "${word}".`);
}

interface Source {
  readonly path: string;
  readonly split?: string | undefined;
}

/**
 * The files to import. Their names set the splits only if they name several; a single split is left for `ralph evolve`
 * to divide.
 */
function sourcesOf({ files }: Format, source: string): Source[] {
  if (!files || !isFolder(source)) return [{ path: source }];
  const found = listFolder(source)
    .filter((path) => files.test(path))
    .map((path) => ({
      path: join(source, path),
      split: /^(train|validation|dev|test)(?![a-z\d])/i.exec(basename(path))?.[1],
    }));
  if (found.length === 0) throw new InputError(`${source}: it holds no file of this format. Name the file itself.`);
  return new Set(found.flatMap(({ split }) => split ?? [])).size > 1 ? found : found.map(({ path }) => ({ path }));
}

function nameOf({ where, id, prefix }: Candidate, position: number): string {
  if (id === undefined) return `${prefix}-${String(position).padStart(4, "0")}`;
  const name = `${/^\d+$/.test(id) ? `${prefix}-` : ""}${id.normalize().replaceAll(/[^\p{L}\p{N}_.+-]/gu, "-")}`;
  if (id === "" || /(^|[/\\])(\.|[/\\])|\p{Cc}/u.test(id) || Buffer.byteLength(name) > 200)
    throw new InputError(
      `${where}: the id ${JSON.stringify(id.slice(0, 80))} cannot name a task. It must have 1 to 200 bytes, and no part that starts with a dot or a slash.`,
    );
  return name;
}

/** Throws if the task could not be read back, while the error can still name its record. */
function requireReadable(
  { prompt, hidden, workspace = EMPTY }: Draft,
  settings: TaskSettings,
  store: Store,
  where: string,
): void {
  const fail = (problem: string): never => {
    throw new InputError(`${where}: ${problem}`);
  };
  const checked = check(TaskFile, settings);
  if (!checked.ok) fail(checked.error);
  const { rule } = settings;
  const gold = rule && textOf(hidden.get(GOLD_FILE), store);
  if (rule) {
    if (gold === undefined) fail(`the rule "${rule}" needs a hidden ${GOLD_FILE}.`);
    const own = check(maybeJson(RULES[rule].gold), gold, (path) => `its gold's "${path}"`);
    if (!own.ok) fail(own.error);
  }
  if (prompt.trim() === "" || prompt.includes("\0")) fail("its prompt is empty, or holds a NUL character.");
  if ([prompt, gold ?? ""].some((text) => Buffer.byteLength(text) >= MAX_TEXT_BYTES))
    fail(`its prompt or its gold is larger than the limit of ${MAX_TEXT_BYTES} bytes.`);
  const isTooLarge = (entry: Entry) => "file" in entry && store.get(entry.file).length > MAX_FILE_BYTES;
  if ([...hidden.values(), ...workspace.values()].some(isTooLarge))
    fail(`a file of its task is larger than the limit of ${MAX_FILE_BYTES} bytes. Leave it out with --ids.`);
}

/** A name on PATH may be a version manager's shim, so the Python is asked where it is. */
async function pythonNamed(name: string): Promise<string> {
  const program = isFolder(name) ? join(name, "bin/python") : name;
  const { exitCode, stdout } = await runTrusted([program, "-c", "import sys; print(sys.executable)"], ".");
  const path = stdout.toString().trim();
  if (exitCode !== 0 || !existsSync(path)) throw new InputError(`--python: ${name} is no Python that can be started.`);
  return path;
}
