// Runs built commands one after another, each until the event loop is empty, as a process of its own would.
import { pathToFileURL } from "node:url";

let count = 0;
process.on("message", async ({ file, args, cwd, env, mark }) => {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.argv.splice(1, Infinity, file, ...args);
  process.once("beforeExit", () => {
    process.channel.ref();
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(signal);
    for (const stream of [process.stdout, process.stderr])
      stream.removeAllListeners("error").write(`${mark}${process.exitCode ?? 0}\n`);
    process.exitCode = undefined;
  });
  process.channel.unref();
  await import(`${pathToFileURL(file)}?${count++}`);
});
