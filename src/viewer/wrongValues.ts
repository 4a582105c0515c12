// The ops that a target runs without an error and gets wrong. They are marked whatever the overlay.
import type { LabelOverlay, Model, Subgraph, Verdict } from "./payload.ts";

export const WRONG_VALUES: Verdict["verdict"] = "wrong values";

export interface WrongValues {
  /** By op: the overlays of the targets that get it wrong. */
  ofOp: Map<number, LabelOverlay[]>;
  /** The same for the box of an op, and of a group at any depth. */
  inBox: Record<"op" | "group", Map<number, Set<LabelOverlay>>>;
}

const known = new WeakMap<Subgraph, WrongValues>();

/** A target that refuses the model computes nothing, so its verdict decides. */
export function wrongValues(model: Model, subgraph: number): WrongValues {
  const graph = model.subgraphs[subgraph];
  const cached = known.get(graph);
  if (cached) return cached;
  const found: WrongValues = { ofOp: new Map(), inBox: { op: new Map(), group: new Map() } };
  const { ofOp, inBox } = found;
  for (const target of model.targets.filter(({ verdict }) => verdict === WRONG_VALUES)) {
    const overlay = model.overlays.find(({ name }) => name === target.overlay);
    if (overlay?.kind !== "label") continue;
    const mark = (boxes: WrongValues["inBox"]["op"], index: number): unknown =>
      boxes.set(index, (boxes.get(index) ?? new Set()).add(overlay));
    overlay.values[subgraph].forEach((label, op) => {
      if (overlay.labels[label]?.name !== WRONG_VALUES) return;
      ofOp.set(op, [...(ofOp.get(op) ?? []), overlay]);
      const host = graph.ops.hosts[op] ?? op;
      mark(inBox.op, host);
      for (let at = graph.ops.group[host]; at > 0; at = graph.groups.parent[at])
        mark(inBox.group, at);
    });
  }
  known.set(graph, found);
  return found;
}
