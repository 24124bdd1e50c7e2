import { overlay, sorted, type Tree } from "../../shell/tree.js";
import { isInstructionFile } from "../harness/instructions.js";
import { type Layout, USUAL_LAYOUT } from "./clis/cli.js";
import type { Desk } from "./desk.js";

const SKILLS = `${USUAL_LAYOUT.skills}/`;

/** The workspace with a harness's instructions and skills in place of its own, where this agent looks for them. */
export function withHarness(workspace: Tree, files: Tree, { instructions, skills }: Layout): Tree {
  const lent = [...files].flatMap(([path, entry]) => {
    const [, folder] = /^(?:nested\/(.+\/)|())AGENTS\.md$/.exec(path)?.map((part) => part ?? "") ?? [];
    if (folder !== undefined) return [[folder + instructions, entry] as const];
    return path.startsWith("skills/") ? [[skills + path.slice("skills".length), entry] as const] : [];
  });
  return overlay(new Map([...workspace].filter(([path]) => !isInstructionFile(path))), new Map(lent));
}

/** What a built-in agent reads from its desk before it starts. One that has no tools gets its skills whole. */
export function instructionsOn(desk: Desk, skills: "whole" | "listed" | "none"): string[] {
  const described = sorted(desk.tree)
    .filter(([path]) => skills !== "none" && path.startsWith(SKILLS) && path.endsWith("/SKILL.md"))
    .map(([path]) => {
      const text = desk.read(path) ?? "";
      const purpose = /^description: *(.+)/m.exec(text)?.[1] ?? text.trim().split("\n", 1)[0];
      return skills === "whole" ? text.trim() : `Skill, to read when it applies: ${path}: ${purpose}`;
    });
  return [desk.read("AGENTS.md")?.trim() ?? "", ...described].filter(Boolean);
}
