import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, sep } from "node:path";

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** The real paths of those of `paths` that exist. */
export const realPaths = (paths: readonly string[]): string[] =>
  paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));

/** The system's programs and libraries, and only those parts of /etc that they need. */
export function systemFolders(): string[] {
  const etc = readdirSync("/etc").filter((name) => NEEDED_IN_ETC.test(name));
  const folders = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/etc/ssl/certs"];
  return [...folders, ...etc.map((name) => join("/etc", name)), ...MAVEN_ETC.needed].filter((path) => existsSync(path));
}

/** Debian's mvn cannot start without these. The settings.xml beside them may hold passwords. */
export const MAVEN_ETC = { folder: "/etc/maven", needed: ["/etc/maven/m2.conf", "/etc/maven/logging"] };

/** The folders of PATH, and the running Node's own. */
export function searchPath(): string[] {
  const folders = [...(process.env.PATH ?? "").split(delimiter), dirname(process.execPath)];
  return [
    ...new Set(folders.filter((folder) => isAbsolute(folder) && existsSync(folder)).map((folder) => join(folder, "."))),
  ];
}

/** What must be mounted for the programs in these folders to run. Never the home itself, which holds credentials. */
export function toolchainFolders(programFolders: readonly string[]): string[] {
  const real = programFolders.map((folder) => realpathSync(folder));
  const folders = [...programFolders, ...real].map(installRoot).concat(Object.values(toolchainVariables()));
  return [...new Set(folders)].filter((folder) => !isShared(folder));
}

/** Version managers look for their toolchains under the home, which is empty in a sandbox, unless told where. */
export function toolchainVariables(): Record<string, string> {
  const places = {
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    JAVA_HOME: process.env.JAVA_HOME,
    GOROOT: process.env.GOROOT,
  };
  return Object.fromEntries(
    Object.entries(places).flatMap(([name, path]) =>
      path && isAbsolute(path) && existsSync(path) ? [[name, path]] : [],
    ),
  );
}

/** What a command with a network needs to use it: name servers, the user's proxy and certificates, and mirrors. */
export function networkAccess(): { variables: Record<string, string | undefined>; files: string[] } {
  const named = (pattern: RegExp) => Object.entries(process.env).filter(([name]) => pattern.test(name));
  const certificates = named(/^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|PIP_CERT)$/);
  const files = ["/etc/resolv.conf", "/etc/pki", "/etc/ssl/cert.pem", ...certificates.map(([, path = ""]) => path)];
  return {
    variables: Object.fromEntries([
      ...certificates,
      ...named(/^((https?|no)_proxy|(npm_config|corepack_npm)_registry|(pip|uv)_index_url|goproxy)$/i),
    ]),
    files: [...new Set(files)].filter(
      (path) => isAbsolute(path) && existsSync(path) && !isWithin("/etc/ssl/certs", path),
    ),
  };
}

/** Where a program on PATH really is. */
export function findProgram(name: string): string | undefined {
  const found = searchPath()
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
  return found && realpathSync(found);
}

/** What must be mounted for one program: the node_modules that it is in, or else the file alone. */
export const programFolder = (program: string): string => /^.*?\/node_modules(?=\/)/.exec(program)?.[0] ?? program;

/** The folder of the interpreter that a Python virtual environment links to, if `folder` is one. */
export function interpreterFolders(folder: string): string[] {
  const file = join(folder, "pyvenv.cfg");
  // A real pyvenv.cfg is a small file. Reading a named pipe would never end.
  const isReal = existsSync(file) && statSync(file).isFile() && statSync(file).size <= 65_536;
  const home = isReal ? /^home\s*=\s*(.+)$/m.exec(readFileSync(file, "utf8"))?.[1]?.trim() : undefined;
  return home && existsSync(home) ? [home] : [];
}

/** What must be mounted for one Python: its environment, and the installation that it links to. */
export function pythonFolders(python: string | undefined): string[] {
  if (!python) return [];
  const bin = dirname(python);
  return toolchainFolders([bin, dirname(realpathSync(python)), ...interpreterFolders(dirname(bin))]);
}

const NEEDED_IN_ETC =
  /^(alternatives|ld\.so\..*|hosts|nsswitch\.conf|localtime|os-release|services|protocols|mime\.types|fonts|java.*|python3.*|perl|php|R)$/;

/** The folder to mount for a folder on PATH. PREFIX/bin often needs PREFIX/lib, as with nvm, pyenv and conda. */
function installRoot(folder: string): string {
  const parent = dirname(folder);
  if (basename(folder) === ".bin" && basename(parent) === "node_modules") return parent;
  const isPrefix =
    /^(bin|shims)$/.test(basename(folder)) && ["lib", "libexec"].some((name) => existsSync(join(parent, name)));
  // A git project may have bin/ and lib/ too, and must stay hidden, as its history may hold the solutions. pyenv and
  // Homebrew are also git clones, and are recognised by their folders.
  const isProject =
    existsSync(join(parent, ".git")) && !["versions", "shims", "Cellar"].some((name) => existsSync(join(parent, name)));
  return isPrefix && !isProject && !isShared(parent) ? parent : folder;
}

const isShared = (folder: string): boolean =>
  [join(homedir(), ".local"), tmpdir(), process.cwd()].some((shared) => isWithin(folder, shared)) && folder !== "/usr";
