import { chmodSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../shell/toolchains.js";
import { dataIn, folder, needs, needsSandbox, ROOT, ralph, works } from "./world.js";

/** What `.ci/fetch-toolchains` downloads. */
export const fetched = (path) => join(ROOT, ".ci/toolchains", path);
export const needsFetched = (path) => needs(`${path} (.ci/fetch-toolchains)`, existsSync(fetched(path)));

/** A folder with an old bubblewrap. Where the distribution serves none, it is the new one, refusing the flags of 0.11. */
function withoutOverlays() {
  const old = fetched("bubblewrap/usr/bin/bwrap");
  if (existsSync(old)) return dirname(old);
  const script = `#!/bin/sh\ncase " $* " in *" --overlay-src "*) exit 1;; esac\nexec ${findProgram("bwrap")} "$@"\n`;
  const bin = folder({ bwrap: script });
  chmodSync(join(bin, "bwrap"), 0o755);
  return bin;
}

const RUNTIME = { ...needsSandbox(), ...needs("socat and ripgrep", works("socat", "-V") && works("rg", "-V")) };

function setUp(name, options, first, flags) {
  /** `env.PATH` goes before the usual one. */
  const command = (args, cwd, env = {}) =>
    ralph([...args, ...flags, "--json"], {
      cwd,
      env: { ...env, PATH: [first, env.PATH, process.env.PATH].filter(Boolean).join(":") },
    });
  return {
    name,
    options,
    command,
    /** One attempt of a shell command as the agent. */
    async run(cwd, agent, judge, env = {}) {
      const args = ["run", "Fix add", "--agent-cmd", agent, "--judge", judge, "--attempts", 1];
      const { json } = await command(args, cwd, env);
      const [verdict] = json.dir ? dataIn(json.dir, "attempt.judged").map((each) => each.verdict) : [];
      return { ...json, verdict };
    },
  };
}

export const OVERLAYS = setUp("bubblewrap", needsSandbox(), undefined, []);
export const NO_OVERLAYS = setUp("bubblewrap with no overlays", needsSandbox(), withoutOverlays(), []);
export const SANDBOX_RUNTIME = setUp("sandbox-runtime", RUNTIME, undefined, ["--sandbox", "sandbox-runtime"]);
export const SET_UPS = [OVERLAYS, NO_OVERLAYS, SANDBOX_RUNTIME];
