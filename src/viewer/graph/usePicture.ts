// Lays out what is open in a worker. The last picture stays until the next is ready.
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { LayoutRequest, LayoutResult, Level, Spacing } from "../layout/types.ts";
import { makePlan } from "./levels.ts";
import type { Outline } from "./outline.ts";
import { makePicture, type Picture } from "./picture.ts";
import { makeScene, type Opened } from "./scene.ts";

const WORKER_URL = URL.createObjectURL(
  new Blob([LAYOUT_WORKER_SOURCE], { type: "text/javascript" }),
);
let lastId = 0;

/** For a picture that is not the one on the screen. */
export function layOutOnce(levels: Level[], spacing: Spacing): Promise<LayoutResult> {
  const worker = new Worker(WORKER_URL);
  return new Promise<LayoutResult>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => reject(new Error(event.message));
    worker.postMessage({ id: 0, levels, spacing } satisfies LayoutRequest);
  }).finally(() => worker.terminate());
}

interface Progress {
  picture: Picture | null;
  /** Whether the picture is of what is open now. */
  isCurrent: boolean;
  error: string;
}

export function usePicture(outline: Outline, opened: Opened): Progress {
  const [worker] = useState(() => new Worker(WORKER_URL));
  const [done, setDone] = useState<{ picture: Picture; opened: Opened } | null>(null);
  const [error, setError] = useState("");
  useEffect(() => () => worker.terminate(), [worker]);
  useLayoutEffect(() => {
    const plan = makePlan(outline, makeScene(outline, opened));
    const request: LayoutRequest = { id: ++lastId, levels: plan.levels };
    worker.onmessage = ({ data }: MessageEvent<LayoutResult>) => {
      if (data.id === request.id) setDone({ picture: makePicture(outline, plan, data), opened });
    };
    worker.onerror = (event) => setError(event.message || "the browser did not start its worker");
    setError("");
    worker.postMessage(request);
  }, [worker, outline, opened]);
  return { picture: done?.picture ?? null, isCurrent: done?.opened === opened, error };
}
