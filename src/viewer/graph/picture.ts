// A scene with its layout: where everything is, and what lies in a given area.
import type { LayoutResult, Rect } from "../layout/types.ts";
import type { Card } from "./card.ts";
import { type Label, placeShapes, REACH } from "./labels.ts";
import type { Plan, Slot } from "./levels.ts";
import type { Outline } from "./outline.ts";
import type { Scene, SceneEdge, SceneNode } from "./scene.ts";
import { bounds, spatialIndex } from "./spatial.ts";

export interface PlacedNode extends Rect {
  node: SceneNode;
  card: Card;
}

export interface PlacedEdge extends Rect {
  edge: SceneEdge;
  points: Point[];
}

export interface Point {
  x: number;
  y: number;
}

export interface Picture extends Rect {
  scene: Scene;
  /** Above each box, free of shapes. */
  headroom: number;
  /** By key. */
  nodes: Map<string, PlacedNode>;
  within(area: Rect): { nodes: PlacedNode[]; edges: PlacedEdge[]; shapes: Label[] };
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
    if (last && boxes[links[index].from].pin)
      alignEnd(points, -1, part[0].x, layout.spacing.rowGap);
    else if (last) alignEnd(part, 0, last.x, layout.spacing.rowGap);
    for (const point of part) points.push(point);
  }
  return points;
}

/** Moves an end sideways. A long upright run to it bends only near the end, clear of other boxes. */
function alignEnd(points: Point[], end: 0 | -1, x: number, bend: number): void {
  const [tip, next] = end === 0 ? points : points.slice(-2).reverse();
  const run = next.y - tip.y;
  if (next.x === tip.x && Math.abs(run) > bend) {
    points.splice(end === 0 ? 1 : -1, 0, { x: tip.x, y: tip.y + Math.sign(run) * bend });
  }
  tip.x = x;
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
  const headroom = layout.spacing.rowGap - REACH;
  const shapes = placeShapes(outline, edges, nodes, headroom);
  const [nodesIn, edgesIn, shapesIn] = [nodes, edges, shapes].map(spatialIndex);
  return {
    x: 0,
    y: 0,
    width: layout.width,
    height: layout.height,
    scene: plan.scene,
    headroom,
    nodes: new Map(nodes.map((placed) => [placed.node.key, placed])),
    within: (area) => ({
      nodes: nodesIn(area).map((i) => nodes[i]),
      edges: edgesIn(area).map((i) => edges[i]),
      shapes: shapesIn(area).map((i) => shapes[i]),
    }),
  };
}
