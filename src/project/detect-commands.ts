import { nodeCommands } from "./commands/node.js";
import { type Commands, ProjectFiles } from "./commands/project-files.js";
import { pythonCommands } from "./commands/python.js";

/** In order of preference. `programs` matches a judge that belongs to the toolchain. */
const TOOLCHAINS: readonly { programs: RegExp; detect(files: ProjectFiles): Commands }[] = [
  { programs: /\b(np[mx]|pnpm|yarn|node|node_modules|jest|vitest|mocha|ava)\b/, detect: nodeCommands },
  { programs: /\bcargo\b/, detect: cargoCommands },
  { programs: /\bgo test\b/, detect: goCommands },
  { programs: /\bmvnw?\b/, detect: mavenCommands },
  { programs: /\b(python[\d.]*|pytest|uv|venv|tox)\b/, detect: pythonCommands },
];

/**
 * The project's test command and how its dependencies are installed, from the files that it has. Where the user has
 * named a `judge`, the set-up is that of the toolchain which it uses.
 */
export function detectCommands(folder: string, judge?: string): Commands {
  const files = new ProjectFiles(folder);
  const found = TOOLCHAINS.map(({ programs, detect }) => ({
    isUsed: programs.test(judge ?? ""),
    commands: detect(files),
  }));
  const usual = found.find(({ commands }) => commands.judge)?.commands;
  const anySetup = found.find(({ commands }) => commands.setup)?.commands.setup;
  if (!judge)
    return usual ?? (/^test\s*:/m.test(files.text("Makefile")) ? { judge: "make test", setup: anySetup } : {});
  const used = found.filter(({ isUsed }) => isUsed);
  const setups = used.flatMap(({ commands }) => commands.setup ?? []);
  return { judge, setup: used.length > 0 ? setups.join(" && ") || undefined : (usual?.setup ?? anySetup) };
}

function cargoCommands(files: ProjectFiles): Commands {
  if (!files.has("Cargo.toml")) return {};
  // Where a workspace's root is a package too, Cargo tests only that one unless told.
  const isWorkspace = /^\[workspace\]/m.test(files.text("Cargo.toml"));
  return { judge: `cargo test --offline${isWorkspace ? " --workspace" : ""}` };
}

/** The pattern ./... stops at the edge of a module, so each module of a workspace is named. */
function goCommands(files: ProjectFiles): Commands {
  const uses = [...files.text("go.work").matchAll(/^\s*(?:use\s+)?(\.(?:\/[\w./-]*)?)\s*(?:\/\/.*)?$/gm)];
  const modules = uses.map(([, path = "."]) => path.replace(/\/$/, ""));
  if (modules.length > 0) return { judge: `go test ${modules.map((path) => `${path}/...`).join(" ")}` };
  return files.has("go.mod") ? { judge: "go test ./..." } : {};
}

function mavenCommands(files: ProjectFiles): Commands {
  if (!files.has("pom.xml")) return {};
  return { judge: `${files.has("mvnw") ? "./mvnw" : "mvn"} --batch-mode --offline test` };
}
