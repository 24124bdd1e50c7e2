import { resolve } from "node:path";
import { keptWorkspacesFolder } from "../../../shell/kept-workspaces.js";
import type { Sandbox } from "../../../shell/sandbox.js";
import { SANDBOXES } from "../../../shell/sandboxes.js";
import { findProgram, programFolder } from "../../../shell/toolchains.js";
import { clisOf } from "../../agents/clis/clis.js";
import type { Contract } from "../../record/contract.js";

export function openSandbox(
  contract: Pick<Contract, "sandbox" | "agent" | "model" | "roles" | "sideB">,
  dir: string,
  scratch: string,
): Sandbox {
  const { kind, mounts, hidden, resources } = contract.sandbox;
  // A CLI on PATH is often a link into a package or a versioned folder.
  const programs = clisOf(contract).flatMap(({ cli }) => findProgram(cli.program) ?? []);
  return SANDBOXES[kind].open({
    resources,
    mounts: [...mounts, ...programs.map(programFolder)],
    hidden: [dir, scratch, keptWorkspacesFolder(), ...hidden.map((path) => resolve(dir, path))],
  });
}
