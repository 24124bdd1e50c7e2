import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { hasOverlays } from "../../../shell/bubblewrap.js";
import { runTrusted } from "../../../shell/process.js";
import { quoted } from "../../../shell/quoted.js";
import { afterStep, type BuildStep, type Built } from "../../../shell/root-build.js";
import type { Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { fingerprint } from "../../stats/draws.js";
import type { ImportContext } from "./format.js";

/** In a suite: the root file systems that `--build` made. */
const ROOTS_FOLDER = ".roots";

export interface Recipe {
  /** The task's folder. */
  readonly folder: string;
  /** The root to take the Dockerfile's steps over. Without one, a container engine builds the image. */
  readonly base: string | undefined;
  readonly steps: readonly BuildStep[] | undefined;
  /** The task's ready image, for where it has no Dockerfile. */
  readonly image: string | undefined;
  readonly env: Readonly<Record<string, string>>;
  readonly workdir: string;
  readonly testScript: string;
}

const INSTALLS = /\b(apt-get|apt|apk|pip3?|uv|npm|gem|cargo) +(\S+ +)*?(install|add|sync)\b|\b(uvx|npx|uv run)\b/;

/** Builds a task's root in the suite, with the tools that its test.sh installs. */
export async function buildRoot(recipe: Recipe, context: ImportContext, store: Store): Promise<Built> {
  const { base, steps, testScript } = recipe;
  const roots = join(context.dir, ROOTS_FOLDER);
  await context.once("roots", async () => {
    if (!(await hasOverlays())) throw new InputError("--build needs bubblewrap 0.11 or later, with overlays.");
    mkdirSync(roots);
    writeFileSync(join(roots, ".gitignore"), "*\n");
  });
  if (base && !steps) return { failure: "its Dockerfile has steps that only a container engine can take" };
  let built = await (base ? context.once(`base ${base}`, () => copyOf(base, roots)) : byEngine(recipe, roots, context));
  for (const step of [...(base ? (steps ?? []) : []), ...(INSTALLS.test(testScript) ? [installing(recipe)] : [])])
    if ("root" in built) built = await afterStep(built.root, step, store, context.interrupt);
  return built;
}

/** The commands that fetch tools, or that make them reachable. */
const PREPARES =
  /^(apt(-get)? +update|(curl|wget) .*\| *(ba)?sh|source |\. |export PATH=|uv (venv|init)|python3? -m venv)/;

/**
 * Runs just the commands of test.sh that install, with the network and without the tests. Any other could leave an
 * expected answer in the root, which the agent sees.
 */
const installsIn = (testScript: string): string[] =>
  testScript
    .replaceAll(/\\\r?\n/g, " ")
    .split(/\r?\n|;|&&|\|\|/)
    .map((command) => command.trim().replace(/^(then|else|do|if|\{) /, ""))
    .filter((command) => !command.startsWith("#") && (INSTALLS.test(command) || PREPARES.test(command)));

const installing = ({ testScript, env, workdir }: Recipe): BuildStep => ({
  script: `mkdir -p /logs/verifier; bash -c ${quoted(
    installsIn(testScript)
      .map((command) => `eval ${quoted(command)}`)
      .join("\n"),
  )}; exit 0`,
  env,
  workdir,
  discarded: ["/tests", "/logs", "/tmp", workdir],
});

async function copyOf(base: string, roots: string): Promise<Built> {
  const root = join(roots, fingerprint(base));
  const { exitCode, stderr } = await unpacked(["tar", "-c", "-C", base, "."], root);
  if (exitCode !== 0) throw new InputError(`--root: ${base} could not be copied: ${stderr.split("\n")[0]}`);
  return { root };
}

async function byEngine({ folder, image }: Recipe, roots: string, context: ImportContext): Promise<Built> {
  const engine = await context.once("engine", findEngine);
  const root = join(roots, fingerprint(folder));
  const environment = join(folder, "environment");
  const run = (...args: string[]) => runTrusted([engine, ...args], "/");
  let name = image;
  if (!name || existsSync(join(environment, "Dockerfile"))) {
    const { exitCode, stderr } = await run("build", "--iidfile", `${root}.id`, environment);
    if (exitCode !== 0) return { failure: stderr };
    name = readFileSync(`${root}.id`, "utf8").trim();
  }
  const created = await run("create", "--", name, "true");
  if (created.exitCode !== 0) return { failure: created.stderr };
  const container = created.stdout.toString().trim();
  const { exitCode, stderr } = await unpacked([engine, "export", container], root);
  await run("rm", container);
  return exitCode === 0 ? { root } : { failure: stderr };
}

/** Unpacks the archive that `command` prints. Every file becomes the user's own, as a sandbox has only that user. */
function unpacked(command: readonly string[], root: string): ReturnType<typeof runTrusted> {
  mkdirSync(root);
  const script = '"$@" | tar -x --no-same-owner --anchored --exclude="dev/*" --exclude="./dev/*" -C "$0"';
  return runTrusted(["bash", "-o", "pipefail", "-c", script, root, ...command], "/");
}

async function findEngine(): Promise<string> {
  for (const engine of ["docker", "podman"])
    if ((await runTrusted([engine, "info"], "/")).exitCode === 0) return engine;
  throw new InputError(
    "--build: neither Docker nor Podman is running. Start one, or add --root DIR, a base system to take each Dockerfile's steps over.",
  );
}

/** A built root's path from a task's folder. */
export const fromTask = (root: string): string => `../${ROOTS_FOLDER}/${basename(root)}`;
