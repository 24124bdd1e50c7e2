import { type Store, textOf } from "../../shell/tree.js";
import { cliFile, filesFor } from "./cli-files.js";
import { numberInSettings } from "./cli-settings.js";
import type { Harness } from "./harness.js";
import type { CliLayout } from "./layouts.js";

/** Warns of harnesses whose instructions are longer than this CLI reads. What lies past that could not affect a run. */
export function cutInstructions(harnesses: readonly Harness[], cli: CliLayout | undefined, store: Store): string[] {
  if (!cli?.limit) return [];
  const { bytes: usual, file, key } = cli.limit;
  const cut = harnesses.flatMap((harness) => {
    const files = filesFor(harness.files, cli, store);
    const limit = numberInSettings(file, textOf(files.get(cliFile(cli, file)), store) ?? "", key) ?? usual;
    const entry = files.get(cliFile(cli, cli.override ?? "")) ?? files.get("AGENTS.md");
    const text = Buffer.from(textOf(entry, store) ?? "");
    return text.length > limit ? { limit, text, read: text.subarray(0, limit) } : [];
  });
  const [first, second] = cut;
  if (!first) return [];
  const isEditUnread = second && first.read.equals(second.read) && !first.text.equals(second.text);
  const longest = cut.reduce((a, b) => (b.text.length > a.text.length ? b : a));
  return [
    `Warning: ${cli.name} reads only the first ${longest.limit} bytes of AGENTS.md, which has ${longest.text.length}. ${
      isEditUnread
        ? "The versions differ only after that, so no number of tasks can show what the edit does."
        : "In real use, the rest has no effect."
    } Shorten it, or raise ${key} in ${file}.`,
  ];
}
