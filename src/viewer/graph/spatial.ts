// Finding rectangles by where they are.
import Flatbush from "flatbush";
import type { Rect } from "../layout/types.ts";
import type { Point } from "./picture.ts";

export function bounds(points: Point[]): Rect {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Returns a search for the positions in `items` of those that touch an area, in order. */
export function spatialIndex(items: Rect[]): (area: Rect) => number[] {
  if (items.length === 0) return () => [];
  const index = new Flatbush(items.length);
  for (const { x, y, width, height } of items) index.add(x, y, x + width, y + height);
  index.finish();
  return ({ x, y, width, height }) =>
    index.search(x, y, x + width, y + height).sort((a, b) => a - b);
}
