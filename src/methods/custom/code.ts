import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { methodNameIn } from "../../experiment/folder.js";
import type { Code } from "../../experiment/pass.js";
import { InputError } from "../../input/error.js";
import { orBundled } from "../../input/files.js";
import type { Algorithm } from "../../lab/lab.js";
import { ExperimentRecord, spineFile } from "../../record/record.js";
import { limitedAgent } from "./agent.js";
import { CustomContract } from "./contract.js";
import { requireMethod } from "./draft.js";
import { userAlgorithm } from "./run.js";
import type { UserMethod } from "./user-method.js";

/** The code that a pass takes from a user's method. Empty for a built-in method. */
export type UserCode = Pick<Code, "run" | "agent">;

/** The default export of a module that the user names. It is their own code, and runs with their rights. */
export async function loadMethod(file: string): Promise<UserMethod> {
  const module = await import(pathToFileURL(resolve(file)).href).catch(({ message }: Error) => {
    const advice = message.includes("'ralph-spine'")
      ? '. Install it beside that file, as with "npm link ralph-spine".'
      : "";
    throw new InputError(`${file}: it cannot be loaded as a JavaScript module: ${message}${advice}`);
  });
  return requireMethod(module.default, `${file}, its default export`);
}

export function codeOf(method: UserMethod, isQueued: boolean): UserCode {
  if (method.agent && isQueued)
    throw new InputError(
      `The method "${method.name}" brings its own agent, which workers do not have. Give it as a program, with --agent-cmd.`,
    );
  return { run: userAlgorithm(method) as Algorithm, agent: method.agent && limitedAgent(method.agent) };
}

/** The code for a stored experiment. One of a user's own method needs that very method. */
export function codeFor(dir: string, method: UserMethod | undefined, isQueued = false): UserCode {
  spineFile(dir);
  const contract = methodNameIn(dir) === "custom" ? ExperimentRecord.read(dir).as(CustomContract).contract : undefined;
  if (!contract) {
    if (method) throw new InputError(`${dir}: its method is a built-in one, and not "${method.name}".`);
    return {};
  }
  const { name, version, file } = contract.own;
  if (!method)
    throw new InputError(
      `${dir}: its method "${name}" is a user's own, and a spine never loads code. Name its file with --method${file ? `; it was ${resolve(dir, file)}` : ""}.`,
    );
  if (method.name !== name || (method.version ?? 1) !== version)
    throw new InputError(
      `${dir}: it began under version ${version} of "${name}", and this is version ${method.version ?? 1} of "${method.name}".`,
    );
  return codeOf(method, isQueued);
}

/** For a command's `--method`. */
export const codeNamed = async (dir: string, file: string | undefined, isQueued = false): Promise<UserCode> =>
  codeFor(dir, file === undefined ? undefined : await loadMethod(orBundled(file)), isQueued);
