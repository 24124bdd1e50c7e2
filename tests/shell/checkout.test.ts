import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { Checkout } from "../../shell/checkout.js";
import { Mirror } from "../../shell/mirror.js";
import { store, tree as treeOf } from "../support/trees.js";
import { folder, needs, read, works } from "../support/world.js";

const PYTHON = needs("python3", works("python3", "--version"));
const python = (cwd, code) => execFileSync("python3", ["-c", code], { cwd, encoding: "utf8" }).trim();

/** Reading first maps the page, so that the write causes no fault. */
const writeByMmap = (cwd, path) =>
  python(cwd, `import mmap; f = open("${path}", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0]; m[:] = b"BBBB"; m.close()`);

function inMemory(t) {
  const dir = mkdtempSync("/dev/shm/ralph-test-");
  t.teardown(() => rmSync(dir, { recursive: true }));
  return dir;
}

function checkoutIn(parent, files) {
  mkdirSync(join(parent, "work"));
  const checkout = new Checkout(join(parent, "work"), store);
  const tree = treeOf(files);
  checkout.setTree(tree);
  return { checkout, tree, dir: checkout.dir };
}

const TMPFS = { ...PYTHON, ...needs("/dev/shm", existsSync("/dev/shm")) };

t.test("on a tmpfs, a write through mmap is seen by a scan, and is undone by cleaning", TMPFS, async (t) => {
  const { checkout, tree, dir } = checkoutIn(inMemory(t), { "a/data": "AAAA" });
  writeByMmap(dir, "a/data");
  t.ok(checkout.clean());
  checkout.setTree(tree);
  t.equal(read(dir, "a/data"), "AAAA");
  writeByMmap(dir, "a/data");
  t.equal(store.text(checkout.scan(() => false).tree.get("a/data").file), "BBBB");
});

t.test("on a tmpfs, a write through mmap to the copy of a dependency is undone", TMPFS, async (t) => {
  const dir = inMemory(t);
  const target = join(dir, "node_modules");
  const mirror = new Mirror(folder({ "runner.js": "AAAA" }), "node_modules", join(dir, "idle"));
  for (const write of [false, true, false]) {
    mirror.placeAt(target);
    t.equal(read(target, "runner.js"), "AAAA");
    if (write) writeByMmap(target, "runner.js");
    mirror.takeBack(target);
  }
});

/** A default ACL under which no new file is executable. */
const SET_ACL = `import os, struct
acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", tag, mode, 0xffffffff) for tag, mode in [(1, 6), (4, 4), (32, 4)])
for folder in [".", "bin"]: os.setxattr(folder, "system.posix_acl_default", acl); open(folder + "/later", "w")`;
const LIST = 'import os; print([os.listxattr(each) for each in [".", "bin", "bin/deep", "other"]])';

for (const scans of [false, true]) {
  t.test(
    `a folder's ACL does not outlast cleaning${scans ? ", also after a second command" : ""}`,
    PYTHON,
    async (t) => {
      const { checkout, tree, dir } = checkoutIn(folder(), { "bin/deep/a": "1", "bin/b": "2", "other/c": "3" });
      const attributes = python(dir, LIST);
      const inodes = () => ["bin/deep/a", "bin/b", "other"].map((path) => statSync(join(dir, path)).ino);
      const before = inodes();
      python(dir, SET_ACL);
      t.not(python(dir, LIST), attributes);
      if (scans) checkout.setTree(checkout.scan(() => true).tree);
      for (const _ of [1, 2]) {
        t.ok(checkout.clean());
        checkout.setTree(tree);
      }
      t.equal(python(dir, LIST), attributes);
      t.same(inodes(), before, "what was not touched is not written again");
    },
  );
}
