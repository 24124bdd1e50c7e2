import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, read } from "../support/world.js";

// The snapshots in tests/fixtures/released say what users may rely on. Never make one again to get a test to pass.
// After a release, name its built checkout: RALPH_RELEASED=/path npm run t tests/released/*.{test,slow}.ts
const { RALPH_RELEASED } = process.env;

/** Options for `ralph` and `spine` that choose the build. */
export const BUILD = RALPH_RELEASED ? { root: RALPH_RELEASED } : {};

const fileOf = (name) => join(ROOT, "tests/fixtures/released", `${name}.json`);

export const snapshot = (name) => JSON.parse(read(fileOf(name)));

/** `found` has a list under each heading. It must hold all that the snapshot's list holds, and may hold more. */
export function nothingLost(t, name, found) {
  if (RALPH_RELEASED) writeFileSync(fileOf(name), `${JSON.stringify(found, null, 1)}\n`);
  for (const [heading, released] of Object.entries(snapshot(name))) {
    const lost = found[heading] ? released.filter((each) => !found[heading].includes(each)) : [heading];
    t.same(lost, [], heading);
  }
}

/** The path of every key, such as `.spend.usd` or `.tasks[].id`. A key that is a hash stands as `*`. */
export function keyPaths(value, above = "") {
  if (typeof value !== "object" || value === null) return [];
  const paths = Array.isArray(value)
    ? value.flatMap((item) => keyPaths(item, `${above}[]`))
    : Object.entries(value).flatMap(([key, inner]) => {
        const path = `${above}.${key.replace(/^[0-9a-f]{12,}$/, "*")}`;
        return [path, ...keyPaths(inner, path)];
      });
  return [...new Set(paths)].sort();
}
