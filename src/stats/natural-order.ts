/** Orders places and ids as a reader would: 2 comes before 10. */
export const { compare: naturally } = new Intl.Collator("en", { numeric: true });
