// Who may import whom. `npm run lint` holds these rules.

/** A layer may import from those below it. */
const LAYERS = [
  ["cli/"],
  ["index.ts", "library/"],
  ["project/"],
  ["methods/"],
  ["report/"],
  ["experiment/"],
  ["lab/"],
  ["runners/"],
  ["agents/"],
  ["models/"],
  ["tasks/"],
  ["record/"],
  ["harness/"],
  ["settings/"],
  ["stats/"],
  ["input/"],
];

const inSource = (layers) => `^src/(${layers.flat().join("|").replaceAll(".", "\\.")})`;
const rule = (name, comment, from, to) => ({ name, comment, from, to, severity: "error" });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      rule(
        "imports-point-down",
        "Imports point down the list of layers in .dependency-cruiser.js. Move the code down, or pass it in.",
        { path: inSource([layer]) },
        { path: inSource(LAYERS.slice(0, index + 1)) },
      ),
    ),
    rule(
      "every-file-has-a-layer",
      "Move the file into a layer, or add its folder to the list in .dependency-cruiser.js.",
      {},
      { path: "^src/", pathNot: inSource(LAYERS) },
    ),
    rule(
      "shell-and-spine-stand-alone",
      "shell/ and spine/ import nothing from src/ or from each other.",
      { path: "^(shell|spine)/" },
      { path: "^(src|shell|spine)/", pathNot: "^$1/" },
    ),
    rule("no-circles", "Type imports and dynamic imports count too.", {}, { circular: true }),
    rule(
      "one-owner-of-processes",
      "Only shell/process.ts starts a process.",
      // silent.cjs is itself a judge, and runs inside the sandbox.
      { pathNot: ["^shell/process\\.ts$", "^shell/runners/silent\\.cjs$", "^tests/", "^poc/bench/"] },
      { path: "^(node:)?child_process$|^execa$|(^|/)node_modules/execa/" },
    ),
    rule(
      "imports-resolve",
      "The other rules cannot see an import that leads nowhere.",
      { path: "^(src|shell|spine)/" },
      { couldNotResolve: true },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^(dist|\\.tap|\\.ralph|\\.ci/(tools|toolchains)|poc/evidence|tests/fixtures)/" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default", "types"] },
    skipAnalysisNotInRules: true,
  },
};
