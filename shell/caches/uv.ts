import { homedir } from "node:os";
import { join } from "node:path";
import { type CacheRequest, canBeShown, type SharedCache } from "./shared-cache.js";

export function uvCache(request: CacheRequest): SharedCache {
  const { dirs, hasNetwork } = request;
  if (dirs.checkout.named("uv.lock").length === 0) return {};
  const data = process.env.XDG_DATA_HOME ?? join(homedir(), ".local/share");
  const pythons = process.env.UV_PYTHON_INSTALL_DIR ?? join(data, "uv/python");
  // A virtual environment that a set-up makes must link to a Python that still exists once the set-up's home is
  // removed.
  const sharesPythons = canBeShown(pythons, request);
  return {
    shown: sharesPythons ? [pythons] : [],
    variables: {
      ...(sharesPythons && { UV_PYTHON_INSTALL_DIR: pythons }),
      // "uv run" takes the new file times of a copy for a change, and would build the project again.
      ...(!hasNetwork && { UV_NO_SYNC: "1" }),
    },
  };
}
