/** A function whose body is the characters from `start` to `end` of its file. */
export interface Span {
  readonly name: string;
  readonly start: number;
  readonly end: number;
}
