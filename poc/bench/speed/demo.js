import { command, medians, row, seconds, timed } from "./rig.js";

const [wall] = await medians(3, async () => (await timed([...command("ralph"), "demo"])).wall);
row("`ralph demo`", seconds(wall), "", wall, { most: 10, unit: "s" });
