import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../../shell/toolchains.js";
import { InputError } from "../../input/error.js";
import { isHosted, modelName } from "../../models/providers.js";
import type { Contract, Model } from "../../record/contract.js";
import { claude } from "./claude.js";
import type { Cli } from "./cli.js";
import { codex } from "./codex.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";

export const CLIS = { claude, codex, opencode, pi };
export const CLI_NAMES = Object.keys(CLIS) as (keyof typeof CLIS)[];

export const cliNamed = (name: string | undefined): Cli | undefined =>
  Object.values(CLIS).find(({ program }) => program === name);

export const loginFile = ({ login }: Cli): string => join(homedir(), login);

/** The CLIs that an experiment runs, as its agent or for a role, each with its model. */
export function clisOf({
  agent,
  model,
  roles,
  sideB,
}: Pick<Contract, "agent" | "model" | "roles" | "sideB">): { cli: Cli; model: Model }[] {
  const ofAgents = [{ agent, model }, sideB].flatMap((side) =>
    side?.model ? { ...side.model, via: side.agent?.name } : [],
  );
  return [...ofAgents, ...Object.values(roles)].flatMap((each) => {
    const cli = cliNamed(each.via);
    return cli ? [{ cli, model: each }] : [];
  });
}

export function requireCli({ cli, model }: { cli: Cli; model: Model }): void {
  const { program, npm, cannotUse } = cli;
  if (!findProgram(program)) throw new InputError(`${program} is not on your PATH. Install it: npm install -g ${npm}`);
  if (model.direct && !existsSync(loginFile(cli)))
    throw new InputError(
      `--direct needs ${program}'s login, and there is no ${loginFile(cli)}. Run ${program} and sign in.`,
    );
  // A server of the user's own may speak every format, as llama.cpp and Ollama do.
  const isMismatch = cannotUse.includes(model.provider) && (model.provider === "sim" || isHosted(model));
  if (isMismatch)
    throw new InputError(
      `${program} cannot use ${modelName(model)}: it speaks another format, and the gateway does not translate. Name another --model or --agent.`,
    );
}
