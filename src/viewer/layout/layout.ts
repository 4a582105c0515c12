// Lays out each level alone, innermost first, then moves the levels into their groups.
import { alignColumns } from "./align.ts";
import { buildGrid } from "./grid.ts";
import { orderRows } from "./order.ts";
import { placeColumns } from "./place.ts";
import { rankBoxes } from "./rank.ts";
import { type Drawing, draw } from "./routes.ts";
import {
  GROUP_HEADER,
  type LayoutRequest,
  type LayoutResult,
  type Level,
  ROOMY,
  type Spacing,
} from "./types.ts";

const PADDING = 16;
/** Trunk cells for a whole request. Without a cap they can grow as the square of the boxes. */
const TRUNK_CELLS = 100_000;

export function layOut({ levels, spacing = ROOMY }: LayoutRequest): LayoutResult {
  const total = levels.reduce((sum, level) => sum + level.boxes.length, 1);
  const drawings = new Array<Drawing>(levels.length);
  for (let i = levels.length - 1; i >= 0; i--) {
    const boxes = levels[i].boxes.map((box) => {
      if (box.level === undefined) return box;
      const inner = drawings[box.level];
      const height = Math.max(box.height, inner.height + GROUP_HEADER);
      return { ...box, width: Math.max(box.width, inner.width), height };
    });
    drawings[i] = drawLevel(
      { boxes, links: levels[i].links },
      (TRUNK_CELLS * boxes.length) / total,
      spacing,
    );
  }
  levels.forEach((level, i) => {
    level.boxes.forEach((box, b) => {
      if (box.level === undefined) return;
      const frame = drawings[i].boxes[b];
      const inner = drawings[box.level];
      move(inner, frame.x + (frame.width - inner.width) / 2, frame.y + GROUP_HEADER);
    });
  });
  return {
    spacing,
    width: drawings[0]?.width ?? 0,
    height: drawings[0]?.height ?? 0,
    levels: drawings.map(({ boxes, links }) => ({ boxes, links })),
  };
}

function drawLevel(level: Level, trunkCells: number, spacing: Spacing): Drawing {
  const grid = buildGrid(level, rankBoxes(level), trunkCells);
  orderRows(grid);
  alignColumns(grid);
  placeColumns(grid, spacing.boxGap);
  const drawing = draw(level, grid, spacing);
  move(drawing, PADDING, PADDING);
  drawing.width += 2 * PADDING;
  drawing.height += 2 * PADDING;
  return drawing;
}

function move({ boxes, links }: Drawing, dx: number, dy: number): void {
  for (const box of boxes) {
    box.x += dx;
    box.y += dy;
  }
  for (const points of links) {
    for (let i = 0; i < points.length; i++) points[i] += i % 2 ? dy : dx;
  }
}
