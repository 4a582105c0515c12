// A scene with its layout: where everything is, and what lies in a given area.
import Flatbush from "flatbush";
import type { LayoutResult, Rect } from "../layout/types.ts";
import { type Card, edgeText, textWidth } from "./card.ts";
import type { Plan, Slot } from "./levels.ts";
import type { Outline } from "./outline.ts";
import type { Scene, SceneEdge, SceneNode } from "./scene.ts";

export interface PlacedNode extends Rect {
  node: SceneNode;
  card: Card;
}

export interface PlacedEdge extends Rect {
  edge: SceneEdge;
  points: Point[];
  label?: Point & { text: string };
}

export interface Point {
  x: number;
  y: number;
}

export interface Picture extends Rect {
  scene: Scene;
  /** By key. */
  nodes: Map<string, PlacedNode>;
  within(area: Rect): { nodes: PlacedNode[]; edges: PlacedEdge[] };
}

/** The least gap between two rows of the layout. */
const BEND = 36;

function bounds(points: Point[]): Rect {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Returns a search for the positions in `items` of those that touch an area, in order. */
function spatialIndex(items: Rect[]): (area: Rect) => number[] {
  if (items.length === 0) return () => [];
  const index = new Flatbush(items.length);
  for (const { x, y, width, height } of items) index.add(x, y, x + width, y + height);
  index.finish();
  return ({ x, y, width, height }) =>
    index.search(x, y, x + width, y + height).sort((a, b) => a - b);
}

/** A link ends anywhere on an open group's border, so it is moved in line with the port inside. */
function joinLinks(plan: Plan, layout: LayoutResult, route: Slot[]): Point[] {
  const points: Point[] = [];
  for (const { level, index } of route) {
    const flat = layout.levels[level].links[index];
    const part: Point[] = [];
    for (let i = 0; i < flat.length; i += 2) part.push({ x: flat[i], y: flat[i + 1] });
    const { boxes, links } = plan.levels[level];
    const last = points.at(-1);
    if (last && boxes[links[index].from].pin) alignEnd(points, -1, part[0].x);
    else if (last) alignEnd(part, 0, last.x);
    for (const point of part) points.push(point);
  }
  return points;
}

/** Moves an end sideways. A long upright run to it bends only near the end, clear of other boxes. */
function alignEnd(points: Point[], end: 0 | -1, x: number): void {
  const [tip, next] = end === 0 ? points : points.slice(-2).reverse();
  const run = next.y - tip.y;
  if (next.x === tip.x && Math.abs(run) > BEND) {
    points.splice(end === 0 ? 1 : -1, 0, { x: tip.x, y: tip.y + Math.sign(run) * BEND });
  }
  tip.x = x;
}

/** Puts a shape beside an edge, once for each source, where it covers no box and no other shape. */
function addLabels(outline: Outline, edges: PlacedEdge[], boxes: Rect[]): void {
  const spans = new Map<SceneNode, { left: number; right: number }>();
  for (const { edge, points } of edges) {
    const { x } = points[0];
    const { left, right } = spans.get(edge.from) ?? { left: x, right: x };
    spans.set(edge.from, { left: Math.min(left, x), right: Math.max(right, x) });
  }
  const wishes = edges.flatMap((placed) => {
    const text = edgeText(outline, placed.edge);
    const width = textWidth(text, "11px");
    const [start, next] = placed.points;
    if (placed.edge.from.terminal) return [];
    // Outside the fan of edges from its box, on a side that the edge does not bend to.
    const span = spans.get(placed.edge.from);
    const sides = [];
    if (start.x === span?.right && next.x < start.x + 20) sides.push(start.x + 6);
    if (start.x === span?.left && next.x > start.x - 20) sides.push(start.x - 6 - width);
    const clear = sides.map((x) => ({ x, y: start.y + 6, isClear: true }));
    const across = {
      x: (start.x + next.x - width) / 2,
      y: (start.y + next.y) / 2 - 6,
      isClear: false,
    };
    return [...clear, across].map((spot) => ({ ...spot, placed, text, width, height: 11 }));
  });
  wishes.sort((a, b) => Number(b.isClear) - Number(a.isClear));
  const [boxesIn, wishesIn] = [spatialIndex(boxes), spatialIndex(wishes)];
  const granted = new Set<number>();
  const said = new Set<string>();
  wishes.forEach((wish, i) => {
    const key = `${wish.placed.edge.from.key} ${wish.text}`;
    if (said.has(key) || boxesIn(wish).length > 0) return;
    if (wishesIn(wish).some((other) => granted.has(other))) return;
    granted.add(i);
    said.add(key);
    wish.placed.label = { x: wish.x, y: wish.y + 10, text: wish.text };
  });
}

export function makePicture(outline: Outline, plan: Plan, layout: LayoutResult): Picture {
  const nodes = Array.from(plan.boxes, ([node, { level, index, card }]) => ({
    ...layout.levels[level].boxes[index],
    node,
    card,
  }));
  const edges = Array.from(plan.routes, ([edge, route]) => {
    const points = joinLinks(plan, layout, route);
    return { ...bounds(points), edge, points };
  });
  const solid = nodes.filter(({ node }) => !node.isOpen);
  addLabels(outline, edges, solid);
  const [nodesIn, edgesIn] = [spatialIndex(nodes), spatialIndex(edges)];
  return {
    x: 0,
    y: 0,
    width: layout.width,
    height: layout.height,
    scene: plan.scene,
    nodes: new Map(nodes.map((placed) => [placed.node.key, placed])),
    within: (area) => ({
      nodes: nodesIn(area).map((i) => nodes[i]),
      edges: edgesIn(area).map((i) => edges[i]),
    }),
  };
}
