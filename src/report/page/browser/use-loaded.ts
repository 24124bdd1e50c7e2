import { useEffect, useState } from "preact/hooks";

/**
 * The result of `load`, which is called again when `subject` or `version` changes. The result for an earlier version
 * stays until the new one has come, and also if that fails.
 */
export function useLoaded<T>(subject: string, version: object, load: () => Promise<T>): { value: T } | undefined {
  const [loaded, setLoaded] = useState<{ subject: string; value: T }>();
  useEffect(() => {
    let isWanted = true;
    load().then(
      (value) => isWanted && setLoaded({ subject, value }),
      () => {},
    );
    return () => {
      isWanted = false;
    };
  }, [subject, version]);
  return loaded?.subject === subject ? loaded : undefined;
}
