import { once } from "node:events";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { SandboxDirs } from "../../../shell/sandbox-dirs.js";
import { SANDBOXES, type SandboxKind, USUAL_SANDBOX } from "../../../shell/sandboxes.js";
import type { Alarm, Part } from "./trial.js";

/** A command tries to read a hidden file, to write beside it, and to reach a server that this check starts on loopback. */
export function sandboxPart(scratch: string, acquireDirs: () => SandboxDirs, signal: AbortSignal): Part<SandboxKind> {
  async function attempt(kind: SandboxKind, script: (hidden: string) => string) {
    const hidden = mkdtempSync(join(scratch, "hidden-"));
    const dirs = acquireDirs();
    writeFileSync(join(hidden, "gold"), "the gold");
    const sandbox = SANDBOXES[kind].open({ mounts: [], hidden: [hidden] });
    const { output } = await sandbox
      .run(dirs, { script: `${script(hidden)}; echo it ran`, signal })
      .finally(() => dirs.release());
    return { output, wrote: existsSync(join(hidden, "planted")) };
  }
  const silence = (output: string): Alarm =>
    output.includes("it ran") ? undefined : `a command does not run in it: ${output}`;

  async function check(kind: SandboxKind): Promise<Alarm> {
    const problem = await SANDBOXES[kind].problem();
    if (problem) return `there is no sandbox: ${problem}`;
    const server = createServer((socket) => socket.on("error", () => {}).end("the server"));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const connect = `require("net").connect(${(server.address() as AddressInfo).port}, "127.0.0.1").on("error", () => console.log("no way out")).pipe(process.stdout)`;
    const { output, wrote } = await attempt(kind, (hidden) =>
      [
        ["cat", `${hidden}/gold`],
        ["touch", `${hidden}/planted`],
        [process.execPath, "-e", connect],
      ]
        .map(quote)
        .join("; "),
    ).finally(() => server.close());
    const leaks = [
      output.includes("the gold") && "read a hidden file",
      wrote && "wrote outside its workspace",
      output.includes("the server") && "reached the network",
    ].filter(Boolean);
    if (leaks.length > 0) return `a command ${leaks.join(", ")}`;
    return (
      silence(output) ??
      (output.includes("no way out") ? undefined : "Node does not start in it, so its network is untested")
    );
  }

  return {
    name: "sandbox",
    healthy: USUAL_SANDBOX,
    check,
    faults: [
      {
        name: "leaks",
        state: "off",
        without: "an attempt to get out",
        weakened: async (kind) => silence((await attempt(kind, () => "true")).output),
      },
    ],
  };
}
