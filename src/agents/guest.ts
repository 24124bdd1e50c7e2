import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import type { QuickJSContext, QuickJSHandle } from "quickjs-emscripten-core";
import { isShallow } from "../input/json.js";

/** Code that a model may have written. It runs in QuickJS, in a WebAssembly instance of its own, with no way out. */

export interface GuestLimits {
  readonly megabytes: number;
  /** QuickJS counts jumps and calls, so this limit is reached at the same point on every machine. */
  readonly steps: number;
  /** For time spent inside a built-in function, where QuickJS counts nothing. */
  readonly seconds: number;
  /** The longest value that one call may return, in characters of JSON. */
  readonly answer: number;
}

export const GUEST_LIMITS: GuestLimits = { megabytes: 64, steps: 10_000_000, seconds: 2, answer: 1_000_000 };

const STEPS_PER_CHECK = 10_000;
const STACK_BYTES = 128 * 1024;
const PAGE_BYTES = 65_536;

/** The guest's own fault: it threw, or passed a limit. The guest cannot be used again. */
export class GuestFailure extends Error {}

export interface Guest {
  /** Calls the driver's function. Both ways, values cross as JSON. */
  call(message: unknown): unknown;
  /** Runs the guest's pending promise callbacks. */
  proceed(): void;
}

/**
 * Loads a module. `driver` is the source of a function that takes the module's exports, and gives the function that
 * `call` calls. It runs as guest code too, so nothing that comes back is trusted.
 */
export async function openGuest(name: string, source: string, driver: string, limits = GUEST_LIMITS): Promise<Guest> {
  const context = await newContext(limits);
  let checks = 0;
  context.runtime.setMaxStackSize(STACK_BYTES);
  context.runtime.setInterruptHandler(() => ++checks * STEPS_PER_CHECK > limits.steps);
  context.runtime.setModuleLoader((wanted) => ({ error: new Error(`it imports "${wanted}", and may import nothing`) }));

  const settled = <T>(result: { value: T } | { error: QuickJSHandle }): T => {
    if (checks * STEPS_PER_CHECK > limits.steps) throw new GuestFailure(`it ran past ${limits.steps} steps`);
    if ("value" in result) return result.value;
    throw new GuestFailure(describeThrown(context.dump(result.error), limits));
  };
  const bounded = <T>(work: () => T): T => {
    checks = 0;
    return withinTime(work, limits);
  };

  const entry = bounded(() => {
    const wire = settled(context.evalCode(`${SAME_EVERY_TIME}; (${OVER_JSON})(${driver})`, "host"));
    const loading = settled(context.evalCode(source, name, { type: "module" }));
    const state = context.getPromiseState(loading);
    if (state.type === "pending")
      throw new GuestFailure("it waits at its top level, where there is nothing to wait for");
    return settled(context.callFunction(wire, context.undefined, settled(state)));
  });
  return {
    proceed: () => bounded(() => void settled<number>(context.runtime.executePendingJobs())),
    call: (message) =>
      bounded(() => {
        const answer = context
          .newString(JSON.stringify(message))
          .consume((text) => settled(context.callFunction(entry, context.undefined, text)))
          .consume((text) => context.getString(text));
        if (answer.length > limits.answer) throw new GuestFailure(`it gave over ${limits.answer} characters`);
        const [value] = JSON.parse(answer);
        if (isShallow(value)) return value;
        throw new GuestFailure("its answer is nested too deeply");
      }),
  };
}

const OVER_JSON = `(driver) => {
  const { parse, stringify } = JSON;
  return (exported) => {
    const call = driver(exported);
    return (text) => stringify([call(parse(text))]);
  };
}`;

/** A resumed attempt must do what it did before, so the guest's clock is always 0 and Math.random has a fixed seed. */
const SAME_EVERY_TIME = `{
  let state = 1;
  Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  Date.now = () => 0;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (Real, given, own) => Reflect.construct(Real, given.length > 0 ? given : [0], own),
    apply: (Real) => String(new Real(0)),
  });
}`;

let compiled: Promise<object> | undefined;

/** No QuickJS handle needs disposing, as the whole WebAssembly instance is garbage-collected with its guest. */
async function newContext({ megabytes }: GuestLimits): Promise<QuickJSContext> {
  const [{ newQuickJSWASMModuleFromVariant, newVariant }, variant] = await Promise.all([
    import("quickjs-emscripten-core"),
    import("@jitl/quickjs-wasmfile-release-sync"),
  ]);
  compiled ??= WebAssembly.compile(
    readFileSync(createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm")),
  );
  // QuickJS cannot count its own allocations in WebAssembly, so the limit is that of the instance's memory.
  const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: (megabytes * 1024 ** 2) / PAGE_BYTES });
  const quiet = { print() {}, printErr() {} };
  const own = newVariant(variant.default as unknown as Parameters<typeof newVariant>[0] & { type: "sync" }, {
    wasmModule: await compiled,
    wasmMemory,
    emscriptenModule: quiet as object,
  });
  return (await newQuickJSWASMModuleFromVariant(own)).newContext();
}

/** Node's own types leave it out. */
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => object;
};

const timer = { script: new Script("work()"), scope: createContext({}) };

/** node:vm is here for its timeout alone, which stops WebAssembly too. */
function withinTime<T>(work: () => T, { seconds }: GuestLimits): T {
  timer.scope.work = work;
  try {
    return timer.script.runInContext(timer.scope, { timeout: seconds * 1000 });
  } catch (error) {
    if (error instanceof GuestFailure) throw error;
    const { code, message } = error as NodeJS.ErrnoException;
    throw new GuestFailure(
      code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? `it ran for over ${seconds} s` : `it broke its runtime (${message})`,
    );
  } finally {
    timer.scope.work = undefined;
  }
}

export function describeThrown(thrown: unknown, { megabytes }: GuestLimits): string {
  // With no memory left, QuickJS cannot even make the error.
  if (thrown === null || thrown === "" || /out of memory/.test(JSON.stringify(thrown) ?? ""))
    return `it ran out of its ${megabytes} MB of memory`;
  const { name, message, stack } = Object(thrown);
  const line = /\.js:(\d+)/.exec(String(stack))?.[1];
  const said = message === undefined ? `it threw ${JSON.stringify(thrown)}` : `${name}: ${message}`;
  return said.slice(0, 300) + (line ? `, at line ${line}` : "");
}
