import { stripVTControlCharacters } from "node:util";
import { readCargo } from "./cargo.js";
import { readGo } from "./go.js";
import { readJest } from "./jest.js";
import { readJunit } from "./junit.js";
import { readNextest } from "./nextest.js";
import { readNodeSpec } from "./node-spec.js";
import { merged, type Report, type ReportReader } from "./result.js";
import { readTap } from "./tap.js";
import { readCargoVersion1, readGoVersion1 } from "./version-1.js";

const READERS: readonly ReportReader[] = [readTap, readNodeSpec, readJunit, readGo, readCargo, readNextest];
const READERS_OF_VERSION_1 = [readTap, readNodeSpec, readJunit, readGoVersion1, readCargoVersion1];

/**
 * The tests named in a judge's output and in the report files that it wrote. Every format is read, so text that
 * imitates one cannot hide the failures in another. `namesTestFile` tells a file's load result from a test.
 */
export function readReport(
  output: string,
  files: readonly string[],
  namesTestFile: (name: string) => boolean,
  version?: 1,
): Report | undefined {
  const text = stripVTControlCharacters(output).replaceAll("\r\n", "\n");
  const report = merged([
    ...(version === 1 ? READERS_OF_VERSION_1 : READERS).map((read) => read(text)),
    ...files.map((file) => readJest(file) ?? readJunit(file)),
  ]);
  return (
    report && {
      ...report,
      results: report.results.map((result) =>
        result.kind === "test" && namesTestFile(result.name) ? { ...result, kind: "load" } : result,
      ),
    }
  );
}
