import { chmodSync, existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { folder, needs, needsSandbox, ROOT } from "./world.js";

const INSTALLED = join(ROOT, ".ci/tools/node_modules");

/** The node_modules in which `.ci/run` installs the real CLIs and runners. */
export const TOOLS = existsSync(INSTALLED) ? realpathSync(INSTALLED) : INSTALLED;

export const needsTool = (name) =>
  needs(`${name} (npm install --prefix .ci/tools)`, existsSync(join(TOOLS, ".bin", name)));

/** An empty home, and a PATH on which the project's own copies come first. */
export const toolsEnv = () => ({
  HOME: folder(),
  PATH: [join(TOOLS, ".bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(":"),
});

/** The newest pi needs a later Node than ralph does, so `.ci/run` keeps one here. ralph itself stays on the tests' own. */
const NODE_24 = join(ROOT, ".ci/tools/node24/bin");

export const needsCli = (name) => ({
  ...needsSandbox(),
  ...needsTool(name),
  ...needs("Node 24 in .ci/tools/node24 (see .ci/run)", existsSync(NODE_24)),
});

/** Two packages here have a program named pi, and npm may link either. */
const PROGRAMS = {
  pi: "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
  "older pi": "pi-before-approve/dist/cli.js",
};

export const programOf = (name) => join(TOOLS, PROGRAMS[name] ?? `.bin/${name}`);

/** An environment in which a CLI is the shell script that `script` makes of the real program's path. */
export function wrapped(name, script) {
  const program = name.split(" ").at(-1);
  const bin = folder({ [program]: `#!/bin/sh\n${script(programOf(name))}\n` });
  chmodSync(join(bin, program), 0o755);
  const { HOME, PATH } = toolsEnv();
  const node = name === "older pi" || !existsSync(NODE_24) ? [] : [realpathSync(NODE_24)];
  return { HOME, PATH: [bin, ...node, PATH].join(":") };
}

export const cliEnv = (pi = "pi") => wrapped(pi, (real) => `exec ${real} "$@"`);
