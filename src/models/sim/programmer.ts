import type { Draws } from "../../stats/draws.js";

const PROGRAMS = [
  `// (simulated) Asks again if the answer does not run.
export async function solve({ request }, { model, submit, test }) {
  await submit(await model(request));
  const { ok, output } = await test();
  if (ok === false) return model(request + "\\n\\nAn earlier answer failed: " + output);
}`,
  `// (simulated) Asks three times, and keeps the commonest reply.
export async function solve({ request }, { model }) {
  const replies = [await model(request), await model(request), await model(request)];
  return replies[1] === replies[2] ? replies[1] : replies[0];
}`,
  `// (simulated) Has the answer put back into words, and asks again with those.
export async function solve({ request }, { model, explain }) {
  return model(request + "\\n\\nAn earlier answer means: " + (await explain(await model(request))));
}`,
  "// (simulated) A slip of the pen.\nexport async function solve( {",
];

/** As a label-free proposer, it writes one of four set programs. As the selector, it picks one with the most answers that ran. */
export function editForRole(request: string, draws: Draws): { path: string; new: string } | undefined {
  if (request.includes("Improve the program in agent.js")) return { path: "agent.js", new: draws.pick(PROGRAMS) ?? "" };
  const ran = (row: string) => row.split(" ran/").length - 1;
  const [, program, row = ""] =
    [...request.matchAll(/^- ([A-Z]+): (T1 .*)$/gm)].sort((a, b) => ran(b[0]) - ran(a[0]))[0] ?? [];
  return program
    ? { path: "choice.json", new: JSON.stringify({ program, evidence: `(simulated) ${ran(row)} of its answers ran.` }) }
    : undefined;
}
