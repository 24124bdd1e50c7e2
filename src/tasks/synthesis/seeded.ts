import { posix } from "node:path";
import { languageOf } from "../../../shell/suspicions/tokens.js";
import { grouped } from "../../stats/grouped.js";
import { definitionsIn, scopeOf, statementOf } from "../syntax/definitions.js";
import { readSyntax } from "../syntax/parse.js";
import { blankingOf } from "./blank.js";
import { type FaultKind, faultId, type Located, sitesOf, type TextEdit } from "./fault.js";
import { mutationsIn } from "./mutations.js";
import { removalOf } from "./removal.js";

/** Less is no task, and more could not be written again from its tests alone. */
const REMOVED_LINES = { least: 3, most: 80 };

/** For each function and class of a file, the faults that can be made in it. */
export function faultsByDefinition(path: string, text: string): Promise<Located[][]> {
  const language = languageOf(path);
  return readSyntax(path, text, (root) => {
    const definitions = definitionsIn(path, root).filter(({ kind, node }) => kind !== "value" && !node.hasError);
    const alike = grouped(definitions, scopeOf);
    return definitions.flatMap((definition) => {
      const { name, kind, body } = definition;
      if (!language || !body) return [];
      const faultOf = (made: FaultKind, { start, end, text: put }: TextEdit): Located => {
        const edit = { start, end, text: put };
        const scope = scopeOf(definition);
        const id = faultId(made, path, scope, start - body.startIndex, text.slice(start, end), put);
        return {
          id,
          kind: made,
          edits: [{ path, ...edit }],
          names: [name],
          sites: sitesOf(path, scope, text, edit),
          clues: [name, definition.owner ?? "", posix.parse(path).name],
        };
      };
      const isOrdinary =
        !/^(__\w+__|constructor|main|init)$/.test(name) && alike.get(scopeOf(definition))?.length === 1;
      const removal = isOrdinary ? removalOf(statementOf(definition), text) : undefined;
      const lines = definition.node.text.split("\n").length;
      const blank = isOrdinary && kind === "function" ? blankingOf(definition, text, language) : undefined;
      return [
        [
          ...(kind === "function" ? mutationsIn(body, text, language).map((edit) => faultOf(edit.kind, edit)) : []),
          ...(removal && lines >= REMOVED_LINES.least && lines <= REMOVED_LINES.most
            ? [faultOf("removed", removal)]
            : []),
          ...(blank ? [faultOf("blank", blank)] : []),
        ],
      ];
    });
  });
}

/** The functions of a file, each with its place. */
export const functionsIn = (path: string, text: string) =>
  readSyntax(path, text, (root) =>
    definitionsIn(path, root)
      .filter(({ kind }) => kind === "function")
      .map((definition) => ({
        name: definition.name,
        scope: scopeOf(definition),
        start: definition.node.startIndex,
        end: definition.node.endIndex,
      })),
  );
