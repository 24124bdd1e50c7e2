import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";

/** Under `npm run coverage`, the variable that has a command record what it ran. */
export const COVERAGE = process.env.RALPH_COVERAGE ? [`NODE_V8_COVERAGE=${process.env.RALPH_COVERAGE}`] : [];

const idle = [];

function started() {
  const child = spawn(
    "env",
    ["-i", ...COVERAGE, "NODE_CHANNEL_FD=3", process.execPath, resolve("tests/support/warm-process.js")],
    {
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    },
  );
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8");
  return child;
}

/** Loading the code is most of a short command's time, so this runs it in a process that has run others before. */
export async function runWarm(file, args, cwd, env) {
  const child = idle.pop() ?? started();
  const mark = randomUUID();
  const handles = [child, child.channel, child.stdout, child.stderr];
  for (const handle of handles) handle.ref();
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const untilMark = (stream) =>
    new Promise((resolve) => {
      let text = "";
      stream.on("data", (more) => {
        text += more;
        if (text.endsWith("\n") && text.slice(-50).includes(mark)) resolve(text.split(mark));
      });
      stream.on("end", () => resolve([text]));
    }).finally(() => stream.removeAllListeners("data").removeAllListeners("end"));
  child.send({ file, args, cwd, env, mark });
  const [[stdout, code], [stderr]] = await Promise.all([child.stdout, child.stderr].map(untilMark));
  if (code === undefined) return { code: await exited, stdout, stderr };
  child.removeAllListeners("exit");
  for (const handle of handles) handle.unref();
  idle.push(child);
  return { code: Number(code), stdout, stderr };
}
