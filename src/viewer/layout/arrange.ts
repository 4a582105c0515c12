// Lays out a small picture at once, and a large one in a worker, so that the page stays alive.
import { layOut } from "./layout.ts";
import type { LayoutRequest, LayoutResult } from "./types.ts";

/** Of boxes and links. Up to here, starting a worker takes longer than the layout. */
const MOST_AT_ONCE = 300;

const WORKER_URL = URL.createObjectURL(
  new Blob([LAYOUT_WORKER_SOURCE], { type: "text/javascript" }),
);

/** After `signal`, the work stops and there may be no answer. */
export async function arrange(request: LayoutRequest, signal?: AbortSignal): Promise<LayoutResult> {
  const size = request.levels.reduce((sum, each) => sum + each.boxes.length + each.links.length, 0);
  if (size <= MOST_AT_ONCE) return layOut(request);
  const worker = new Worker(WORKER_URL);
  signal?.addEventListener("abort", () => worker.terminate());
  return new Promise<LayoutResult>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) =>
      reject(new Error(message || "the browser did not start its worker"));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}
