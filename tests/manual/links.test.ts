import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import t from "tap";
import { read } from "../support/world.js";

const pages = readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

t.test("every link in the manual leads somewhere, and the README lists every page", async (t) => {
  const broken = ["README.md", "FINDINGS.md", ...pages].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  t.same(broken, []);
  t.same(
    pages.filter((page) => !read("README.md").includes(`](${page}) |`)),
    [],
  );
});
