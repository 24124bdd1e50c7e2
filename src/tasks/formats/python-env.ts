import { basename, dirname } from "node:path";
import * as z from "zod";
import { MAX_FILE_BYTES } from "../../../shell/checkout.js";
import { isTreePath, type Store, type Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { inside } from "../../input/files.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { readBytes, readText } from "../../input/text.js";
import { REWARD_MARK } from "../rules/reward.js";
import { type Draft, type Format, Id, maybeJson, PYTHON, runner, treeOf } from "./format.js";
import { hiddenOf } from "./hosted.js";

/** Python environments with reset and step, behind shell/runners/bridge.py. */

const Episode = z.object({
  id: Id.optional(),
  prompt: z.string().trim().min(1).default("Do what the environment asks, with the tool act."),
  options: maybeJson(z.record(z.string(), z.unknown())).default({}),
  files: maybeJson(z.array(z.string().refine(isTreePath, "expected a path below the file's folder"))).default([]),
  actions: maybeJson(z.array(z.string())).optional(),
  turns: z.coerce.number().int().min(1).max(1000).optional(),
  tags: maybeJson(z.array(z.string())).default([]),
  split: z.string().optional(),
});

export const pythonEnv: Format = {
  flags: ["adapter", "python"],
  files: DATA_FILE,
  async *read(file, { flags }) {
    if (!flags.adapter)
      throw new InputError("The format python-env needs --adapter, a Python file with a function make(options).");
    const adapter = readText(flags.adapter);
    for await (const { where, value } of readRecords(file, Episode)) {
      const { id, tags, split, files } = value;
      yield {
        where,
        id,
        prefix: "episode",
        tags,
        split,
        make: (store) => bridged(value, adapter, filesOf(dirname(file), files, store), store),
      };
    }
  },
};

const Game = z.object({ metadata: z.object({ walkthrough: z.array(z.string()).optional() }).prefault({}) });

/** Games as `tw-make` writes them: a .z8, and a .json beside it. */
export const textworld: Format = {
  flags: ["python"],
  files: /\.(z8|ulx)$/,
  async *read(file) {
    const game = basename(file);
    const id = game.replace(/\.\w+$/, "");
    if (!/\.(z8|ulx)$/.test(file)) throw new InputError(`${file}: expected a .z8 or .ulx game, or a folder of them.`);
    for await (const { value } of readRecords(file.replace(/\w+$/, "json"), Game)) {
      const episode = { prompt: PLAY, options: { game }, actions: value.metadata.walkthrough };
      const make = (store: Store) =>
        bridged(episode, runner("textworld_adapter.py"), filesOf(dirname(file), [game, `${id}.json`], store), store);
      yield { where: file, id, prefix: "game", make };
    }
  },
};

const PLAY = "Win this text game. Give each command, such as go east or take key, to the tool act.";

function filesOf(folder: string, paths: readonly string[], store: Store): Tree {
  return treeOf(
    store,
    Object.fromEntries(paths.map((path) => [path, readBytes(inside(folder, path), MAX_FILE_BYTES)])),
  );
}

const REWARD_FILE = "reward.txt";

export function bridged(
  { prompt, options, actions, turns }: Pick<z.infer<typeof Episode>, "prompt" | "options" | "actions" | "turns">,
  adapter: string | Buffer,
  files: Tree,
  store: Store,
): Draft {
  const own = treeOf(store, {
    "bridge.py": runner("bridge.py"),
    "mcp_stdio.py": runner("mcp_stdio.py"),
    "adapter.py": adapter,
    "options.json": `${JSON.stringify(options)}\n`,
  });
  return {
    prompt,
    workspace: new Map([...files, ...own]),
    settings: {
      environment: { command: `${PYTHON} bridge.py` },
      turns,
      judge: `echo '${REWARD_MARK}'; cat ${REWARD_FILE} 2>/dev/null || echo 0`,
      rule: "reward",
      write: [REWARD_FILE],
    },
    hidden: hiddenOf(
      store,
      {},
      actions?.map((action) => ["act", { action }]),
    ),
  };
}
