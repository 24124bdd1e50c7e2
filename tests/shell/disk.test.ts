import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { DiskGauge } from "../../shell/disk.js";
import { folder, write } from "../support/world.js";

const megabytes = (count) => "x".repeat(count * 2 ** 20);

t.test("a folder that outgrows its limit is noticed, though another run frees more than it takes", async (t) => {
  const [own, other] = [folder(), folder({ big: megabytes(8) })];
  const [suspected, routine] = [1, 2].map(() => new DiskGauge([own], 2 ** 20));
  t.notOk(suspected.isOver(() => 0, true));
  rmSync(other, { recursive: true });
  write(own, { big: megabytes(2) });
  t.ok(suspected.isOver(() => 0, true));
  await sleep(2100);
  t.ok(routine.isOver(() => 0));
});
