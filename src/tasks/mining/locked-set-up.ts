import * as z from "zod";
import { quoted } from "../../../shell/quoted.js";
import { type Store, type Tree, textOf } from "../../../shell/tree.js";
import { pinsOf, TEST_REQUIREMENTS_FILE, tomlIn } from "../pins.js";
import type { TaskSettings } from "../task.js";

/** How to set a commit up from its own lock file, where the user's commands do not make its tests pass. */

type Commands = Pick<TaskSettings, "judge" | "setup" | "pinned">;

const NODE_INSTALLS = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
  "yarn.lock": "yarn install --frozen-lockfile",
  "package-lock.json": "npm ci",
  "npm-shrinkwrap.json": "npm ci",
};

/** A set-up that fails on a commit from before the project had its lock file. */
const NEEDS_LOCK = /\bnpm ci\b|--(frozen|locked|immutable)\b/;

/**
 * Undefined if the tree has no lock file for the judge's language. But where the user's set-up needs one, such a tree is
 * set up from its manifest.
 */
export function lockedSetUp(tree: Tree, judge: string, store: Store, usersSetUp = ""): Commands | undefined {
  const needsLock = NEEDS_LOCK.test(usersSetUp);
  if (/\bgo (test|run)\b/.test(judge))
    return tree.has("go.sum") && !tree.has("vendor/modules.txt")
      ? {
          setup: `go ${tree.has("go.work") ? "work" : "mod"} vendor`,
          // A module that names a Go before 1.14 does not use its vendor folder unless told to.
          judge: judge.replaceAll(/\bgo (test|run|vet|build)\b(?!.* -mod=)/g, "$& -mod=vendor"),
        }
      : undefined;
  if (/\b(pytest|python3?)\b/.test(judge))
    return pinsOf(tree, store) || (needsLock && isPackage(tree)) ? pythonSetUp(tree, judge, store) : undefined;
  if (!/\b(node|npm|npx|pnpm|yarn)\b/.test(judge)) return undefined;
  const [, setup] = Object.entries(NODE_INSTALLS).find(([lock]) => tree.has(lock)) ?? [];
  if (setup) return { setup };
  return needsLock && tree.has("package.json") ? { setup: "npm install --no-package-lock" } : undefined;
}

const Lists = z.record(z.string(), z.array(z.unknown())).catch({});
const Pyproject = z.object({
  "dependency-groups": Lists,
  project: z.object({ "optional-dependencies": Lists }).catch({ "optional-dependencies": {} }),
});
const FOR_TESTS = /^test(s|ing)?$/;

const isPackage = (tree: Tree): boolean => tree.has("pyproject.toml") || tree.has("setup.py");

function pythonSetUp(tree: Tree, judge: string, store: Store): Commands {
  const named = /(?<![\w/.-])(\.?venv)\/bin\//.exec(judge)?.[1];
  const environment = named ?? ".venv";
  const pyproject = Pyproject.parse(tomlIn(textOf(tree.get("pyproject.toml"), store)));
  const listed = Object.entries({ ...pyproject.project["optional-dependencies"], ...pyproject["dependency-groups"] })
    .flatMap(([name, list]) => (FOR_TESTS.test(name) ? list : []))
    .filter((requirement) => typeof requirement === "string");
  const files = [...tree.keys()].filter((path) => TEST_REQUIREMENTS_FILE.test(path));
  const installs = [
    ...(isPackage(tree) ? ["-e ."] : []),
    ...files.map((path) => `-r ${path}`),
    ...["pytest", ...listed].map(quoted),
  ];
  return {
    setup: `python3 -m venv ${environment} && ${environment}/bin/pip install ${[...new Set(installs)].join(" ")}`,
    judge: named ? judge : `. ${environment}/bin/activate && ${judge.replace(/\buv run /, "")}`,
    pinned: true,
  };
}
