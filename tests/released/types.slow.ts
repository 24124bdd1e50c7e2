import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import t from "tap";
import { folder, ROOT, read } from "../support/world.js";
import { BUILD, nothingLost } from "./snapshot.js";

const ts = createRequire(import.meta.url)("typescript");
const { root = ROOT } = BUILD;

/** The package's declarations, made as `npm run prepare` makes them. `npm run build` leaves them out. */
function declarations() {
  const dir = folder({ "package.json": { type: "module" } });
  symlinkSync(join(root, "node_modules"), join(dir, "node_modules"));
  const tsc = [join(ROOT, "node_modules/.bin/tsc"), "-p", join(root, ".ci/tsconfig.types.json"), "--outDir", dir];
  execFileSync("env", ["-u", "NODE_OPTIONS", process.execPath, ...tsc]);
  return join(dir, relative("dist/types", JSON.parse(read(root, "package.json")).exports["."].types));
}

/** Each exported type, and its members as `Lab.run`. */
function typesIn(file) {
  const program = ts.createProgram([file], { module: ts.ModuleKind.NodeNext, strict: true, types: [] });
  const checker = program.getTypeChecker();
  // Neither what every string or error has, nor a private field.
  const isOwn = ({ name, declarations: [at] = [] }) =>
    /^[a-z]/i.test(name) && !(at && program.isSourceFileDefaultLibrary(at.getSourceFile()));
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).flatMap((exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    if (!(symbol.flags & ts.SymbolFlags.Type)) return [];
    const members = checker.getPropertiesOfType(checker.getDeclaredTypeOfSymbol(symbol)).filter(isOwn);
    return [exported.name, ...members.map(({ name }) => `${exported.name}.${name}`)];
  });
}

t.test("the library still has every type that was released, with its members", async (t) => {
  nothingLost(t, "types", { types: typesIn(declarations()).sort() });
});
