import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import { readValues } from "../../input/records.js";
import { readText } from "../../input/text.js";
import type { ImportContext } from "./format.js";

/** A domain of tau-bench: its policy, and its database's tables. */

const DOMAINS = { airline: ["flights", "reservations", "users"], retail: ["orders", "products", "users"] } as const;
type Domain = keyof typeof DOMAINS;

const POLICY = /^(wiki|policy)\.md(\.txt)?$/i;

/**
 * Finds the folder with the policy and the database: --domain, or a usual place near the file, by the domain in the
 * file's name.
 */
export function domainFolder(file: string, { flags }: ImportContext): string {
  const named = /airline|retail/i.exec(basename(file))?.[0].toLowerCase() ?? "";
  const here = dirname(resolve(file));
  const places = flags.domain
    ? [flags.domain]
    : [here, ...["..", "../tau_bench/envs", "../../domains"].map((up) => join(here, up, named))];
  const found = places.find((place) => isFolder(place) && readdirSync(place).some((name) => POLICY.test(name)));
  if (found) return found;
  throw new InputError(
    `${flags.domain ?? file}: there is no wiki.md or policy.md ${flags.domain ? "in" : "near"} it. Name the folder of the policy and the database with --domain.`,
  );
}

export async function readDomain(folder: string) {
  const files = [folder, join(folder, "data")]
    .filter(isFolder)
    .flatMap((place) => readdirSync(place).map((name) => join(place, name)));
  const named = (name: string) =>
    files.find((file) => basename(file).toLowerCase().replace(/\.gz$/, "") === `${name}.json`);
  const whole = async (file: string | undefined) => {
    for await (const { value } of file ? readValues(file, undefined) : []) return value;
    return undefined;
  };
  const all = z
    .record(z.string(), z.unknown())
    .catch({})
    .parse(await whole(named("db")));
  const domain = (Object.keys(DOMAINS) as Domain[]).find((each) =>
    DOMAINS[each].every((table) => all[table] ?? named(table)),
  );
  if (!domain)
    throw new InputError(
      `${folder}: expected a db.json, or one file for each table, with ${Object.values(DOMAINS)
        .map((tables) => tables.join(", "))
        .join(" or with ")}.`,
    );
  const tables: Record<string, unknown> = {};
  for (const table of DOMAINS[domain]) tables[table] = all[table] ?? (await whole(named(table)));
  return { domain, tables, policy: readText(files.find((file) => POLICY.test(basename(file))) ?? "").trim() };
}
