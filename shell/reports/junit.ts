import { XMLParser, XMLValidator } from "fast-xml-parser";
import { merged, nested, type Report, type ReportReader, type TestResult } from "./result.js";

/** JUnit XML, alone or among other output. */
export const readJunit: ReportReader = (text) => {
  const reports: Report[] = [];
  const opening = /<(testsuites?)[\s>]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const closing = `</${match[1]}>`;
    // A lone suite may hold further suites, so it ends at the last such tag.
    const end = match[1] === "testsuites" ? text.indexOf(closing, match.index) : text.lastIndexOf(closing);
    if (end < match.index) break;
    opening.lastIndex = end + closing.length;
    reports.push(
      readDocument(`<all>${text.slice(match.index, opening.lastIndex).replaceAll(/<\?xml[^>]*>/g, "")}</all>`),
    );
  }
  return merged(reports);
};

export const isJunit = (text: string): boolean => /<testsuites?[\s>]/.test(text);

interface Element {
  readonly [tag: string]: Element[] | Record<string, string> | undefined;
}

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "",
  attributesGroupName: "@",
  processEntities: false,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  stopNodes: ["*.system-out", "*.system-err"],
});

function readDocument(xml: string): Report {
  try {
    if (XMLValidator.validate(xml) === true)
      return { results: resultsIn(parser.parse(xml).all[0], ""), incomplete: false };
  } catch {} // Nested too deeply for the parser: as unreadable as broken XML.
  return { results: [], incomplete: true };
}

const children = (element: Element, tag: string): Element[] => (Array.isArray(element[tag]) ? element[tag] : []);

function attribute(element: Element | undefined, name: string): string {
  const attributes = element?.["@"];
  return (Array.isArray(attributes) ? undefined : attributes?.[name]) ?? "";
}

function resultsIn(element: Element, group: string): TestResult[] {
  return [
    ...children(element, "testsuites").flatMap((suites) => resultsIn(suites, group)),
    ...children(element, "testsuite").flatMap((suite) => resultsIn(suite, nested(group, attribute(suite, "name")))),
    ...children(element, "testcase").map((test): TestResult => {
      const name = attribute(test, "name");
      const owner = attribute(test, "classname");
      if (attribute(children(test, "error")[0], "message") === "collection failure")
        return { name, status: "fail", kind: "load" };
      const failed = children(test, "failure").length + children(test, "error").length > 0;
      const status = children(test, "skipped").length > 0 ? "skip" : failed ? "fail" : "pass";
      // node:test gives every case the class "test".
      return { name: nested(group, nested(owner === "test" ? "" : owner, name)), status, kind: "test" };
    }),
  ];
}
