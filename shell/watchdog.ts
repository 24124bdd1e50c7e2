import { readdirSync, readFileSync, statfsSync, statSync } from "node:fs";
import { release } from "node:os";
import { DiskLimit } from "./disk.js";
import type { Started } from "./process.js";
import { MB, type Resources } from "./resources.js";
import type { Exit } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";

/** What the watchdog can see of a running command, and how it ends one. */
export interface WatchedCommand {
  readonly child: Started;
  /** The /proc folder of each of its processes. */
  processes(): string[];
  /** Its mounts whose files are held in memory. */
  inMemory(): string[];
  /** Kills it and all its children. It is called again until they have gone. */
  end(): void;
}

const WATCH_MS = 200;

/**
 * Enforces the resource limits by polling, which unlike cgroups needs no privileges. So a command can exceed a limit by
 * what it takes between two checks.
 */
export class Watchdog {
  readonly #diskLimits = new WeakMap<SandboxDirs, DiskLimit>();

  constructor(private readonly limits: Resources) {}

  /**
   * Shell commands that set ulimits against what grows too fast for polling, and that make the kernel kill this command
   * first when memory runs out.
   */
  kernelLimits(dirs: SandboxDirs, isOwnUser: boolean): string {
    // The process ulimit counts threads too, hence the factor, and does not bind root. Before Linux 5.14 it would also
    // count the user's processes outside the sandbox.
    const threads =
      isOwnUser && COUNTS_BY_NAMESPACE
        ? `ulimit -u ${8 * this.limits.maxProcesses} || ulimit -p ${8 * this.limits.maxProcesses}; `
        : "";
    const blocks = Math.ceil(this.#diskLimitOf(dirs).limit / 512);
    return `{ ulimit -c 0; ulimit -f ${blocks}; ${threads}echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; `;
  }

  /** Waits for the command to end. It kills the command if `signal` aborts or a limit is exceeded. */
  async watch(dirs: SandboxDirs, watched: WatchedCommand, signal: AbortSignal): Promise<Exit> {
    const { child, end } = watched;
    let exceeded: string | undefined;
    let failure: unknown;
    const timer = setInterval(() => {
      try {
        exceeded ??= this.#excessOf(dirs, watched);
      } catch (error) {
        // Thrown from a timer, it would end the process with a stack trace. Its folder may have been removed.
        failure ??= error;
      }
      if (exceeded || failure || signal.aborted) end();
    }, WATCH_MS);
    const aborted = await untilAborted(child.exited, signal, end);
    clearInterval(timer);
    end();
    const { exitCode, output } = await child.finished;
    if (failure) throw failure;
    exceeded ??= this.#excessOf(dirs, { child, processes: () => [], inMemory: () => [] }, exitCode === FILE_TOO_LARGE);
    if (!exceeded) return { exitCode, output, aborted };
    dirs.hasExceededLimit = true;
    return { exitCode: KILLED, output: `${output}\n[stopped: ${exceeded}]\n`, aborted, exceeded };
  }

  #excessOf(
    dirs: SandboxDirs,
    { child, processes, inMemory }: Omit<WatchedCommand, "end">,
    isSuspect = false,
  ): string | undefined {
    const { maxProcesses, maxMemoryMb, maxPrintedMb } = this.limits;
    if (child.printed() > maxPrintedMb * MB) return `it printed more than ${maxPrintedMb} MB (--max-printed-mb)`;
    const all = processes();
    if (all.length > maxProcesses) return `it had more than ${maxProcesses} processes (--max-processes)`;
    const allowed = maxMemoryMb * MB - sumOver(inMemory(), usedOn);
    // Resident memory is quick to read, but counts a shared page once for each process. So the slower figure confirms
    // it.
    if (sumOver(all, resident) > allowed && sumOver(all, proportional) > allowed)
      return `it used more than ${maxMemoryMb} MB of memory (--max-memory-mb)`;
    const diskLimit = this.#diskLimitOf(dirs);
    if (!diskLimit.isOver(() => deletedBytes(all), isSuspect)) return undefined;
    const why = diskLimit.limit < this.limits.maxDiskMb * MB ? "half of what was free" : "--max-disk-mb";
    return `it filled ${Math.round(diskLimit.limit / MB)} MB of disk (${why})`;
  }

  #diskLimitOf(dirs: SandboxDirs): DiskLimit {
    const diskLimit =
      this.#diskLimits.get(dirs) ?? new DiskLimit([dirs.dir, dirs.workspace], this.limits.maxDiskMb * MB);
    this.#diskLimits.set(dirs, diskLimit);
    return diskLimit;
  }
}

const KILLED = 137;
/** 128 + SIGXFSZ: the kernel killed a process whose file reached the size ulimit. */
const FILE_TOO_LARGE = 153;
const COUNTS_BY_NAMESPACE = release().localeCompare("5.14", "en", { numeric: true }) >= 0;

/** A process may end at any moment, and then counts for nothing. */
function sumOver(paths: readonly string[], bytesOf: (path: string) => number): number {
  return paths.reduce((sum, path) => {
    try {
      return sum + bytesOf(path);
    } catch {
      return sum;
    }
  }, 0);
}

const kilobytesIn = (file: string, fields: RegExp): number =>
  [...readFileSync(file, "latin1").matchAll(fields)].reduce((sum, [, count]) => sum + Number(count) * 1024, 0);

const resident = (proc: string): number => kilobytesIn(`${proc}/status`, /^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm);

/**
 * Memory with shared pages divided among their users. A process can make this unreadable, and resident memory is then
 * used.
 */
const proportional = (proc: string): number =>
  sumOver([`${proc}/smaps_rollup`], (file) => kilobytesIn(file, /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)/gm)) ||
  sumOver([proc], resident);

function usedOn(mount: string): number {
  const { blocks, bfree, bsize } = statfsSync(mount);
  return (blocks - bfree) * bsize;
}

function deletedBytes(processes: readonly string[]): number {
  const seen = new Set<number>();
  const sizeOf = (descriptor: string) => {
    const { nlink, ino, blocks } = statSync(descriptor);
    return nlink === 0 && !seen.has(ino) && seen.add(ino) ? blocks * 512 : 0;
  };
  return sumOver(processes, (proc) =>
    sumOver(
      readdirSync(`${proc}/fd`).map((name) => `${proc}/fd/${name}`),
      sizeOf,
    ),
  );
}

/** Runs `onAbort` if `signal` aborts before `work` settles, and says whether it did. */
async function untilAborted(work: Promise<void>, signal: AbortSignal, onAbort: () => void): Promise<boolean> {
  if (signal.aborted) onAbort();
  signal.addEventListener("abort", onAbort);
  await work;
  signal.removeEventListener("abort", onAbort);
  return signal.aborted;
}
