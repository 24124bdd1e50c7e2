/** Something that a failed command says it could not find. */
interface MissingItem {
  readonly missing: string;
  /** It is a module or a file, which may be the very code that the agent is to write. */
  readonly mayBeTheGoal: boolean;
}

const MISSING: readonly (readonly [pattern: RegExp, kind: string, mayBeTheGoal?: true])[] = [
  [/([^\s:]+): (?:command )?not found$/m, "the program"],
  [/^env: ['‘]?([^\s:'’]+)['’]?: No such file/m, "the program"],
  [/Missing script: "?([\w:-]+)/, "the script"],
  [/No rule to make target ['`]([^']+)'/, "the target"],
  [/python[\d.]*: No module named (\S+)/, "the module"],
  [/no matching package named `([^`]+)`|failed to download `([^`]+)`/, "the crate"],
  [/^go: downloading (\S+ \S+)/m, "the module"],
  [/offline mode and the artifact (\S+) has not been downloaded/, "the artifact"],
  [/No module named '([^']+)'/, "the module", true],
  [
    /Cannot find (?:module|package) '([^']+)'|Failed to resolve (?:import|entry for package) "([^"]+)"/,
    "the module",
    true,
  ],
  [/(?:ENOENT: no such file or directory, \w+|No such file or directory:|can't open file) '([^']+)'/, "the file", true],
  [/cannot open (\S+): No such file|(\S+): [Nn]o such file or directory$/m, "the file", true],
];

export function missingIn(output: string): MissingItem | undefined {
  const end = output.slice(-MAX_SEARCHED).replaceAll(/\S{500,}/g, "");
  for (const [pattern, kind, mayBeTheGoal = false] of MISSING) {
    const name = pattern.exec(end)?.slice(1).find(Boolean);
    if (name) return { missing: `${kind} ${name}`, mayBeTheGoal };
  }
  return undefined;
}

const MAX_SEARCHED = 200_000;

const READ_ONLY = /EROFS|[Rr]ead-only file system/;

export const isRefusedWrite = (output: string): boolean => READ_ONLY.test(output);

/**
 * Advice for things that the sandbox withholds and that cannot be tested by granting them, by the error that each
 * causes.
 */
const WITHHELD: readonly (readonly [RegExp, string])[] = [
  [/not a git repository/i, "It needs .git, which a judge never gets. Leave the tests that use git out of the judge."],
  [
    /EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|[Nn]etwork is unreachable|[Cc]onnection refused|name resolution|resolve host|UnknownHost|dial tcp/,
    'It seems to need the network, or a server on this machine: see --judge-network, or "services" in ralph.json.',
  ],
  [
    READ_ONLY,
    "It writes to a folder that is read-only in the sandbox. With bubblewrap 0.11 or later, all of a dependency folder takes writes.",
  ],
];

export const withheldIn = (output: string): string | undefined =>
  WITHHELD.find(([pattern]) => pattern.test(output))?.[1];
