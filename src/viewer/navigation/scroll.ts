// Where the wheel and a drag lead: along the drawing, and not off it.
import type { Picture, Point } from "../graph/picture.ts";
import type { Rect } from "../layout/types.ts";
import { clamp, grown, middle } from "./rects.ts";
import { boxesIn, nearest } from "./walk.ts";

/** The part of the view that may be left blank beyond the last box. */
const SLACK = 0.12;
/** A box that reaches no further into the view than this part of it is as good as unseen. */
export const RIM = 0.05;
/** A drag keeps a box this far in, clear of the legend and the buttons. */
const DRAG_RIM = 0.2;

/** As much of a step along one axis as keeps the view on the span from `low` to `high`. */
function limited(step: number, start: number, size: number, low: number, high: number): number {
  const allowed = clamp(start + step, low - SLACK * size, high + SLACK * size - size) - start;
  return clamp(allowed, 0, step);
}

/** How far the view moves when the wheel asks for `dx` and `dy`. */
export function scrollStep(picture: Picture, view: Rect, dx: number, dy: number): Point {
  const y = limited(dy, view.y, view.height, 0, picture.height);
  const band = grown({ ...view, y: view.y + y }, -RIM);
  const level = boxesIn(picture, { ...band, x: 0, width: picture.width });
  const left = level.reduce((least, box) => Math.min(least, box.x), picture.width);
  const right = level.reduce((most, box) => Math.max(most, box.x + box.width), 0);
  const x = limited(dx, view.x, view.width, Math.min(left, right), Math.max(left, right));
  const core = { ...band, x: band.x + x };
  if (boxesIn(picture, core).length > 0) return { x, y };
  // The view leaps over a gap, and goes after a flow that has moved aside.
  const from = middle(view);
  const isAhead = (box: Rect): boolean =>
    (middle(box).x - from.x) * dx + (middle(box).y - from.y) * dy > 0;
  const next =
    nearest(Math.abs(y) > Math.abs(dx) ? level : level.filter(isAhead), core) ??
    nearest(boxesIn(picture, picture).filter(isAhead), core);
  if (!next) return { x: 0, y: 0 };
  return { x: middle(next).x - from.x, y: level.includes(next) ? y : middle(next).y - from.y };
}

/** The shortest move after which the view shows a box. */
export function stepToBox(picture: Picture, view: Rect): Point {
  const core = grown(view, -DRAG_RIM);
  if (picture.nodes.size === 0 || boxesIn(picture, core).length > 0) return { x: 0, y: 0 };
  return boxesIn(picture, picture)
    .map((box) => ({
      x: clamp(core.x, box.x - core.width, box.x + box.width) - core.x,
      y: clamp(core.y, box.y - core.height, box.y + box.height) - core.y,
    }))
    .reduce((a, b) => (Math.hypot(b.x, b.y) < Math.hypot(a.x, a.y) ? b : a));
}
