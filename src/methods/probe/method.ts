import * as z from "zod";
import { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { orBundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import { describeCap } from "../../report/limits.js";
import { count } from "../../report/text.js";
import { flagsOf } from "../../settings/arguments.js";
import { total } from "../../stats/sums.js";
import { defineMethod } from "../define.js";
import { copiesIn } from "../shared/children.js";
import { SUITE_SETTINGS_BUT_HARNESS } from "../shared/settings.js";
import { ArmEnded, ProbeContract } from "./contract.js";
import { isArmOf } from "./measures.js";
import { reportProbe } from "./report.js";
import { probe } from "./run.js";
import { probeSummary } from "./summary.js";

/** Answers one question, with its control, falsifier and predictions on the spine before the first run. */
export const probeMethod = defineMethod({
  name: "probe",
  version: 1,
  contract: ProbeContract,
  steps: [ArmEnded],
  command: {
    synopsis: "probe <file>",
    describe: "answer one question, with its control, falsifier and predictions on the spine before the first run",
    settings: {
      file: z.string().describe("the probe's file; flags override it in every arm"),
      ...SUITE_SETTINGS_BUT_HARNESS,
    },
    examples: ["ralph probe poc/probes/opposed.json"],
    async run(argv, host) {
      const file = orBundled(String(argv.file));
      if (/\.[cm]?[jt]s$/i.test(file))
        throw new InputError(
          `${file}: a probe that is a script calls the library, so run it with Node. This command takes JSON.`,
        );
      const { ProbeFile } = await import("./file.js");
      const { draftProbe } = await import("./draft.js");
      await host.start(draftProbe(readJson(file, ProbeFile), file, flagsOf(Settings, argv)));
    },
  },
  policy: {
    runs: ({ arms }) => ({ children: arms.map(({ name, simulated, start }) => ({ name, simulated, start })) }),
    endedChildren: (record) => copiesIn(record.events, ArmEnded, (copy, arm) => isArmOf(record, copy, arm)),
  },
  plan({ arms, predictions, limits }) {
    const maxRuns = total(arms.map(({ runs }) => runs));
    const caps = arms.map(({ caps: own }) => own ?? { usd: limits.maxUsd, tokens: limits.maxTokens });
    const usd = caps.flatMap((own) => own.usd ?? []);
    return {
      work: `${count(arms.length, "arm")} and ${count(predictions.length, "prediction")}: at most ${count(maxRuns, "run")}`,
      maxRuns,
      budget: `${describeCap(usd.length > 0 ? total(usd) : null, total(caps.map(({ tokens }) => tokens)))}, as the sum of the arms' own caps`,
      rows: arms.map(({ name, role, model }) => [role, `${name}, ${model}`]),
    };
  },
  run: probe,
  summarize: probeSummary,
  report: reportProbe,
  showsChildren: true,
  progress: ({ arms }) => ({ status: () => count(arms.length, "arm") }),
});
