/** Where an agent looks for its instructions and skills. */
export interface Layout {
  readonly instructions: string;
  readonly skills: string;
}

export const USUAL_LAYOUT: Layout = { instructions: "AGENTS.md", skills: ".agents/skills" };

/** All that a coding CLI reads from a repository. */
export interface CliLayout extends Layout {
  readonly name: string;
  /** The other folders in which it finds skills. */
  readonly otherSkills: readonly string[];
  /** The file that it reads in place of an AGENTS.md beside it. */
  readonly override?: string;
  /** How many bytes of instructions it reads, unless this key of this settings file says otherwise. */
  readonly limit?: { readonly bytes: number; readonly file: string; readonly key: string };
  /** Whether `@path` in its instructions takes in that file. */
  readonly hasImports?: boolean;
  /** Its rules, subagents, commands and the like. Never its plugins, which are code that could change the model. */
  readonly files: RegExp;
  /** Its settings files, each with the keys that only choose or hold instructions. */
  readonly settings: readonly (readonly [file: RegExp, keys: readonly string[]])[];
}

const CODEX_PROMPT_KEYS = ["developer_instructions", "model_instructions_file", "personality"];

export const CLI_LAYOUTS = {
  claude: {
    name: "claude",
    instructions: "CLAUDE.md",
    skills: ".claude/skills",
    otherSkills: [],
    hasImports: true,
    files: /(^|\/)(CLAUDE\.local\.md$|\.claude\/(?!worktrees\/|[^/]*\.json$))/,
    settings: [[/^\.claude\/settings(\.local)?\.json$/, ["agent", "claudeMdExcludes", "language", "outputStyle"]]],
  },
  codex: {
    name: "codex",
    ...USUAL_LAYOUT,
    otherSkills: [".codex/skills"],
    override: "AGENTS.override.md",
    limit: { bytes: 32 * 1024, file: ".codex/config.toml", key: "project_doc_max_bytes" },
    files: /^\.codex\/.*\.md$/,
    settings: [
      [
        /^\.codex\/config\.toml$/,
        [...CODEX_PROMPT_KEYS, "agents", "project_doc_fallback_filenames", "project_doc_max_bytes"],
      ],
      [/^\.codex\/.*\.toml$/, [...CODEX_PROMPT_KEYS, "name", "description", "nickname_candidates"]],
    ],
  },
  opencode: {
    name: "opencode",
    ...USUAL_LAYOUT,
    otherSkills: [".claude/skills", ".opencode/skills"],
    files: /^\.opencode\/(skill\/|.*\.(md|txt)$)/,
    settings: [
      [/^(\.opencode\/)?opencode\.jsonc?$/, ["$schema", "agent", "command", "default_agent", "instructions", "skills"]],
    ],
  },
  pi: {
    name: "pi",
    ...USUAL_LAYOUT,
    otherSkills: [".pi/skills"],
    override: "AGENTS.override.md",
    files: /^\.pi\/(?!(extensions|git|npm)\/).*\.md$/,
    settings: [[/^\.pi\/settings\.json$/, ["prompts", "skills"]]],
  },
} satisfies Record<string, CliLayout>;

/** Undefined for an agent that is no CLI. */
export const cliLayoutOf = (agent: string | undefined): CliLayout | undefined =>
  Object.values(CLI_LAYOUTS).find(({ name }) => name === agent);

/** Where an agent looks for one of a harness's files, if that is instructions or a part of a skill. */
export function usualPlaceOf(name: string, { instructions, skills }: Layout): string | undefined {
  const [isInstructions, folder = ""] = /^(?:nested\/(.+\/))?AGENTS\.md$/s.exec(name) ?? [];
  if (isInstructions) return folder + instructions;
  return name.startsWith("skills/") ? skills + name.slice("skills".length) : undefined;
}
