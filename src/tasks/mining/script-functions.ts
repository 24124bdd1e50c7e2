import { parse } from "@babel/parser";
import type { Span } from "./span.js";

interface Node {
  readonly type?: string;
  readonly start?: number;
  readonly end?: number;
  readonly name?: string;
  readonly kind?: string;
  readonly id?: Node | null;
  readonly key?: Node;
  readonly left?: Node;
  readonly property?: Node;
  readonly body?: Node;
}

/** The named functions and methods of a JavaScript or TypeScript file, by where their bodies lie. */
export function scriptFunctions(path: string, text: string): Span[] {
  const spans: Span[] = [];
  const visit = (node: Node, parent: Node | undefined): void => {
    const { type = "", body } = node;
    if (/Function(Declaration|Expression)$|Method$/.test(type)) {
      const name =
        node.id?.name ?? node.key?.name ?? parent?.id?.name ?? parent?.key?.name ?? parent?.left?.property?.name;
      if (name && node.kind !== "constructor" && body?.type === "BlockStatement")
        spans.push({ name, start: (body.start ?? 0) + 1, end: (body.end ?? 0) - 1 });
      return;
    }
    for (const child of Object.values(node).flat()) if (typeof child?.type === "string") visit(child, node);
  };
  try {
    const plugins = [
      ...(/\.[cm]?tsx?$/.test(path) ? (["typescript"] as const) : []),
      ...(/\.[cm]?ts$/.test(path) ? [] : (["jsx"] as const)),
    ];
    visit(
      parse(text, { sourceType: "unambiguous", plugins, attachComment: false }).program as unknown as Node,
      undefined,
    );
  } catch (error) {
    // Syntax that the parser does not know: the file gives no tasks.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return spans;
}
