// Lays out what is open. The last picture stays until the next is ready.
import { useLayoutEffect, useState } from "preact/hooks";
import { arrange } from "../layout/arrange.ts";
import { makePlan } from "./levels.ts";
import type { Outline } from "./outline.ts";
import { makePicture, type Picture } from "./picture.ts";
import { makeScene, type Opened } from "./scene.ts";

interface Progress {
  picture: Picture | null;
  /** Whether the picture is of what is open now. */
  isCurrent: boolean;
  error: string;
}

export function usePicture(outline: Outline, opened: Opened): Progress {
  const [done, setDone] = useState<{ picture: Picture; opened: Opened } | null>(null);
  const [error, setError] = useState("");
  useLayoutEffect(() => {
    const plan = makePlan(outline, makeScene(outline, opened));
    const stale = new AbortController();
    setError("");
    arrange({ levels: plan.levels }, stale.signal).then(
      (placed) => {
        if (!stale.signal.aborted) setDone({ picture: makePicture(outline, plan, placed), opened });
      },
      ({ message }: Error) => setError(message),
    );
    return () => stale.abort();
  }, [outline, opened]);
  return { picture: done?.picture ?? null, isCurrent: done?.opened === opened, error };
}
