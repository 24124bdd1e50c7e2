import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { command, evaluated, medians, provider, row, seconds, suiteOf, timed } from "./rig.js";

const { flags } = await provider();
const dirs = [];
for (const runs of [10_000, 1000]) dirs.push((await evaluated(await suiteOf(runs), runs, ...flags, "--jobs", 16)).dir);

const spine = async (...args) => (await timed([...command("spine"), ...args])).wall;
const WORKS = {
  /** As after a kill ten events before the end. */
  resume(dir) {
    const file = join(dir, "spine.jsonl");
    writeFileSync(file, `${readFileSync(file, "utf8").split("\n").slice(0, -11).join("\n")}\n`);
    return spine("replay", dir, "--resume");
  },
  replay: (dir) => spine("replay", dir),
  report: (dir) => spine("report", dir, "--to", "report.html"),
};
for (const [name, work] of Object.entries(WORKS)) {
  const [large, small] = await medians(3, ...dirs.map((dir) => () => work(dir)));
  row(`${name} of 10,000 runs`, seconds(large), `of 1,000: ${seconds(small)}`, large / small, { most: 12 });
}
