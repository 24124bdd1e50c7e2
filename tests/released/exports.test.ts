import { join } from "node:path";
import { pathToFileURL } from "node:url";
import t from "tap";
import { ROOT } from "../support/world.js";
import { BUILD, nothingLost } from "./snapshot.js";

t.test("the library still exports every value that was released", async (t) => {
  const library = await import(pathToFileURL(join(BUILD.root ?? ROOT, "dist/index.js")).href);
  nothingLost(t, "exports", { values: Object.keys(library).sort() });
});
