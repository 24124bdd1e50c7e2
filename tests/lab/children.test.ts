import { appendFileSync, cpSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { lock } from "../../spine/lock.js";
import { folder, ROOT, ralph, spine } from "../support/world.js";

t.test("a second command on one --out leaves the cells of the first alone", async (t) => {
  // As a probe leaves its folder while it drafts its arms.
  const out = folder({ ".gitignore": "*\n", "spine.jsonl": "", "cells/first/spine.jsonl": "" });
  const release = lock(out);
  const args = ["probe", "poc/probes/opposed.json", "--out", out, "--json"];
  t.match(await ralph(args), { code: 2, stderr: /being written by process/ });
  t.same(readdirSync(join(out, "cells")), ["first"]);
  release();
  t.match(await ralph([...args, "--max-tokens", 1]), { code: 3 });
  t.notOk(existsSync(join(out, "cells/first")), "those of a dead command are removed");
});

t.test("verify checks each cell's chain and blobs, and that it is the one on record", async (t) => {
  const verified = async (damage) => {
    const dir = folder();
    cpSync(join(ROOT, "poc/evidence/sim-tools"), dir, { recursive: true });
    const [one, other] = readdirSync(join(dir, "cells")).map((name) => join(dir, "cells", name));
    damage(one, other);
    const { code, json } = await spine(["verify", dir, "--json"]);
    return `${code} ${json.ok} ${json.reason}`;
  };
  t.equal(await verified(() => {}), "0 true undefined");
  t.match(await verified((cell) => appendFileSync(join(cell, "spine.jsonl"), "{}\n")), /^1 false cells\/\S+: line \d+/);
  t.match(await verified((cell) => rmSync(join(cell, "blobs"), { recursive: true })), /^1 false cells\/\S+: line 1/);
  t.match(await verified((cell) => rmSync(cell, { recursive: true })), /^1 false cells\/\S+: it is missing/);
  t.match(
    await verified((cell, other) => cpSync(other, cell, { recursive: true })),
    /^1 false .* not the experiment that was recorded/,
  );
});
