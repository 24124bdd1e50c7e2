/** A Markdown file's front matter is read by the line: the CLIs take much that a YAML parser refuses. */

const FRONT_MATTER = /^---[ \t]*\n(?:.*\n)*?---[ \t]*(?:\n|$)/;

/** A key's line, with the indented lines and list items beneath it. */
const field = (key: string): RegExp => new RegExp(`^${key}:(.*(?:\\n(?:[ \\t]|- ).*)*)\\n`, "m");

export const bodyOf = (text: string): string => text.replace(FRONT_MATTER, "");

/** The value as it is written, less the mark of a block. */
export const fieldOf = (text: string, key: string): string | undefined =>
  field(key)
    .exec(FRONT_MATTER.exec(text)?.[0] ?? "")?.[1]
    ?.replace(/^\s*[>|][+-]?\d?[ \t]*\n/, "")
    .trim();

export const withoutField = (text: string, key: string): string =>
  text.replace(FRONT_MATTER, (matter) => matter.replace(field(key), ""));
