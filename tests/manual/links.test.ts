import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import t from "tap";
import { read } from "../support/world.js";
import { MANUAL_FILES, PAGES } from "./pages.js";

const PARTS = ["start", "use", "research", "reference", "explanation"];

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

t.test("every link in the manual leads somewhere, and the README lists every page", async (t) => {
  const broken = ["README.md", "FINDINGS.md", ...PAGES].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  t.same(broken, []);
  t.same(
    PAGES.filter((page) => !read("README.md").includes(`](${page}) |`)),
    [],
  );
});

t.test("every page lies in one of the manual's five parts", async (t) => {
  t.same(new Set(MANUAL_FILES.map((path) => dirname(path))), new Set(PARTS.map((part) => `docs/${part}`)));
});
