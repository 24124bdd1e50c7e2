import { appendFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { buildSource, loadSource } from "../source.js";
import { command, evaluated, medians, provider, row, seconds, suiteOf, timed, write } from "./rig.js";

// The events of a real evaluation, over and over on one chain. They name its 200 runs' blobs.
const EVENTS = 1_000_000;
const { dir } = await evaluated(await suiteOf(200), 200, ...(await provider()).flags);
const file = join(dir, "spine.jsonl");
const [first, ...rest] = readFileSync(file, "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const { link, START } = await loadSource("spine/chain.ts");
rmSync(file);
for (let [seq, head, lines] = [1, START.head, []]; seq <= EVENTS; seq += 1) {
  const line = link(head, { ...(seq === 1 ? first : rest[seq % rest.length]), seq });
  head = line.slice(9, 73);
  if (lines.push(`${line}\n`) === 10_000) appendFileSync(file, lines.splice(0).join(""));
}

write({
  "peak.cjs":
    'process.on("exit", () => require("node:fs").writeFileSync("peak.txt", String(process.resourceUsage().maxRSS)));',
  "bare.mjs": `import { createReadStream } from "node:fs"; import { createInterface } from "node:readline"; import { once } from "node:events";
await once(createInterface({ input: createReadStream(process.argv[2]) }).on("line", JSON.parse), "close");`,
  "schemas.mjs": `import { verify } from ${JSON.stringify(await buildSource("spine/verify.ts"))};
import { parseEvent } from ${JSON.stringify(await buildSource("src/record/parse-event.ts"))};
if (!verify(process.argv[2], undefined, parseEvent).ok) process.exit(1);`,
});
const peaks = [];
const peaking =
  (index, ...args) =>
  async () => {
    const { wall } = await timed([process.execPath, "-r", "./peak.cjs", ...args]);
    peaks[index] = Math.max(peaks[index] ?? 0, Math.round(readFileSync("peak.txt", "utf8") / 1024));
    return wall;
  };
const [bare, ...ours] = await medians(
  3,
  peaking(2, "bare.mjs", file),
  peaking(0, command("spine")[1], "verify", dir),
  peaking(1, "schemas.mjs", dir),
);
const works = [
  `\`spine verify\` of 1,000,000 events (${Math.round(statSync(file).size / 1e6)} MB)`,
  "the same, with each event checked against its type's schema",
];
for (const [index, work] of works.entries())
  row(
    work,
    `${seconds(ours[index])}, in ${peaks[index]} MB`,
    `\`JSON.parse\` of each line: ${seconds(bare)}`,
    ours[index] / bare,
    { most: 2 },
  );
