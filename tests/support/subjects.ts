import { hash } from "node:crypto";
import { join } from "node:path";
import { simulate } from "../../src/models/sim/sim.js";
import { WIRES } from "../../src/models/wires.js";
import { adding, answering, proposal, ruledSuite } from "./evolving.js";
import { chat, roleOf, textOf } from "./provider.js";
import { folder, ralph } from "./world.js";

/** Three small experiments. Each `reply` depends on the request alone, so a call that is sent again gets the same. */

/** As in house-rules, the simulated model needs a fact from the notes. The judge is quicker. */
const houseTask = (value) => ({
  [`suite/${value}/task.json`]: { judge: "grep -qf wanted label.js" },
  [`suite/${value}/prompt.md`]: "Write `label(text)` in `label.js`.\n\n1. Put the house prefix in front.\n",
  [`suite/${value}/workspace/label.js`]: "",
  [`suite/${value}/hidden/wanted`]: value,
  [`suite/${value}/notes/fact/prefix.md`]: `The house prefix is \`${value}\`.`,
});

export const quickCohort = (settings) =>
  join(
    folder({
      ...Object.assign(...["kestrel", "plover", "siskin", "wagtail"].map(houseTask)),
      "c.json": { tasks: "suite", lineages: 1, generations: 4, revision: true, ...settings },
    }),
    "c.json",
  );

const simulated = (body) => ({ json: JSON.parse(simulate(WIRES.chat, body, hash("sha256", textOf(body))).text) });

export const SUBJECTS = {
  cohort: async () => ({ args: ["cohort", quickCohort()], reply: simulated }),
  evolve: async () => ({
    args: ["evolve", "--tasks", ruledSuite({ train: 3, validation: 6 }), "--max-runs", 150],
    reply(body) {
      if (roleOf(body) === "agent") return chat(answering(body));
      const next = ["Be brief.", "MAGIC"].find((text) => !textOf(body).includes(text));
      return chat(next ? adding(next) : proposal([], { layer: "model ability" }));
    },
  }),
  async script() {
    const suite = join(folder(), "counting");
    await ralph(["tasks", "generate", "counting", "--tokens", 60_000, "--count", 4, "--to", suite]);
    return { args: ["eval", suite, "--agent", "script"], reply: simulated };
  },
};
