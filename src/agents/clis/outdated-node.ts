import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { findProgram, programFolder } from "../../../shell/toolchains.js";
import { readJson } from "../../input/json.js";
import type { Cli } from "./cli.js";

const Manifest = z.object({ engines: z.object({ node: z.string().optional() }).optional() });

/** What to say in place of the stack trace of a CLI that crashed on an older Node than its package asks for. */
export function outdatedNode({ program, npm }: Cli, output: string): string | undefined {
  const [, running] = /^Node\.js v([\d.]+)$/m.exec(output) ?? [];
  const manifest = join(programFolder(findProgram(program) ?? ""), npm, "package.json");
  if (!running || !existsSync(manifest)) return undefined;
  const [, needed] = /^>= ?([\d.]+)$/.exec(readJson(manifest, Manifest).engines?.node ?? "") ?? [];
  return needed && running.localeCompare(needed, "en", { numeric: true }) < 0
    ? `${program} needs Node ${needed} or later, and crashed on ${running}. Put a newer Node first on your PATH.`
    : undefined;
}
