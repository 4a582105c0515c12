// Runs off the page's thread: a LayoutRequest message in, a LayoutResult out.
import { layOut } from "./layout.ts";
import type { LayoutRequest } from "./types.ts";

self.onmessage = (event: MessageEvent<LayoutRequest>) => self.postMessage(layOut(event.data));
