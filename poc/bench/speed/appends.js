import { mkdtempSync } from "node:fs";
import { loadSource } from "../source.js";
import { medians, row } from "./rig.js";

const { Writer } = await loadSource("spine/writer.ts");

/** Events a second. Each run waits until its event is on disk, so a run alone gets one sync for each. */
async function rate(runs, each) {
  const writer = await Writer.open(mkdtempSync("spine-"), () => {});
  const began = performance.now();
  await Promise.all(
    Array.from({ length: runs }, async (_, run) => {
      for (let step = 0; step < each; step += 1)
        await writer.append("tool.used", { key: `${run}/${step}`, text: "x".repeat(300) });
    }),
  );
  const elapsed = (performance.now() - began) / 1000;
  await writer.close();
  return (runs * each) / elapsed;
}

const [many, one] = await medians(
  5,
  () => rate(64, 500),
  () => rate(1, 2000),
);
const perSecond = (value) => `${(Math.round(value / 100) * 100).toLocaleString("en")} a second`;
row("appends from 64 runs", perSecond(many), `one sync for each: ${perSecond(one)}`, many / one, { least: 10 });
