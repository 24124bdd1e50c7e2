import { sorted } from "../../shell/tree.js";
import { USUAL_LAYOUT } from "../harness/layouts.js";
import type { Workspace } from "./workspace.js";

const SKILLS = `${USUAL_LAYOUT.skills}/`;

/**
 * The instructions and skills that a built-in agent reads from its workspace at the start. An agent without tools needs
 * its skills "whole".
 */
export function instructionsFor(workspace: Workspace, skills: "whole" | "listed" | "none"): string[] {
  const described = sorted(workspace.tree)
    .filter(([path]) => skills !== "none" && path.startsWith(SKILLS) && path.endsWith("/SKILL.md"))
    .map(([path]) => {
      const text = workspace.read(path) ?? "";
      const purpose = /^description: *(.+)/m.exec(text)?.[1] ?? text.trim().split("\n", 1)[0];
      return skills === "whole" ? text.trim() : `Skill, to read when it applies: ${path}: ${purpose}`;
    });
  return [workspace.read("AGENTS.md")?.trim() ?? "", ...described].filter(Boolean);
}
