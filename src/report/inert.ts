/** Text from tasks, agents and models must not steer a terminal: control characters are shown, not obeyed. */
export const inert = (text: string): string =>
  text
    .replaceAll("\r\n", "\n")
    .replaceAll(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
    );
