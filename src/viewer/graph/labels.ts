// Where the words outside the boxes go. The least gap between two rows holds, from the top: room for
// the selection, a line of shapes, a line of an overlay's figures, and the arrowheads.
import type { Rect } from "../layout/types.ts";
import { edgeText, INSET, shorten, textWidth } from "./card.ts";
import { onCurve } from "./curve.ts";
import type { Outline } from "./outline.ts";
import type { Paint } from "./paint.ts";
import type { PlacedEdge, PlacedNode } from "./picture.ts";
import type { SceneNode } from "./scene.ts";
import { spatialIndex } from "./spatial.ts";

export interface Label extends Rect {
  text: string;
}

/** Around a box, for its arrowheads and the marks of a selection. No label comes nearer. */
export const CLEARANCE = 6;
const LINE = 12;
/** From the top of a label. */
export const BASELINE = 9.5;
/** From a box to the far side of its shape below or its figure above. */
export const REACH = LINE + CLEARANCE;

export function figureLabel(box: Rect, paint: Paint): Label {
  const text = shorten(paint.text);
  const width = textWidth(text, "600 11px");
  return { text, x: box.x + box.width - width, y: box.y - REACH, width, height: LINE };
}

/** The words in an open group's header. */
export function headerArea({ x, y, card }: PlacedNode): Rect {
  return { x: x + INSET, y: y + 6, width: card.width - 2 * INSET, height: 15 };
}

/** A label may touch the room that a box keeps, so this is a little less. */
function keptClear(placed: PlacedNode, headroom: number): Rect {
  if (placed.node.isOpen) return headerArea(placed);
  const { x, y, width, height } = placed;
  const [side, top] = [CLEARANCE - 0.5, headroom - 0.5];
  return { x: x - side, y: y - top, width: width + 2 * side, height: height + top + side };
}

/** Puts a shape beside an edge, once for each source, where it covers no box and no other words. */
export function placeShapes(
  outline: Outline,
  edges: PlacedEdge[],
  nodes: PlacedNode[],
  headroom: number,
): Label[] {
  const spans = new Map<SceneNode, { left: number; right: number }>();
  for (const { edge, points } of edges) {
    const { x } = points[0];
    const { left, right } = spans.get(edge.from) ?? { left: x, right: x };
    spans.set(edge.from, { left: Math.min(left, x), right: Math.max(right, x) });
  }
  const terminals = nodes.filter(({ node, card }) => node.terminal && card.rows.length > 0);
  const spelledOut = new Set(terminals.map(({ node }) => node));
  const wishes = edges.flatMap(({ edge, points: [start, next] }) => {
    if (spelledOut.has(edge.from)) return [];
    const text = edgeText(outline, edge);
    const width = textWidth(text, "11px");
    // Outside the fan of edges from its box, on a side that the edge does not bend to.
    const span = spans.get(edge.from);
    const sides = [];
    if (start.x === span?.right && next.x < start.x + 20) sides.push(start.x + 6);
    if (start.x === span?.left && next.x > start.x - 20) sides.push(start.x - 6 - width);
    const clear = sides.map((x) => ({ x, y: start.y + CLEARANCE, isClear: true }));
    const y = Math.min((start.y + next.y - LINE) / 2, next.y - headroom - LINE);
    const across = { x: onCurve(start, next, y + LINE / 2) - width / 2, y, isClear: false };
    const key = `${edge.from.key} ${text}`;
    return [...clear, across].map((spot) => ({ ...spot, key, text, width, height: LINE }));
  });
  wishes.sort((a, b) => Number(b.isClear) - Number(a.isClear));
  const [boxesIn, wishesIn] = [nodes.map((placed) => keptClear(placed, headroom)), wishes].map(
    spatialIndex,
  );
  const granted = new Set<number>();
  const said = new Set<string>();
  return wishes.filter((wish, i) => {
    if (said.has(wish.key) || boxesIn(wish).length > 0) return false;
    const spaced = { ...wish, x: wish.x - CLEARANCE, width: wish.width + 2 * CLEARANCE };
    if (wishesIn(spaced).some((other) => granted.has(other))) return false;
    granted.add(i);
    said.add(wish.key);
    return true;
  });
}
