// Turns a placed grid into rectangles and links. A link is upright while it is level with a row,
// and moves sideways only in the gaps between rows, where there is no box.
import type { Cell, Grid, Step } from "./grid.ts";
import type { Level, PlacedLevel, Rect, Spacing } from "./types.ts";

export interface Drawing extends PlacedLevel {
  width: number;
  height: number;
}

const WIDEST_ROW_GAP = 120;
const LOOP_REACH = 12;
const BYPASS_GAP = 24;

export function draw(level: Level, grid: Grid, spacing: Spacing): Drawing {
  let left = Number.POSITIVE_INFINITY;
  for (const [first] of grid.rows) left = Math.min(left, Math.floor(first.x - first.width / 2));
  let width = 0;
  for (const cell of grid.rows.flat()) {
    cell.x -= left;
    width = Math.max(width, cell.x + cell.width / 2);
    spreadEnds(cell, cell.up, "lowerX");
    spreadEnds(cell, cell.down, "upperX");
  }

  const { top, bottom } = stackRows(level, grid, spacing);
  const boxes = grid.boxes.map(({ x, row, width }, i): Rect => {
    const { height } = level.boxes[i];
    return { x: x - width / 2, y: (top[row] + bottom[row] - height) / 2, width, height };
  });

  // Links that got no trunk share one line to the right of everything.
  const bypass = width + BYPASS_GAP;
  const links = level.links.map(({ from, to }, i) => {
    if (from === to) return loop(boxes[from]);
    const downward = grid.boxes[from].row < grid.boxes[to].row;
    const [upper, lower] = downward ? [from, to] : [to, from];
    const [start, end] = [grid.boxes[upper], grid.boxes[lower]];
    const path = grid.paths[i];
    const startX = path ? path[0].upperX : start.x;
    const endX = path ? path[1].lowerX : end.x;
    const points = [
      [startX, boxes[upper].y + boxes[upper].height],
      [startX, bottom[start.row]],
    ];
    if (end.row - start.row > 1) {
      const x = path ? path[0].lower.x : bypass;
      width = Math.max(width, x);
      points.push([x, top[start.row + 1]], [x, bottom[end.row - 1]]);
    }
    points.push([endX, top[end.row]], [endX, boxes[lower].y]);
    return corners(downward ? points : points.reverse());
  });
  return { boxes, links, width, height: bottom.at(-1) ?? 0 };
}

/** An upright step keeps the middle of the edge, and the others share the room on its two sides. */
function spreadEnds({ x, width }: Cell, steps: Step[], end: "upperX" | "lowerX"): void {
  const upright = steps.findIndex((step) => step.upright);
  const middle = upright < 0 ? (steps.length - 1) / 2 : upright;
  steps.forEach((step, i) => {
    const onThisSide = i < middle ? middle : steps.length - 1 - middle;
    step[end] = x + ((i - middle) / (onThisSide + 1)) * (width / 2);
  });
}

function stackRows(
  level: Level,
  grid: Grid,
  { rowGap, gapPerTravel }: Spacing,
): { top: number[]; bottom: number[] } {
  const heights = new Float64Array((grid.rows.at(-1)?.[0].row ?? -1) + 1);
  const travel = new Float64Array(heights.length);
  grid.boxes.forEach(({ row }, i) => {
    heights[row] = Math.max(heights[row], level.boxes[i].height);
  });
  for (const { row, down } of grid.rows.flat()) {
    for (const step of down)
      travel[row] = Math.max(travel[row], Math.abs(step.upperX - step.lowerX));
  }
  const top: number[] = [];
  const bottom: number[] = [];
  let y = 0;
  heights.forEach((height, row) => {
    top.push(y);
    bottom.push(y + height);
    const wanted = Math.round(rowGap / 2 + travel[row] * gapPerTravel);
    y += height + Math.min(WIDEST_ROW_GAP, Math.max(rowGap, wanted));
  });
  return { top, bottom };
}

function loop({ x, y, width, height }: Rect): number[] {
  const [edge, far] = [x + width, x + width + LOOP_REACH];
  const [high, low] = [y + height / 4, y + (3 * height) / 4];
  return [edge, low, far, low, far, high, edge, high];
}

/** Flattens the points, less those that repeat or lie inside an upright run. */
function corners(points: number[][]): number[] {
  const kept: number[] = [];
  for (const [x, y] of points) {
    const n = kept.length;
    if (x === kept[n - 2] && (y === kept[n - 1] || x === kept[n - 4])) kept[n - 1] = y;
    else kept.push(x, y);
  }
  return kept;
}
