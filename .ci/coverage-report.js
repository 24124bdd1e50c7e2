// Maps what V8 saw of the bundles back to the source, and merges a file's figures from all the bundles that hold it.
import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { transform } from "esbuild";
import { CoverageReport } from "monocart-coverage-reports";

const SOURCE_FOLDERS = ["src", "shell", "spine"];
const BUNDLES = ["dist/", ".tap/built/"].map((folder) => pathToFileURL(folder).href);

const isSource = (path) => SOURCE_FOLDERS.includes(path.split("/")[0]) && path.endsWith(".ts");

/** Some chunks hold only a library, or only esbuild's own code. */
const holdsSource = (url) =>
  JSON.parse(readFileSync(`${fileURLToPath(url)}.map`, "utf8")).sources.some((path) => path.endsWith(".ts"));

const report = new CoverageReport({
  name: "ralph-spine",
  outputDir: ".tap/report",
  reports: [["console-details", { metrics: ["lines", "branches", "functions"], maxCols: 120 }], "v8", "lcovonly"],
  cleanCache: true,
  entryFilter: ({ url }) => BUNDLES.some((folder) => url.startsWith(folder)) && holdsSource(url),
  sourceFilter: isSource,
  // A file that no test loads counts as not covered.
  all: {
    dir: SOURCE_FOLDERS,
    filter: (path) => path.endsWith(".ts"),
    async transformer(entry) {
      const { code, map } = await transform(entry.source, { loader: "ts", sourcemap: true, sourcefile: entry.url });
      Object.assign(entry, { source: code, sourceMap: JSON.parse(map) });
    },
  },
});
await report.addFromDir(process.env.RALPH_COVERAGE);
await report.generate();
console.log("Line by line: .tap/report/index.html");
