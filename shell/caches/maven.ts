import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { CacheRequest, SharedCache } from "./shared-cache.js";

const REPOSITORY = ".m2/repository";

/** Maven's local repository and the wrapper's downloads. Not settings.xml beside them, which holds passwords. */
export function mavenCache({ dirs, home, protection, hasNetwork }: CacheRequest): SharedCache {
  // Maven stops at a download that it cannot store.
  if (dirs.checkout.named("pom.xml").length === 0 || (hasNetwork && protection === "read-only")) return {};
  const wrapper = { source: join(homedir(), ".m2/wrapper"), path: ".m2/wrapper", takesWrites: true };
  // Java does not read HOME, so with no sandbox it finds the user's own folders.
  if (protection === "none") return { inHome: [wrapper] };
  const options = [
    `-Dmaven.repo.local=${join(home, REPOSITORY)}`,
    // Maven notes which server each file came from, and refuses one from a mirror that only settings.xml names.
    "-Daether.enhancedLocalRepository.trackingFilename=_ralph.repositories",
    "-Daether.lrm.enhanced.trackingFilename=_ralph.repositories",
  ];
  return {
    inHome: [wrapper, { source: localRepository(), path: REPOSITORY, takesWrites: true }],
    variables: { MAVEN_OPTS: options.join(" ") },
  };
}

function localRepository(): string {
  const file = join(homedir(), ".m2/settings.xml");
  const settings = existsSync(file) ? readFileSync(file, "utf8").replaceAll(/<!--.*?-->/gs, "") : "";
  const named =
    /-Dmaven\.repo\.local=(\S+)/.exec(process.env.MAVEN_OPTS ?? "") ??
    /<localRepository>\s*([^<]+?)\s*</.exec(settings);
  return named?.[1]?.replace(/\$\{(user\.home|env\.HOME)\}/, () => homedir()) ?? join(homedir(), REPOSITORY);
}
