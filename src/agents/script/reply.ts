import { parse } from "@babel/parser";
import { LATEST_READER } from "../replies/reader.js";

/** From a model's reply to the script that is run. */

export interface Found {
  readonly script: string;
  /** What else the reply holds, but for words of introduction. */
  readonly after: "fabricated" | "trailing" | undefined;
}

const OPENING = /^ {0,3}(`{3,}) *(?:(?:js|javascript|mjs|node|ts|typescript) *)?\n/im;
const OUTPUT_LINE =
  /^[ \t]*(?:[*#>]+ *)?(?:output|result|feedback|observation|returns?|stdout|answer)\b[* ]*:|^[ \t]*(?:=>|<(?:output|result|feedback|tool_response))/im;

/** The first code block, or else the whole reply if that is a program which does something. */
export function scriptIn(reply: string, reader = LATEST_READER): Found | undefined {
  const text = reader.withoutThoughts(reply).replaceAll("\r\n", "\n");
  const opening = OPENING.exec(text);
  if (!opening || /^ {0,3}```/m.test(text.slice(0, opening.index))) return bareScriptIn(text);
  const body = text.slice(opening.index + opening[0].length);
  const closing = new RegExp(`^ {0,3}\`{${opening[1]?.length},}[ \t]*$`, "m").exec(body);
  const script = body.slice(0, closing?.index).trim();
  const rest = closing ? body.slice(closing.index + closing[0].length) : "";
  return script ? { script, after: restOf(text.slice(0, opening.index), rest.trim()) } : undefined;
}

/** "Output: 3" is JavaScript too, so the reply is first tried without such lines. */
function bareScriptIn(text: string): Found | undefined {
  const output = OUTPUT_LINE.exec(text);
  for (const end of output ? [output.index, text.length] : [text.length]) {
    const script = text.slice(0, end).trim();
    if (/[(=.[]/.test(script) && !script.startsWith("``") && "program" in parsed(script))
      return { script, after: restOf("", text.slice(end).trim()) };
  }
  return undefined;
}

function restOf(before: string, after: string): Found["after"] {
  if (/```|\d/.test(after) || OUTPUT_LINE.test(`${before}\n${after}`)) return "fabricated";
  return after ? "trailing" : undefined;
}

function parsed(script: string): { program: ReturnType<typeof parse>["program"] } | { error: string } {
  try {
    return parse(script, { allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true });
  } catch (error) {
    return { error: `SyntaxError: ${(error as Error).message}` };
  }
}

/** The script as a module whose default export takes the globals, and gives the value of the last statement. Lines keep their numbers. */
export function moduleOf(script: string, globals: readonly string[]): { source: string } | { error: string } {
  const found = parsed(script);
  if ("error" in found) return found;
  const values = valuesOf(found.program.body.at(-1) ?? found.program.directives.at(-1));
  const body = values.reduceRight(
    (text, { start, end }) =>
      `${text.slice(0, start ?? 0)}{return ${text.slice(start ?? 0, end ?? 0)}}${text.slice(end ?? 0)}`,
    script,
  );
  return { source: `export default ({ ${globals.join(", ")} }) => (async () => { ${body}\n})();` };
}

type Program = ReturnType<typeof parse>["program"];
type Statement = Program["body"][number] | Program["directives"][number];

/** The statements, in order, of which one gives this one's value. A loop has none. */
function valuesOf(last: Statement | null | undefined): Statement[] {
  if (last?.type === "BlockStatement") return valuesOf(last.body.at(-1));
  if (last?.type === "IfStatement") return [last.consequent, last.alternate].flatMap(valuesOf);
  if (last?.type === "TryStatement") return [last.block, last.handler?.body].flatMap(valuesOf);
  return last?.type === "ExpressionStatement" || last?.type === "Directive" ? [last] : [];
}
