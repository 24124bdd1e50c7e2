import * as z from "zod";
import { runTrusted } from "../../../shell/process.js";
import { type Blobs, DocRef } from "../../../spine/blobs.js";
import { InputError } from "../../input/error.js";
import { jsonIn } from "../../input/json.js";
import { readRecords } from "../../input/records.js";

/** The texts of the issues and pull requests that a commit's message refers to. */

const Issue = z.object({
  number: z.preprocess((given) => Number(String(given).replace(/^\s*#/, "")), z.int().min(1)),
  title: z.string().default(""),
  body: z.string().nullish(),
});
type Issue = z.infer<typeof Issue>;

/** The issues of a file, or the repository in which to ask GitHub's `gh`. */
export const IssueSource = z.union([z.object({ stored: DocRef }), z.object({ ghIn: z.string() })]);
export type IssueSource = z.infer<typeof IssueSource>;

export const ISSUES_FLAG = z
  .string()
  .min(1)
  .optional()
  .describe(
    "add the issues and pull requests that a prompt refers to: `gh`, or a JSON or CSV file with number, title and body",
  );

export async function issueSourceOf(given: string, repository: string, blobs: Blobs): Promise<IssueSource> {
  if (given === "gh") {
    await askGh(repository, "repos/{owner}/{repo}");
    return { ghIn: repository };
  }
  const issues = new Map<number, Issue>();
  for await (const { where, value } of readRecords(given, Issue)) {
    if (issues.has(value.number))
      throw new InputError(`${where}: the number ${value.number} is given twice. Keep one.`);
    issues.set(value.number, value);
  }
  if (![...issues.values()].some(({ title, body }) => title || body))
    throw new InputError(`${given}: expected issues with a "title" or a "body", but none has either.`);
  return { stored: blobs.putDoc([...issues.values()].map((issue) => ({ ...issue, body: issue.body ?? "" }))) };
}

const MAX_REFERENCES = 3;
const MAX_BODY = 4000;

/** Returns a function that gives a section of Markdown for each issue that a text refers to. */
export function issueReader(source: IssueSource | undefined, blobs: Blobs): (text: string) => Promise<string[]> {
  let stored: Map<number, Issue> | undefined;
  const issueOf = async (number: number): Promise<Issue | undefined> => {
    if (!source) return undefined;
    if ("ghIn" in source)
      return jsonIn(await askGh(source.ghIn, `repos/{owner}/{repo}/issues/${number}`, [404, 410]), Issue);
    stored ??= new Map(blobs.getDoc(source.stored, z.array(Issue)).map((issue) => [issue.number, issue]));
    return stored.get(number);
  };
  return async (text) => {
    // The sections that were added earlier refer to further issues, which say nothing of this task.
    const [own = ""] = text.split(/^## #\d+/m, 1);
    const references = own.matchAll(/(?<![\w/&])(?:#|gh-|(?:[{:](?:issue|pr)[}:]`))(\d{1,9})\b/gi);
    const sections: string[] = [];
    for (const number of [...new Set([...references].map(([, digits]) => Number(digits)))].slice(0, MAX_REFERENCES)) {
      const { title, body } = (await issueOf(number)) ?? {};
      if (title || body)
        sections.push(
          `## #${number}: ${title?.replaceAll(/\s+/g, " ").trim()}\n\n${withoutTemplate(body ?? "")}`.trim(),
        );
    }
    return sections;
  };
}

/** A template leaves its comments and its checklist in the text. */
const withoutTemplate = (body: string): string =>
  body
    .slice(0, 10 * MAX_BODY)
    .replaceAll("\r\n", "\n")
    .replaceAll(/<!--[\s\S]*?(-->|$)/g, "")
    .replaceAll(/^[ \t]*[-*] \[[ xX]\].*\n?/gm, "")
    .trim()
    .slice(0, MAX_BODY);

/** Empty for one of the HTTP statuses that mean there is no such thing. */
async function askGh(repository: string, endpoint: string, absent: readonly number[] = []): Promise<string> {
  const { exitCode, stdout, stderr } = await runTrusted(["gh", "api", endpoint], repository, {
    GH_PROMPT_DISABLED: "1",
  });
  if (exitCode === 0) return stdout.toString();
  if (absent.some((status) => stderr.includes(`HTTP ${status}`))) return "";
  throw new InputError(
    exitCode === undefined
      ? "--issues gh: GitHub's gh is not installed. Install it, or give a file of issues."
      : `--issues gh: gh failed in ${repository}: ${stderr.trim().slice(0, 300)}`,
  );
}
