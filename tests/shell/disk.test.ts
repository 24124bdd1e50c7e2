import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { DiskLimit } from "../../shell/disk.js";
import { removeEmptyFolders, removeFolder } from "../../shell/folder.js";
import { folder, write } from "../support/world.js";

const megabytes = (count) => "x".repeat(count * 2 ** 20);

t.test("a folder that outgrows its limit is noticed, though another run frees more than it takes", async (t) => {
  const own = folder();
  const other = folder({ big: megabytes(8) });
  const [suspected, routine] = [1, 2].map(() => new DiskLimit([own], 2 ** 20));
  t.notOk(suspected.isOver(() => 0, true));
  await sleep(20);
  rmSync(other, { recursive: true });
  write(own, { big: megabytes(2) });
  t.ok(suspected.isOver(() => 0, true));
  await sleep(2100);
  t.ok(routine.isOver(() => 0));
});

t.test("a scratch folder is removed though its user took every permission from it", async (t) => {
  // Permissions do not bind root.
  const isRoot = process.geteuid() === 0;
  if (isRoot) process.seteuid(65_534);
  t.teardown(() => isRoot && process.seteuid(0));
  const dir = write(mkdtempSync(join(tmpdir(), "ralph-tests-")), { "a/b": "" });
  for (const path of ["a", "."]) chmodSync(join(dir, path), 0);
  removeFolder(dir);
  t.notOk(existsSync(dir));
});

t.test("the folders above a deleted file go as far as they are empty", async (t) => {
  const dir = folder({ "a/kept": "", "a/b/c/gone": "" });
  rmSync(join(dir, "a/b/c"), { recursive: true });
  for (const path of ["a/b/c/gone", "a/kept/b/gone"]) removeEmptyFolders(dir, path);
  t.same(readdirSync(dir, { recursive: true }), ["a", "a/kept"]);
});

t.test("the task's own files count for nothing", async (t) => {
  const own = folder({ big: megabytes(2) });
  await sleep(20);
  t.notOk(new DiskLimit([own], 2 ** 20).isOver(() => 0, true));
});
