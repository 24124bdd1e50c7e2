import * as z from "zod";

/**
 * What one command may take of the machine, with all its children. Disk use adds up over all commands in one
 * SandboxDirs.
 */
export const Resources = z.object({
  maxProcesses: z.int().min(8).max(1_000_000),
  maxMemoryMb: z.int().min(16).max(100_000_000),
  maxDiskMb: z.int().min(1).max(100_000_000),
  maxPrintedMb: z.int().min(1).max(100_000_000),
});
export type Resources = z.infer<typeof Resources>;

export const DEFAULT_RESOURCES: Resources = {
  maxProcesses: 1024,
  maxMemoryMb: 8192,
  maxDiskMb: 8192,
  maxPrintedMb: 256,
};

export const MB = 1024 * 1024;
