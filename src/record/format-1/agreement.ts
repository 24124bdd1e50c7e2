/** Whether a decision comes out as recorded. A sentence of format 1 stands for any reason, but not for the lack of one. */
export function agreesWithFormat1(recorded: unknown, computed: unknown): boolean {
  if (typeof recorded !== "object" || typeof computed !== "object" || !recorded || !computed)
    return recorded === computed;
  if ("code" in recorded && recorded.code === "format-1") return "code" in computed;
  const keys = new Set([...Object.keys(recorded), ...Object.keys(computed)]);
  return (
    Array.isArray(recorded) === Array.isArray(computed) &&
    [...keys].every((key) => agreesWithFormat1(Reflect.get(recorded, key), Reflect.get(computed, key)))
  );
}
