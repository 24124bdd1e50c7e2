import { spawn } from "node:child_process";
import { once } from "node:events";
import { evaluated, medians, row, seconds, write } from "./rig.js";

const RUNS = 200;
/** An agent and a judge for each run, and one baseline. */
const STARTS = 2 * RUNS + 1;
write({ "suite/a/task.json": { judge: "test -f done" }, "suite/a/prompt.md": "Say that you are done." });

const BARE = [
  "--unshare-all",
  "--die-with-parent",
  "--ro-bind",
  "/",
  "/",
  "--proc",
  "/proc",
  "--dev",
  "/dev",
  "/bin/sh",
  "-c",
  ":",
];
const [ours, bare] = await medians(
  3,
  async () => (await evaluated("suite", RUNS, "--agent-cmd", ": >done", "--trials", RUNS, "--jobs", 1)).wall,
  async () => {
    const began = performance.now();
    for (let start = 0; start < STARTS; start += 1) {
      const [code] = await once(spawn("bwrap", BARE, { stdio: "ignore" }), "exit");
      if (code !== 0) throw new Error("bubblewrap failed");
    }
    return (performance.now() - began) / 1000;
  },
);
row("200 sandboxed runs, one at a time", seconds(ours), `${STARTS} bare starts: ${seconds(bare)}`, ours / bare, {
  most: 2,
});
