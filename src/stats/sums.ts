export const total = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

export const mean = (values: readonly number[]): number => (values.length > 0 ? total(values) / values.length : 0);
