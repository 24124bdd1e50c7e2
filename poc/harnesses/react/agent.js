// Tries again on what running the answer shows.
const TRIES = 3;

export async function solve({ instructions, request }, { model, submit, test }) {
  const messages = [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    { role: "user", content: request },
  ];
  for (let tries = 1; tries <= TRIES; tries++) {
    const reply = await model(messages);
    const written = await submit(reply);
    const { ok, output } = written.length > 0 ? await test() : { ok: false, output: "The reply held no code." };
    if (ok !== false) return;
    messages.push(
      { role: "assistant", content: reply || "(nothing)" },
      { role: "user", content: `That fails:\n\n${output}\n\nReply again, in the same form.` },
    );
  }
}
