// Finds boxes by where they are: beside another box, or in the middle of the view.
import type { Picture, PlacedNode } from "../graph/picture.ts";
import type { Scene, SceneNode } from "../graph/scene.ts";
import type { Rect } from "../layout/types.ts";
import { distance, middle } from "./rects.ts";

export function nearest(boxes: PlacedNode[], to: Rect): PlacedNode | undefined {
  const point = middle(to);
  const nearer = (a: PlacedNode, b: PlacedNode): PlacedNode =>
    distance(b, point) < distance(a, point) ? b : a;
  return boxes.length > 0 ? boxes.reduce(nearer) : undefined;
}

/** Without the frames of open groups. */
export function boxesIn(picture: Picture, area: Rect): PlacedNode[] {
  return picture.within(area).nodes.filter(({ node }) => !node.isOpen);
}

/** Of an open group, only the header stands for it. */
export function handleOf({ x, y, width, height, node, card }: PlacedNode): Rect {
  return node.isOpen ? { x, y, width: card.width, height: card.height } : { x, y, width, height };
}

function neighbours({ incoming, outgoing }: SceneNode, dy: number): SceneNode[] {
  return dy < 0 ? incoming.map(({ from }) => from) : outgoing.map(({ to }) => to);
}

/** The boxes from which a walk up reaches an input, or a walk down an output. */
function mainFlow({ nodes }: Scene, dy: number): Set<SceneNode> {
  const found = new Set(nodes.filter(({ kind }) => kind === (dy < 0 ? "input" : "output")));
  for (const node of found) for (const next of neighbours(node, -dy)) found.add(next);
  return found;
}

/**
 * Up and down lead to the nearest producer and consumer, but keep out of dead ends, such as the
 * write of a variable. Left and right follow the order of execution, which passes every box and the
 * header of every open group.
 */
export function stepFrom(picture: Picture, from: PlacedNode, dx: number, dy: number): PlacedNode {
  const placed = ({ key }: SceneNode): PlacedNode => picture.nodes.get(key) ?? from;
  const { node } = from;
  if (dx || node.isOpen) {
    const { nodes } = picture.scene;
    return placed(nodes[nodes.indexOf(node) + dx + dy] ?? node);
  }
  const flow = mainFlow(picture.scene, dy);
  const ends = neighbours(node, dy).map(placed);
  const onward = ends.filter((box) => flow.has(box.node));
  if (ends.length > 0 || flow.has(node))
    return nearest(onward.length > 0 ? onward : ends, from) ?? from;
  // From a dead end, the walk goes on in the main flow.
  const beyond = Array.from(flow, placed).filter(
    (box) => (middle(box).y - middle(from).y) * dy >= 0,
  );
  return nearest(beyond, from) ?? from;
}
