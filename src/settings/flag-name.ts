/** `maxUsd` is `--max-usd`. */
export const flagOf = (key: string): string =>
  `--${key.replaceAll(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
