import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { bubblewrapProblem } from "./bubblewrap.js";
import { cargoHome } from "./caches/cargo.js";
import { runTrusted } from "./process.js";
import { quoted } from "./quoted.js";
import { redirection, type Sandbox, type Visibility } from "./sandbox.js";
import {
  findProgram,
  interpreterFolders,
  isWithin,
  MAVEN_ETC,
  pythonFolders,
  realPaths,
  searchPath,
  toolchainFolders,
} from "./toolchains.js";
import { onHost, prepareByLinking } from "./unconfined.js";

const PACKAGE = "@anthropic-ai/sandbox-runtime";

/** Why sandbox-runtime cannot be used here, or undefined. */
export async function sandboxRuntimeProblem(): Promise<string | undefined> {
  if (!packageFolder())
    return `${PACKAGE} is not installed (it is an optional dependency: install without --omit=optional)`;
  for (const program of process.platform === "linux" ? ["bwrap", "socat", "rg"] : []) {
    const { exitCode } = await runTrusted([program, "-V"], "/");
    if (exitCode === undefined)
      return `on Linux, ${PACKAGE} needs ${program} (sudo apt-get install bubblewrap socat ripgrep)`;
  }
  return process.platform === "linux" ? bubblewrapProblem() : undefined;
}

/**
 * A sandbox from Anthropic's sandbox-runtime, which uses Seatbelt on macOS. Unlike bubblewrap, it shows every path that
 * is not denied, and it reaches the gateway only through an HTTP proxy.
 */
export function sandboxRuntime({ mounts, hidden, resources }: Visibility): Sandbox {
  const folder = packageFolder() ?? PACKAGE;
  const secret = realPaths(hidden);
  const shown = realPaths([...toolchainFolders(searchPath()), ...mounts, folder]).filter(
    (path) => !secret.some((each) => isWithin(each, path)),
  );
  const cargoCredentials = ["credentials", "credentials.toml"].map((name) => join(cargoHome(), name));
  // On Linux the runtime leaves root its capabilities, with which a test of file permissions cannot pass.
  const unprivileged =
    process.getuid?.() === 0 && findProgram("setpriv") ? "setpriv --bounding-set=-all --inh-caps=-all " : "";
  return onHost(resources, prepareByLinking("read-only"), (dirs, command, port, caches) => {
    const sources = dirs.dependencies.map(({ source }) => source);
    const own = [dirs.workspace, dirs.home, dirs.tmp];
    const settings = join(dirs.dir, "sandbox.json");
    const network = {
      allowedDomains: port ? [`127.0.0.1:${port}`] : [],
      deniedDomains: [],
      allowLocalBinding: command.listens ?? false,
    };
    const allowRead = [
      ...shown,
      ...own,
      ...sources,
      ...realPaths([...caches.shown, ...caches.inHome.map(({ source }) => source), ...MAVEN_ETC.needed]),
      ...toolchainFolders(sources.flatMap(interpreterFolders)),
      ...pythonFolders(command.python),
    ];
    const filesystem = {
      denyRead: [...realPaths([homedir(), tmpdir(), MAVEN_ETC.folder, ...cargoCredentials]), ...secret],
      allowRead,
      allowWrite: own,
      denyWrite: [],
    };
    writeFileSync(settings, JSON.stringify({ network, filesystem }));
    // The runtime exempts loopback from its proxy, which is the one route to the gateway. The last exit keeps a
    // shell alive to report a signal as 128 + N, which the runtime would turn into 0 or 1.
    const proxied = port ? "export NO_PROXY= no_proxy=; " : "";
    const script = `export TMPDIR=${quoted(dirs.tmp)}; ${proxied}${unprivileged}/bin/sh -c ${quoted(command.script)} ${redirection(command)}; exit $?`;
    return [process.execPath, join(folder, "dist/cli.js"), "--settings", settings, "-c", script];
  });
}

function packageFolder(): string | undefined {
  try {
    return dirname(createRequire(import.meta.url).resolve(`${PACKAGE}/package.json`));
  } catch {
    return undefined;
  }
}
