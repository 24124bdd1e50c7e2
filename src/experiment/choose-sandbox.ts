import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { DEFAULT_RESOURCES, Resources } from "../../shell/resources.js";
import { SANDBOXES, type SandboxKind, USUAL_SANDBOX } from "../../shell/sandboxes.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import type { Settings } from "./settings.js";

/** `isHarmless` says that only code which ships with this package will run, so that no sandbox is needed. */
export async function chooseSandbox(
  settings: Settings,
  isHarmless: boolean,
): Promise<Omit<Contract["sandbox"], "hidden">> {
  const { sandbox = "auto", judgeNetwork, direct, mount = [] } = settings;
  const wanted: SandboxKind = sandbox === "auto" ? USUAL_SANDBOX : sandbox;
  const problem = await SANDBOXES[wanted].problem();
  if (problem && !isHarmless) {
    throw new InputError(
      `There is no sandbox: ${problem}. To go on without one, and let the agent's code reach this machine, pass --sandbox off.`,
    );
  }
  if (wanted === "sandbox-runtime" && (judgeNetwork || direct)) {
    throw new InputError(
      `${direct ? "--direct" : "--judge-network"} needs the whole network, which sandbox-runtime cannot open. Use bubblewrap, or --sandbox off.`,
    );
  }
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  const resources = Resources.parse({ ...DEFAULT_RESOURCES, ...Object.fromEntries(given) });
  return { kind: problem ? "off" : wanted, mounts: mount.map(mountOf), judgeNetwork, resources };
}

function mountOf(path: string): string {
  if (!existsSync(path)) throw new InputError(`--mount: there is nothing at ${path}.`);
  if (resolve(path) === "/")
    throw new InputError("--mount: the root would show the agent everything. Name the folder that it needs.");
  return resolve(path);
}
