// What the keys do in the graph. The graph keeps the focus, and a cursor moves among its boxes.
import type { Camera } from "../graph/camera.ts";
import type { Outline } from "../graph/outline.ts";
import type { Picture, PlacedNode } from "../graph/picture.ts";
import { isFan } from "../graph/scene.ts";
import { enter } from "../route.ts";
import { overlaps } from "./rects.ts";
import { boxesIn, nearest, stepFrom } from "./walk.ts";

export const ZOOM_STEP = 1.4;
export const HELP =
  "Graph. Arrow keys walk from box to box, and pan with Shift. Enter opens, Backspace folds. " +
  "Plus and minus zoom, F fits, Home goes to the top.";
const PAN_STEP = 80;
const PAGE_STEP = 560;

interface Controls {
  outline: Outline;
  camera: Camera;
  picture: Picture;
  cursor: PlacedNode | undefined;
  /** Moves the cursor, and selects the op or tensor there. */
  point(box: PlacedNode): void;
  toggle(key: string, held?: PlacedNode): void;
  home(): void;
}

type Action = (controls: Controls, event: KeyboardEvent) => void;

/** With no cursor in view, a key first puts it on the box at the top of the view. */
function atCursor(action: (cursor: PlacedNode, controls: Controls) => void): Action {
  return (controls) => {
    const { cursor, camera, picture, point } = controls;
    const { view } = camera;
    if (cursor && overlaps(view, cursor)) return action(cursor, controls);
    const seen = boxesIn(picture, view);
    const box = nearest(seen.length > 0 ? seen : boxesIn(picture, picture), { ...view, height: 0 });
    if (box) point(box);
  };
}

function arrow(dx: number, dy: number): Action {
  const walk = atCursor((cursor, { picture, point }) => point(stepFrom(picture, cursor, dx, dy)));
  return (controls, event) =>
    event.shiftKey ? controls.camera.scroll(dx * PAN_STEP, dy * PAN_STEP) : walk(controls, event);
}

const open = atCursor((cursor, { outline, toggle, point }) => {
  const { node } = cursor;
  const calls = (node.kind === "op" && outline.graph.ops.calls[node.index]) || [];
  const call = calls.find(({ subgraph }) => outline.model.subgraphs[subgraph]);
  if (node.kind === "group" || isFan(node)) toggle(node.key);
  else if (call) enter(call.subgraph, node.index);
  else point(cursor);
});

const fold = atCursor((cursor, { toggle }) => {
  const { node } = cursor;
  const around = node.isOpen ? node.key : (node.fan?.key ?? node.parent?.key);
  if (around) toggle(around, node.isOpen ? undefined : cursor);
});

const zoomIn: Action = ({ camera }) => camera.scale(ZOOM_STEP);

const ACTIONS = new Map<string, Action>([
  ["arrowleft", arrow(-1, 0)],
  ["arrowright", arrow(1, 0)],
  ["arrowup", arrow(0, -1)],
  ["arrowdown", arrow(0, 1)],
  ["enter", open],
  [" ", open],
  ["backspace", fold],
  ["pagedown", ({ camera }) => camera.scroll(0, PAGE_STEP)],
  ["pageup", ({ camera }) => camera.scroll(0, -PAGE_STEP)],
  ["+", zoomIn],
  ["=", zoomIn],
  ["-", ({ camera }) => camera.scale(1 / ZOOM_STEP)],
  ["f", ({ camera }) => camera.fitAll()],
  ["home", ({ home }) => home()],
]);

/** Returns whether the key was one of the graph's. */
export function pressKey(event: KeyboardEvent, controls: Controls): boolean {
  const action = ACTIONS.get(event.key.toLowerCase());
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return false;
  action(controls, event);
  return true;
}
