/** JSON has no Infinity, so a number that may be infinite is recorded as null. */
export const finiteOrNull = (value: number): number | null => (Number.isFinite(value) ? value : null);
