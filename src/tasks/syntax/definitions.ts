import { type Language, languageOf } from "../../../shell/suspicions/tokens.js";
import { childrenOf, descendantsOf, isComment, type Node } from "./parse.js";

/** Something that a file defines outside any function's body, or a field that a method sets. */
export interface Definition {
  readonly name: string;
  readonly kind: "function" | "type" | "value";
  /** The class or type that it is a member of. */
  readonly owner: string | undefined;
  /** By the language's rules or its custom. */
  readonly isPrivate: boolean;
  /** How it is declared, on one line, with no body and no value. */
  readonly signature: string;
  readonly node: Node;
  readonly body: Node | undefined;
}

const FUNCTIONS = new Set([
  "function_definition",
  "function_declaration",
  "generator_function_declaration",
  "method_definition",
  "method_declaration",
  "function_item",
  "function_signature_item",
  "method_signature",
  "method_elem",
]);
const TYPES = new Set([
  "class_definition",
  "class_declaration",
  "abstract_class_declaration",
  "interface_declaration",
  "type_alias_declaration",
  "enum_declaration",
  "type_spec",
  "struct_item",
  "enum_item",
  "trait_item",
  "type_item",
  "macro_definition",
]);
const VALUES = new Set([
  "assignment",
  "assignment_expression",
  "variable_declarator",
  "pair",
  "field_definition",
  "public_field_definition",
  "property_signature",
  "const_spec",
  "var_spec",
  "field_declaration",
  "const_item",
  "static_item",
  "enum_variant",
]);
const FUNCTION_VALUES = new Set(["arrow_function", "function_expression", "generator_function"]);
/** Generated code can nest further than the stack allows. */
const MAX_DEPTH = 40;

/** A file's definitions, in order. Rust's inline tests are left out. */
export function definitionsIn(path: string, root: Node): Definition[] {
  const language = languageOf(path);
  const found: Definition[] = [];
  const visit = (node: Node, owner: string | undefined, depth: number): void => {
    if (!language || depth > MAX_DEPTH || (language === "rust" && isRustTest(node))) return;
    const own = definitionAt(node, owner, language);
    if (own) found.push(own);
    if (own?.kind === "function") {
      if (own.owner) found.push(...fieldsSetIn(node, own.owner, language));
      return;
    }
    const implemented =
      node.type === "impl_item" ? node.childForFieldName("type")?.text.replace(/<.*/s, "") : undefined;
    const inner = own?.kind === "type" ? own.name : (implemented ?? owner);
    if (!FUNCTION_VALUES.has(node.type) && node.type !== "func_literal")
      for (const child of childrenOf(node)) visit(child, inner, depth + 1);
  };
  visit(root, undefined, 0);
  return found;
}

function definitionAt(node: Node, outer: string | undefined, language: Language): Definition | undefined {
  const { type } = node;
  if (!FUNCTIONS.has(type) && !TYPES.has(type) && !VALUES.has(type)) return undefined;
  const field = (...names: string[]) => names.map((name) => node.childForFieldName(name)).find(Boolean) ?? undefined;
  const target = field("name", "left", "key", "property");
  const name = (target?.childForFieldName("property") ?? target?.childForFieldName("attribute") ?? target)?.text ?? "";
  if (!/^#?[\p{L}_$][\p{L}\p{N}_$]*$/u.test(name)) return undefined;
  const value = VALUES.has(type) ? field("value", "right") : undefined;
  const isFunction = FUNCTIONS.has(type) || FUNCTION_VALUES.has(value?.type ?? "");
  const body = (isFunction && value ? value.childForFieldName("body") : field("body")) ?? undefined;
  const owner = outer ?? /(\w+)(\[.*\])?\)$/.exec(field("receiver")?.text ?? "")?.[1];
  const end = (body ?? value)?.startIndex ?? node.endIndex;
  const declared = node.text.slice(0, end - node.startIndex);
  return {
    name,
    kind: isFunction ? "function" : TYPES.has(type) ? "type" : "value",
    owner,
    isPrivate: isPrivate(name, node, language),
    signature: (type === "type_spec" ? `type ${declared.split("{", 1)[0]}` : declared)
      .replaceAll(/\s*\n\s*/g, " ")
      .replace(/\s*(=>|[:=])?\s*$/, ""),
    node,
    body,
  };
}

const fieldsSetIn = (method: Node, owner: string, language: Language): Definition[] =>
  descendantsOf(method, ["assignment", "assignment_expression"])
    .flatMap((node) =>
      /^(self|this)\.[#\w]+$/.test(node.childForFieldName("left")?.text ?? "")
        ? (definitionAt(node, owner, language) ?? [])
        : [],
    )
    .map((field) => ({ ...field, kind: "value" }));

function isPrivate(name: string, node: Node, language: Language): boolean {
  if (language === "go") return !/^\p{Lu}/u.test(name);
  if (language !== "rust") return /^[#_]/.test(name) && !/^__\w+__$/.test(name);
  const container = node.parent?.parent;
  const isOfTrait = container?.type === "trait_item" || Boolean(container?.childForFieldName("trait"));
  return !(isOfTrait || node.type === "enum_variant" || node.type === "macro_definition" || /^pub\s/.test(node.text));
}

/** In Go, a comment above a block's first statement is outside the list of statements. */
const siblingAbove = (node: Node): Node | null =>
  node.previousNamedSibling ?? (node.parent?.type === "statement_list" ? node.parent.previousNamedSibling : null);

/** The comments, attributes and decorators that stand directly above a node, the nearest last. */
export function preambleOf(node: Node): Node[] {
  const above: Node[] = [];
  for (let next = node, before = siblingAbove(node); before; next = before, before = before.previousNamedSibling) {
    const isPreamble = isComment(before) || before.type === "attribute_item" || before.type === "decorator";
    const endsLineOfCode =
      before.previousSibling?.endPosition.row === before.startPosition.row && !isComment(before.previousSibling);
    if (
      !isPreamble ||
      endsLineOfCode ||
      next.startPosition.row > before.endPosition.row + Number(before.endPosition.column > 0)
    )
      break;
    above.unshift(before);
  }
  return above;
}

const isRustTest = (node: Node): boolean =>
  (node.type === "mod_item" || node.type === "function_item") &&
  preambleOf(node).some((each) => each.type === "attribute_item" && /\btest\b/.test(each.text));

const WRAPPERS = new Set([
  "decorated_definition",
  "export_statement",
  "lexical_declaration",
  "variable_declaration",
  "expression_statement",
  "type_declaration",
]);

/** Its name, after that of its class or type if it has one. */
export const scopeOf = ({ owner, name }: Definition): string => (owner ? `${owner}.${name}` : name);

/** The whole statement that holds a definition, with its `export` or its decorators. */
export function statementOf({ node }: Definition): Node {
  let whole = node;
  while (whole.parent && WRAPPERS.has(whole.parent.type)) whole = whole.parent;
  return whole;
}

export function docstringOf(body: Node | undefined): Node | undefined {
  const [first] = childrenOf(body).filter((child) => !isComment(child));
  return body?.type === "block" &&
    first &&
    (first.type === "string" || first.firstChild?.type === "string") &&
    /["']$/.test(first.text)
    ? first
    : undefined;
}

/** The first paragraph of its docstring or of the comment above it. */
export function summaryOf(definition: Definition): string {
  const comments = preambleOf(statementOf(definition)).filter(isComment);
  const text = docstringOf(definition.body)?.text ?? comments.map((comment) => comment.text.trimEnd()).join("\n");
  const bare = text.replaceAll(/^[ \t]*(\/\*+|\*\/|\*|\/\/+|#:?|r?("""|'''))|("""|'''|\*\/)$/gm, "").trim();
  return (bare.split(/\n\s*\n|\n\s*[@:]/, 1)[0] ?? "").replaceAll(/\s+/g, " ");
}

/** A function's parameters that a caller can pass by name, each with its declaration. Only Python has them. */
export const namedParametersOf = ({ node }: Definition): { name: string; text: string }[] =>
  node.type === "function_definition"
    ? childrenOf(node.childForFieldName("parameters")).flatMap(({ text }) => {
        const [name] = /^\w+/.exec(text) ?? [];
        return name ? { name, text: text.replaceAll(/\s+/g, " ") } : [];
      })
    : [];
