import { existsSync, readdirSync } from "node:fs";
import t from "tap";
import { ROOT, read, spine } from "../support/world.js";

const findings = read("FINDINGS.md");

t.test("FINDINGS.md is what the kept spines give; if not, npm run findings", async (t) => {
  t.equal((await spine(["report", "poc/evidence", "--format", "findings"], { cwd: ROOT })).stdout, findings);
});

t.test(
  "every kept spine is in it, with the head that it ends in, and passes an audit unless it is redacted",
  async (t) => {
    const published = new Map(
      [...findings.matchAll(/spine verify poc\/evidence\/(\S+) --head (\w+)/g)].map(([, ...pair]) => pair),
    );
    t.same([...published.keys(), "findings.json"].sort(), readdirSync("poc/evidence").sort());
    for (const [name, head] of published) {
      const isRedacted = existsSync(`poc/evidence/${name}/withheld.json`);
      t.equal(findings.includes(`spine replay poc/evidence/${name}\n`), !isRedacted);
      const { json } = await spine([isRedacted ? "verify" : "audit", `poc/evidence/${name}`, "--json"], { cwd: ROOT });
      if (isRedacted) {
        t.match(json, { ok: true, head }, name);
        continue;
      }
      const isApart = findings.indexOf(head) > findings.indexOf("## Checks of the mechanism");
      t.match(json, { ok: true, head, simulated: isApart }, name);
      t.ok(json.verdicts > 0);
    }
  },
);
