import { languageOf } from "../../../shell/suspicions/tokens.js";
import { type Definition, definitionsIn, namedParametersOf, scopeOf, summaryOf } from "../syntax/definitions.js";
import { descendantsOf, type Node, readSyntax } from "../syntax/parse.js";
import type { TestUses } from "./test-uses.js";

/** A name that the reference introduces, and that the tests use. */
export interface NeededName {
  readonly name: string;
  readonly isPrivate: boolean;
  /** How to state it in a prompt. It holds no code but a declaration. */
  readonly statement: string;
  /** It is plainly a part of the interface. Otherwise the tests may mean something else of that name. */
  readonly isDeclared: boolean;
}

interface Introduced extends NeededName {
  /** Tells it from something of the same name elsewhere in the file. */
  readonly key: string;
  /** The key of the function or the type that it is a part of. */
  readonly partOf: string | undefined;
  /** How the tests would use it. */
  readonly usedAs: "names" | "members" | "keywords";
}

const MAX_STATED = 400;

/** The names that a change adds to a file, of those that the tests use. */
export async function neededNames(path: string, before: string, after: string, uses: TestUses): Promise<NeededName[]> {
  const namesIn = (text: string) => readSyntax(path, text, (root) => introducedIn(path, root));
  const old = new Set((await namesIn(before)).map(({ key }) => key));
  const seen = new Set(old);
  const used = (await namesIn(after)).filter(
    ({ key, name, usedAs }) => !seen.has(key) && seen.add(key) && uses[usedAs].has(name),
  );
  const isUsed = (key: string) => used.some((each) => each.key === key);
  return used.flatMap((each) => {
    const { name, partOf, isDeclared, usedAs } = each;
    if (!isDeclared) return used.some((other) => other.isDeclared && other.name === name) ? [] : each;
    if (partOf === undefined || old.has(partOf)) return each;
    // A new function's signature states its parameters.
    if (usedAs === "keywords")
      return partOf.endsWith(".__init__") && isUsed(partOf.replace(".__init__", "")) ? each : [];
    // A member of a type that the tests never name is most often a helper's, and shares its name by chance.
    return isUsed(partOf) ? each : { ...each, statement: `the member ${codeSpan(name)}`, isDeclared: false };
  });
}

function introducedIn(path: string, root: Node): Introduced[] {
  const declared = definitionsIn(path, root).flatMap((definition): Introduced[] => {
    const { name, owner, isPrivate } = definition;
    const key = scopeOf(definition);
    const parameters = namedParametersOf(definition).map((parameter) => ({
      name: parameter.name,
      key: `${key}(${parameter.name})`,
      statement: `the parameter ${codeSpan(parameter.text)} of ${codeSpan(key)}, in ${codeSpan(path)}`,
      isPrivate,
      partOf: key,
      usedAs: "keywords" as const,
      isDeclared: true,
    }));
    const usedAs = owner !== undefined || definition.node.type === "pair" ? "members" : "names";
    return [
      { name, key, isPrivate, partOf: owner, usedAs, isDeclared: true, statement: statementFor(definition, path) },
      ...parameters,
    ];
  });
  // In JavaScript an option or a result's field is declared nowhere.
  const properties =
    languageOf(path) === "js"
      ? descendantsOf(root, [
          "property_identifier",
          "shorthand_property_identifier",
          "shorthand_property_identifier_pattern",
        ])
      : [];
  return [
    ...declared,
    ...properties
      .filter(({ text }) => !isBuiltIn(text))
      .map(({ text: name }) => ({
        name,
        key: `.${name}`,
        statement: `the property ${codeSpan(name)}, in ${codeSpan(path)}`,
        isPrivate: name.startsWith("_"),
        partOf: undefined,
        usedAs: "members" as const,
        isDeclared: false,
      })),
  ];
}

function statementFor(definition: Definition, path: string): string {
  const { name, owner, signature } = definition;
  const summary = summaryOf(definition);
  const declaration = codeSpan(signature.length > MAX_STATED ? name : signature);
  return `${declaration}${owner ? `, of ${codeSpan(owner)}` : ""}, in ${codeSpan(path)}${summary && summary.length <= MAX_STATED ? `: ${summary}` : ""}`;
}

export const codeSpan = (text: string): string => (text.includes("`") ? `\`\` ${text} \`\`` : `\`${text}\``);

const STANDARD = [
  Object,
  Array,
  String,
  Number,
  Map,
  Set,
  Promise,
  RegExp,
  Date,
  Error,
  Symbol,
  Function,
  URL,
  Buffer,
  Math,
  JSON,
];

const isBuiltIn = (name: string): boolean =>
  STANDARD.some((each) => name in each || ("prototype" in each && name in each.prototype));
