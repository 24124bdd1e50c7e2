import type { ModelReply } from "../../models/converse.js";

/** Model replies that the runs on one task share. Each is recorded under its own place beneath `place`. */
export interface Samples {
  readonly place: string;
  /** The reply at a place. However many runs ask for it at once, `callModel` is called once. */
  draw(place: string, callModel: () => Promise<ModelReply>): Promise<ModelReply>;
}

export function samplesAt(place: string): Samples {
  const drawn = new Map<string, Promise<ModelReply>>();
  return {
    place,
    draw(own, callModel) {
      const said = drawn.get(own) ?? callModel();
      drawn.set(own, said);
      return said;
    },
  };
}
