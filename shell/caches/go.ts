import { existsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { runTrusted } from "../process.js";
import { type CacheRequest, canBeShown, type SharedCache } from "./shared-cache.js";

const MODULES = "go/pkg/mod";
const BUILDS = ".cache/go-build";

/** Shares Go's modules and its build cache, without which every run of the judge would compile the standard library. */
export function goCachePreparer(): (request: CacheRequest) => Promise<SharedCache> {
  let asked: Promise<string[]> | undefined;
  return async (request) => {
    const { dirs } = request;
    if (dirs.checkout.named("go.mod").length === 0)
      return { inHome: [{ source: process.env.GOMODCACHE ?? join(homedir(), MODULES), path: MODULES }] };
    asked ??= askGo("GOMODCACHE", "GOCACHE");
    const [modules, builds] = (await asked).map((path) => (isAbsolute(path) && existsSync(path) ? path : undefined));
    const warm = builds ? buildCache(builds, request) : {};
    // A package's path is part of its key in the build cache, so the modules must appear at their usual path.
    const keepsPath = modules && canBeShown(modules, request);
    return {
      shown: keepsPath ? [modules] : [],
      inHome: [...(modules ? [{ source: modules, path: MODULES }] : []), ...(warm.inHome ?? [])],
      variables: { ...(keepsPath && { GOMODCACHE: modules }), ...warm.variables },
    };
  };
}

async function askGo(...names: string[]): Promise<string[]> {
  const { stdout } = await runTrusted(["go", "env", ...names], "/", { GOTOOLCHAIN: "local" });
  return stdout.toString().split("\n");
}

function buildCache(source: string, { dirs, home, protection, hasOwnSystem }: CacheRequest): SharedCache {
  if (protection === "overlay") return { inHome: [{ source, path: BUILDS, takesWrites: true }] };
  if (hasOwnSystem) return {};
  const program = ".go-cache.cjs";
  const usersCache = ".cache/go-build-lent";
  writeFileSync(join(dirs.home, program), CACHE_PROGRAM);
  const words = [process.execPath, ...[program, usersCache, ".cache/go-build-own"].map((path) => join(home, path))];
  return {
    inHome: [{ source, path: usersCache }],
    variables: { GOCACHEPROG: words.map((word) => `"${word}"`).join(" ") },
  };
}

/**
 * From 1.24 on, Go can leave its cache to a program: see "go doc cmd/go/internal/cacheprog". This one reads the
 * sandbox's own entries and then the user's, and writes only the sandbox's. Both are in Go's layout, where a file ID-a
 * names the output of an action and ID-d holds an output.
 */
const CACHE_PROGRAM = `
const fs = require("node:fs");
const [shared, own] = process.argv.slice(2);
const hex = (id) => Buffer.from(id, "base64").toString("hex");
const fileOf = (cache, id, kind) => cache + "/" + id.slice(0, 2) + "/" + id + "-" + kind;
const reply = (message) => process.stdout.write(JSON.stringify(message) + "\\n");

function get(cache, action) {
  try {
    const [, , output, size, nanoseconds] = fs.readFileSync(fileOf(cache, action, "a"), "latin1").trim().split(/ +/);
    const DiskPath = fileOf(cache, output, "d");
    const stat = fs.statSync(DiskPath);
    if (!stat.isFile() || stat.size !== Number(size)) return undefined;
    const OutputID = Buffer.from(output, "hex").toString("base64");
    return { OutputID, Size: stat.size, Time: new Date(nanoseconds / 1e6), DiskPath };
  } catch {}
}

// Several go commands may share the cache, so a file appears whole or not at all.
function write(file, content) {
  fs.mkdirSync(require("node:path").dirname(file), { recursive: true });
  fs.writeFileSync(file + process.pid, content);
  fs.renameSync(file + process.pid, file);
  return file;
}

function put({ ID, ActionID, OutputID }, body) {
  const action = hex(ActionID);
  const output = hex(OutputID);
  const DiskPath = write(fileOf(own, output, "d"), body);
  write(fileOf(own, action, "a"), ["v1", action, output, body.length, Date.now() + "000000"].join(" "));
  reply({ ID, DiskPath });
}

let awaitingBody;
reply({ ID: 0, KnownCommands: ["get", "put", "close"] });
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (line === "") return;
  const message = JSON.parse(line);
  const { ID, Command, ActionID, BodySize } = message;
  if (typeof message === "string") put(awaitingBody, Buffer.from(message, "base64"));
  else if (Command === "get") reply({ ID, ...(get(own, hex(ActionID)) ?? get(shared, hex(ActionID)) ?? { Miss: true }) });
  else if (Command === "close") reply({ ID });
  else if (BodySize) awaitingBody = message;
  else put(message, Buffer.alloc(0));
});
`;
