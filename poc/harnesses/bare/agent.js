// One call.
export async function solve({ instructions, request }, { model }) {
  const system = instructions ? [{ role: "system", content: instructions }] : [];
  return model([...system, { role: "user", content: request }]);
}
