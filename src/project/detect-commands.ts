import { existsSync } from "node:fs";
import { join } from "node:path";
import { readBytes } from "../input/text.js";
import type { Config } from "./config.js";

/** The project's test command and how its dependencies are installed, from the files that it has. */
export function detectCommands(folder: string): Pick<Config, "judge" | "setup"> {
  const has = (name: string) => existsSync(join(folder, name));
  const text = (name: string) => (has(name) ? String(readBytes(join(folder, name))) : "");

  if (hasTestScript(text("package.json"))) {
    if (has("pnpm-lock.yaml")) return { judge: "pnpm test", setup: "pnpm install --frozen-lockfile" };
    if (has("yarn.lock")) return { judge: "yarn test", setup: "yarn install --frozen-lockfile" };
    const needsNone = !/ependencies"/.test(text("package.json"));
    return { judge: "npm test", setup: needsNone ? undefined : has("package-lock.json") ? "npm ci" : "npm install" };
  }
  if (has("Cargo.toml")) return { judge: "cargo test --offline" };
  if (has("go.mod")) return { judge: "go test ./..." };
  if (
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py", "requirements.txt"].some(has)
  ) {
    const environment = [".venv", "venv"].find((name) => has(`${name}/pyvenv.cfg`));
    if (!environment) return { judge: "python3 -m pytest" };
    const installs = [
      has("requirements.txt") && "-r requirements.txt",
      (has("pyproject.toml") || has("setup.py")) && "-e .",
      "pytest",
    ]
      .filter(Boolean)
      .join(" ");
    return {
      judge: `${environment}/bin/python -m pytest`,
      setup: `python3 -m venv ${environment} && ${environment}/bin/pip install ${installs}`,
    };
  }
  return /^test\s*:/m.test(text("Makefile")) ? { judge: "make test" } : {};
}

/** `npm init` writes one that only fails, and also a "test" among its "directories". */
function hasTestScript(manifest: string): boolean {
  try {
    const script: unknown = JSON.parse(manifest.trim()).scripts.test;
    return typeof script === "string" && !script.startsWith('echo "Error: no test');
  } catch {
    return false;
  }
}
