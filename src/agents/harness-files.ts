import { sorted } from "../../shell/tree.js";
import { bodyOf, fieldOf } from "../harness/front-matter.js";
import { isInstructionFile } from "../harness/instructions.js";
import { USUAL_LAYOUT } from "../harness/layouts.js";
import { JUDGE_VERSION } from "../tasks/judge-rules.js";
import type { Workspace } from "./workspace.js";

const SKILLS = `${USUAL_LAYOUT.skills}/`;

/**
 * The instructions and skills that a built-in agent reads from its workspace at the start. An agent without tools needs
 * its skills "whole".
 */
export function instructionsFor(
  workspace: Workspace,
  skills: "whole" | "listed" | "none",
  judgeVersion = JUDGE_VERSION,
): string[] {
  const described = sorted(workspace.tree)
    .filter(([path]) => skills !== "none" && path.startsWith(SKILLS) && path.endsWith("/SKILL.md"))
    .map(([path]) => {
      const text = workspace.read(path) ?? "";
      return skills === "whole"
        ? text.trim()
        : `Skill, to read when it applies: ${path}: ${purposeOf(text, judgeVersion)}`;
    });
  return [workspace.read("AGENTS.md")?.trim() ?? "", ...described].filter(Boolean);
}

/** The instructions and the whole of each skill, as one text. */
export const wholeInstructions = (workspace: Workspace): string => instructionsFor(workspace, "whole").join("\n\n");

/** The paths of a workspace's files, in order, without its instructions and skills. */
export const ordinaryPaths = ({ tree }: Workspace): string[] =>
  sorted(tree)
    .map(([path]) => path)
    .filter((path) => !isInstructionFile(path));

/** A skill's description, on one line. Version 1 ignored YAML's wrapped values, and its experiments must re-execute. */
export function purposeOf(skill: string, judgeVersion: number): string {
  const firstLine = (text: string) => /^description: *(.+)/m.exec(text)?.[1] ?? text.trim().split("\n", 1)[0] ?? "";
  if (judgeVersion === 1) return firstLine(skill);
  return fieldOf(skill, "description")?.replaceAll(/\s+/g, " ") || firstLine(bodyOf(skill));
}
