/** As one word of a POSIX shell. The form is fixed, as stored tasks hold commands that were made with it. */
export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
