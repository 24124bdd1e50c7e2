import * as z from "zod";
import { selftest } from "../project/selftest/selftest.js";
import { clipped, count, table } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { JSON_SETTING } from "../settings/command.js";
import { EXIT } from "./main.js";
import { catchInterrupt } from "./signals.js";
import { print, printJson } from "./terminal.js";

export async function testSelf(argv: Arguments): Promise<void> {
  const { json } = flagsOf(z.object(JSON_SETTING), argv);
  const interrupt = catchInterrupt();
  const parts = await selftest(interrupt).catch((error) => {
    if (!interrupt.aborted) throw error;
  });
  if (!parts) return;
  const ok = parts.every((part) => part.ok);
  const faults = parts.flatMap((part) => part.faults);
  process.exitCode = ok ? EXIT.done : EXIT.no;
  if (json) return printJson({ ok, parts });
  const rows = parts.flatMap(({ part, falseAlarm, faults: own }) => [
    [part, "healthy", "", falseAlarm ? `ALARM: ${falseAlarm}` : "no alarm"],
    ...own.map(({ fault, alarm, weakenedMisses }) => [
      "",
      fault,
      weakenedMisses ? "misses it" : "STILL ALARMS",
      alarm ? `caught: ${clipped(alarm, 80)}` : "MISSED",
    ]),
  ]);
  print([
    `${ok ? "ok" : "failed"}: ${faults.filter(({ caught }) => caught).length} of ${count(faults.length, "fault")} caught, and ${count(parts.filter(({ falseAlarm }) => falseAlarm).length, "alarm")} on the unbroken instrument.`,
    ...table([["part", "state", "a weakened check", "the check"], ...rows]),
  ]);
}
