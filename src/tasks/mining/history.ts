import { MAX_FILE_BYTES } from "../../../shell/checkout.js";
import { type Entry, fileEntry, isTreePath, type Store, type Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { MAX_TREE_BYTES } from "../../input/files.js";
import { total } from "../../stats/sums.js";
import { git, gitLine, gitPaths } from "../git.js";
import { isSecretName } from "../working-tree.js";

const MAX_COMMITS = 20_000;

interface Listed {
  readonly commit: string;
  readonly hasParent: boolean;
  readonly paths: string[];
}

/** The commits that are no merges, newest first, with the paths that each changed. */
export async function listCommits(
  root: string,
  since: string | undefined,
  paths: readonly string[],
): Promise<Listed[]> {
  const format = [
    "--no-merges",
    "--no-renames",
    "--no-show-signature",
    "--name-only",
    "--full-diff",
    "-z",
    "--format=/%H %P",
  ];
  const output = await git(root, [
    "log",
    ...format,
    `--max-count=${MAX_COMMITS}`,
    ...(await range(root, since)),
    "--",
    ...paths,
  ]);
  // A slash marks each commit, as no path starts with one.
  return output
    .toString()
    .split(/(?:^|\0)\//)
    .slice(1)
    .map((record) => {
      const [header = "", ...changed] = record.split(/\0\n?/);
      const [commit = "", parent] = header.split(" ");
      return { commit, hasParent: Boolean(parent), paths: changed.filter(Boolean) };
    });
}

export async function headOf(root: string): Promise<string> {
  const head = await commitNamed(root, "HEAD");
  if (!head)
    throw new InputError(
      `${root} has no commits, so there is nothing to make tasks from. Commit the code and its tests first.`,
    );
  return head;
}

export async function describeCommit(root: string, commit: string): Promise<{ message: string; time: number }> {
  const [time = "", message = ""] = (
    await git(root, ["show", "--no-patch", "--no-show-signature", "--encoding=UTF-8", "--format=%ct%x00%B", commit])
  )
    .toString()
    .split("\0");
  // Trailers name people and reviews, and say nothing of the task.
  return {
    time: Number(time),
    message: message
      .replaceAll("\r\n", "\n")
      .replaceAll(/^([\w-]+-by|Change-Id): .*\n?/gim, "")
      .trim(),
  };
}

/** Reads commits as trees. A file that many of them share is read once. Submodules are left out, and so are secrets. */
export class History {
  readonly #known = new Map<string, { blob: string }>();

  constructor(
    readonly root: string,
    private readonly store: Store,
    private readonly keys: readonly string[],
    private readonly isWithheld = isSecretName,
  ) {}

  /** Undefined for a tree that is past the limits of a workspace. */
  async treeAt(revision: string, wanted = (_path: string) => true): Promise<Tree | undefined> {
    const lines = await gitPaths(this.root, ["ls-tree", "-r", "-l", "-z", "--full-tree", revision]);
    const files = lines.flatMap((line) => {
      const [, mode, id = "", size, path = ""] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(line) ?? [];
      return mode && wanted(path) && isTreePath(path) && !this.isWithheld(path)
        ? [{ mode, id, size: Number(size), path }]
        : [];
    });
    if (files.some(({ size }) => size > MAX_FILE_BYTES) || total(files.map(({ size }) => size)) > MAX_TREE_BYTES / 4)
      return undefined;

    const missing = [...new Map(files.filter(({ id }) => !this.#known.has(id)).map(({ id, size }) => [id, size]))];
    const contents = await git(this.root, ["cat-file", "--batch="], {
      input: missing.map(([id]) => `${id}\n`).join(""),
    });
    let offset = 0;
    for (const [id, size] of missing) {
      const content = contents.subarray(offset + 1, offset + 1 + size);
      if (!this.keys.some((key) => content.includes(key))) this.#known.set(id, this.store.put(content));
      offset += size + 2; // Each stands between two newlines.
    }
    return new Map(
      files.flatMap(({ mode, id, path }): [string, Entry][] => {
        const file = this.#known.get(id);
        return file
          ? [[path, mode === "120000" ? { link: this.store.get(file).toString() } : fileEntry(file, mode === "100755")]]
          : [];
      }),
    );
  }
}

/** Empty if there is no such commit. */
export const commitNamed = (root: string, name: string): Promise<string> =>
  gitLine(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`], { okCodes: [0, 1] });

/** Git reads any word at all as a date, so a misspelt one is caught here. */
async function range(root: string, since: string | undefined): Promise<string[]> {
  if (since === undefined) return ["HEAD"];
  if (/^\d{4}-\d\d-\d\d$/.test(since) && !Number.isNaN(Date.parse(since))) return [`--since=${since} 00:00`, "HEAD"];
  if (/^\d+[ .](day|week|month|year)s?([ .]ago)?$/.test(since)) return [`--since=${since}`, "HEAD"];
  const commit = await commitNamed(root, since);
  if (!commit)
    throw new InputError(
      `--since: expected a date such as 2025-06-30, a span such as "6 months", or a commit or tag, but got "${since}".`,
    );
  return [`${commit}..HEAD`];
}
