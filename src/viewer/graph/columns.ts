// Cuts a tall picture into strips that stand side by side.
import type { Rect } from "../layout/types.ts";
import { TITLE_HEIGHT } from "./card.ts";
import { onCurve } from "./curve.ts";
import type { Picture } from "./picture.ts";

export const COLUMN_GAP = 32;
/** For the strokes of what lies on a strip's border. */
const RIM = 6;
const LARGEST_SCALE = 1.5;
/** Room for a letter. */
const CLOSEST_CROSSINGS = 11;

/**
 * The least rectangle around what is drawn from one height to another.
 * Of an open group only the name counts, since its frame is as wide as its widest row.
 */
function strip(picture: Picture, top: number, bottom: number): Rect {
  const area = { x: -picture.width, y: top, width: 3 * picture.width, height: bottom - top };
  const { nodes, edges, shapes } = picture.within(inside(area));
  let [left, right] = [Infinity, -Infinity];
  const add = (a: number, b: number): void => {
    [left, right] = [Math.min(left, a, b), Math.max(right, a, b)];
  };
  for (const { x, width } of shapes) add(x, x + width);
  for (const { node, card, x, y, width } of nodes) {
    if (y >= top) add(x, x + (node.isOpen ? card.width : width));
  }
  for (const { points } of edges) {
    points.slice(1).forEach((end, i) => {
      const start = points[i];
      if (Math.max(start.y, end.y) > top && Math.min(start.y, end.y) < bottom) add(start.x, end.x);
    });
  }
  if (left > right) return { ...area, x: 0, width: 0 };
  return { ...area, x: Math.floor(left - RIM), width: Math.ceil(right - left + 2 * RIM) };
}

/** The whole picture, with the shapes that stick out beside it. */
export function extent(picture: Picture): Rect {
  const { x, width } = strip(picture, 0, picture.height);
  const [left, right] = [Math.min(x, 0), Math.max(x + width, picture.width)];
  return { x: left, y: 0, width: right - left, height: picture.height };
}

/** Leaves out what only touches a strip from above or below. */
export function inside(area: Rect): Rect {
  return { ...area, y: area.y + 0.25, height: area.height - 0.5 };
}

/** The picture cut above each row of boxes, except where that would pass through a box or words. */
function slices(picture: Picture): Rect[] {
  const { nodes, shapes } = picture.within(extent(picture));
  const spans = [
    ...shapes.map(({ y, height }) => ({ top: y, bottom: y + height, isBox: false })),
    ...nodes.map(({ node, y, height }) => ({
      top: y - picture.headroom,
      // An open group's name stays with its first box.
      bottom: y + (node.isOpen ? 4 * TITLE_HEIGHT : height),
      isBox: true,
    })),
  ].sort((a, b) => a.top - b.top);
  const cuts = [0];
  let reached = spans[0]?.bottom ?? 0;
  for (const { top, bottom, isBox } of spans) {
    if (isBox && top >= reached) cuts.push(top);
    reached = Math.max(reached, bottom);
  }
  return cuts.map((top, i) => strip(picture, top, cuts[i + 1] ?? picture.height));
}

/** Joins neighbouring slices for as long as the result is no taller than `height`. */
function stack(parts: Rect[], height: number): Rect[] {
  const stacks: Rect[] = [];
  for (const part of parts) {
    const last = stacks.at(-1);
    if (!last || last.height + part.height > height) {
      stacks.push({ ...part });
      continue;
    }
    const right = Math.max(last.x + last.width, part.x + part.width);
    last.x = Math.min(last.x, part.x);
    last.width = right - last.x;
    last.height += part.height;
  }
  return stacks;
}

/** Where lines cross a height, from the left. Those that run close together count as one. */
export function crossings(picture: Picture, y: number): number[] {
  const { edges } = picture.within({ ...picture, y, height: 0 });
  const all = edges.flatMap(({ points }) =>
    points
      .slice(1)
      .flatMap((end, i) => (points[i].y < y !== end.y < y ? onCurve(points[i], end, y) : [])),
  );
  const apart: number[] = [];
  for (const x of all.sort((a, b) => a - b)) {
    if (x >= (apart.at(-1) ?? -Infinity) + CLOSEST_CROSSINGS) apart.push(x);
  }
  return apart;
}

export function sizeOf(strips: Rect[]): { across: number; down: number } {
  return {
    across: strips.reduce((sum, { width }) => sum + width + COLUMN_GAP, -COLUMN_GAP),
    down: strips.reduce((most, { height }) => Math.max(most, height), 0),
  };
}

/** The strips that let the picture be largest in a frame, and their scale. */
export function columns(picture: Picture, width: number, height: number): [Rect[], number] {
  const [all, parts] = [extent(picture), slices(picture)];
  for (let scale = LARGEST_SCALE; ; scale *= 0.99) {
    const strips = stack(parts, height / scale);
    const { across, down } = sizeOf(strips);
    if (scale * across > width || scale * down > height) continue;
    // A last column with next to nothing in it is not worth its slightly larger text.
    if (strips[strips.length - 1].height < down / 8) continue;
    // What width is left goes to the frames, so that fewer lose their sides.
    const spare = (width / scale - across) / (2 * strips.length);
    const widened = strips.map((area) => {
      const x = Math.max(all.x, area.x - spare);
      return { ...area, x, width: Math.min(all.x + all.width, area.x + area.width + spare) - x };
    });
    return [widened, scale];
  }
}
