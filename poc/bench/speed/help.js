import { command, medians, row, seconds, timed, write } from "./rig.js";

write({ "empty.js": "" });
const [ours, empty] = await medians(
  21,
  async () => (await timed([...command("ralph"), "--help"])).wall,
  async () => (await timed([process.execPath, "empty.js"])).wall,
);
row("`ralph --help`", seconds(ours), `an empty Node: ${seconds(empty)}`, ours / empty, { most: 4 });
