import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { guard } from "../../../shell/guard.js";
import { quoted } from "../../../shell/quoted.js";
import { EMPTY, overlay, type Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { isFolder, readTree } from "../../input/files.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { commitNamed, History } from "../mining/history.js";
import { changesBy } from "../patch.js";
import { GOLD_FILE } from "../rules/rules.js";
import { type Format, Generated, goldOf, Id, type ImportContext, type Made, maybeJson, PYTHON } from "./format.js";
import { folderIn, NO_ROOT, rootFor } from "./system.js";

const Instance = z.object({
  instance_id: Id,
  repo: z.string().regex(/^\w[\w.-]*\/\w[\w.-]*$/, "expected OWNER/NAME"),
  base_commit: z.string().regex(/^[0-9a-f]{7,64}$/, "expected a commit's hash"),
  patch: z.string(),
  test_patch: z.string(),
  problem_statement: z.string().trim().min(1),
  FAIL_TO_PASS: maybeJson(z.array(z.string())),
  PASS_TO_PASS: maybeJson(z.array(z.string())),
});

const Prediction = z.object({
  instance_id: Id.optional(),
  model_patch: Generated,
});

/** Where the owner's images keep the repository and its Python. */
const TESTBED = "/testbed";
const IMAGE_PYTHON = "/opt/miniconda3/envs/testbed/bin/python";

export const sweBench: Format = {
  flags: ["repos", "python", "root", "judge"],
  files: DATA_FILE,
  async *read(file, context) {
    if (!context.flags.repos || !isFolder(context.flags.repos))
      throw new InputError("swe-bench needs --repos: a local clone, or a folder of clones named NAME or OWNER__NAME.");
    for await (const { where, value } of readRecords(file, Instance))
      yield {
        where,
        id: value.instance_id,
        prefix: "instance",
        tags: [value.repo],
        make: (store) => instanceTask(value, context, store),
      };
  },
  async *answers(file) {
    for await (const { where, key, value } of readRecords(file, Prediction, "values")) {
      const id = value.instance_id ?? key;
      if (typeof id !== "string" || value.model_patch === undefined)
        throw new InputError(`${where}: expected an "instance_id" and a "model_patch".`);
      yield { where, task: { id }, text: value.model_patch ?? "", as: "patch" };
    }
  },
};

async function instanceTask(instance: z.infer<typeof Instance>, context: ImportContext, store: Store): Promise<Made> {
  const { instance_id: id, repo, base_commit: commit, FAIL_TO_PASS: failToPass, PASS_TO_PASS: passToPass } = instance;
  const { flags, shared } = context;
  const root = rootFor(id, context);
  const clone = [repo, repo.replace("/", "__"), repo.replace(/.*\//, ""), ""]
    .map((name) => join(flags.repos ?? "", name))
    .find((folder) => [".git", "HEAD"].some((name) => existsSync(join(folder, name))));
  if (root === null) return NO_ROOT;
  if (failToPass.length === 0) return { skipped: "it has no FAIL_TO_PASS test" };
  if (!clone || !(await commitNamed(clone, commit)))
    return { skipped: `--repos has no clone of ${repo} with its commit` };

  // Keys and certificates in a public repository are its tests' fixtures.
  const history = await context.once(`history of ${clone}`, async () => new History(clone, shared, [], () => false));
  const tracked = await history.treeAt(commit);
  if (!tracked) return { skipped: "its repository is larger than a workspace may be" };
  // An image holds what was built in the repository, such as compiled extensions.
  const built = root && folderIn(root, TESTBED);
  const base = overlay(built ? readTree(built, shared) : EMPTY, tracked);
  const solution = await changesBy(instance.patch, base, shared, store);
  const tests = await changesBy(instance.test_patch, base, shared, store);
  if (!solution || !tests) return { skipped: "its patch or its test patch does not apply to its commit" };
  if (base.has(GOLD_FILE)) return { skipped: `its repository has a ${GOLD_FILE} of its own` };

  const hidden = overlay(EMPTY, tests);
  const gone = [...tests.keys()].filter((path) => !hidden.has(path));
  const { runner, command } = testsOf(repo, [...hidden.keys()].filter((path) => path.endsWith(".py")).sort());
  const judge = `${gone.length > 0 ? `rm -f -- ${gone.map(quoted).join(" ")}; ` : ""}${flags.judge ?? command}`;
  const { standing } = guard({ judge, protect: [], allow: [] }, base, EMPTY, shared);
  const allow = [...solution.keys()].filter((path) => standing(path) !== "free");
  const hasImagePython = root && lstatSync(join(root, IMAGE_PYTHON), { throwIfNoEntry: false });
  return {
    prompt: instance.problem_statement,
    settings: {
      judge,
      rule: "test-log",
      timeoutS: 1800,
      ...(allow.length > 0 && { allow }),
      ...(root && { root, workdir: TESTBED }),
      ...(hasImagePython && { python: IMAGE_PYTHON }),
    },
    base,
    hidden: overlay(hidden, goldOf(store, { runner, failToPass, passToPass })),
    solution,
  };
}

/** The command for the test patch's files. The workspace comes before any installed copy of the project. */
function testsOf(repo: string, files: readonly string[]) {
  const run = (program: string, names: readonly string[]) =>
    [`PYTHONPATH="$PWD:$PWD/src:$PWD/lib" ${PYTHON} ${program}`, ...names.map(quoted)].join(" ");
  if (repo === "django/django") {
    const modules = files.map((path) =>
      path
        .replace(/^tests\//, "")
        .replace(/\.py$/, "")
        .replaceAll("/", "."),
    );
    return {
      runner: "django",
      command: run("tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1", modules),
    };
  }
  return repo === "sympy/sympy"
    ? {
        runner: "sympy",
        command: `PYTHONWARNINGS=ignore::UserWarning,ignore::SyntaxWarning ${run("bin/test -C --verbose", files)}`,
      }
    : { runner: "pytest", command: run("-m pytest -rA", files) };
}
