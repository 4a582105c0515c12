// Turns a scene into the layout's question: one level for each open group.
import type { Box, Level } from "../layout/types.ts";
import { type Card, makeCard } from "./card.ts";
import type { Outline } from "./outline.ts";
import type { Scene, SceneEdge, SceneNode } from "./scene.ts";

/** A box or a link of a level. */
export interface Slot {
  level: number;
  index: number;
}

export interface Plan {
  scene: Scene;
  levels: Level[];
  boxes: Map<SceneNode, Slot & { card: Card }>;
  /** The links that an edge runs along: out of groups, across the common level, and into groups. */
  routes: Map<SceneEdge, Slot[]>;
}

export function makePlan(outline: Outline, scene: Scene, cardOf = makeCard): Plan {
  const levels: Level[] = [{ boxes: [], links: [] }];
  const boxes: Plan["boxes"] = new Map();
  const innerLevel = new Map<SceneNode | null, number>([[null, 0]]);
  const levelOf = (node: SceneNode): number => innerLevel.get(node.parent) ?? 0;
  const boxOf = (node: SceneNode): number => boxes.get(node)?.index ?? 0;
  for (const node of scene.nodes) {
    const card = cardOf(outline, node);
    const box: Box = { width: card.width, height: card.height };
    if (node.isOpen) {
      box.level = levels.push({ boxes: [], links: [] }) - 1;
      innerLevel.set(node, box.level);
    }
    const level = levelOf(node);
    boxes.set(node, { level, index: levels[level].boxes.push(box) - 1, card });
  }

  const known = new Map<string, number>();
  const once = <Item>(key: string, list: Item[], item: Item): number => {
    if (!known.has(key)) known.set(key, list.push(item) - 1);
    return known.get(key) as number;
  };
  const link = (level: number, from: number, to: number): Slot => ({
    level,
    index: once(`${level} ${from} ${to}`, levels[level].links, { from, to }),
  });
  // Edges from one box share the point where they cross a group's border.
  const port = (level: number, pin: Box["pin"], source: SceneNode): number =>
    once(`${level} ${pin} ${source.key}`, levels[level].boxes, { width: 0, height: 0, pin });

  const routes: Plan["routes"] = new Map();
  for (const edge of scene.edges) {
    if (edge.namedAt) continue;
    const leaving: Slot[] = [];
    const entering: Slot[] = [];
    let { from, to } = edge;
    while (from.parent !== to.parent) {
      if (from.parent && from.depth >= to.depth) {
        leaving.push(link(levelOf(from), boxOf(from), port(levelOf(from), "bottom", edge.from)));
        from = from.parent;
      } else if (to.parent) {
        entering.push(link(levelOf(to), port(levelOf(to), "top", edge.from), boxOf(to)));
        to = to.parent;
      }
    }
    const across = link(levelOf(from), boxOf(from), boxOf(to));
    routes.set(edge, [...leaving, across, ...entering.reverse()]);
  }
  return { scene, levels, boxes, routes };
}
