// The boxes and edges that show when some groups are open.
import { hasTensor, links } from "../model.ts";
import { type Outline, type Terminal, unfold } from "./outline.ts";

export interface SceneNode {
  kind: "op" | "group" | "input" | "output";
  /** The op, the group, or a terminal's first tensor. */
  index: number;
  /** The same from one scene to the next. */
  key: string;
  /** The open group around it. */
  parent: SceneNode | null;
  depth: number;
  isOpen: boolean;
  terminal?: Terminal;
  /** For a terminal: the fan that it was unfolded from. */
  fan?: { key: string; name: string };
  /** For a closed group: how many ops it hides, by op code. */
  opsByCode?: Map<number, number>;
  incoming: SceneEdge[];
  outgoing: SceneEdge[];
}

export interface SceneEdge {
  from: SceneNode;
  to: SceneNode;
  tensors: Set<number>;
  /** Set on the edges of a hub, such as an attention mask: this end names the other in words. */
  namedAt?: SceneNode;
}

export interface Scene {
  /** In execution order, a group before what it holds. */
  nodes: SceneNode[];
  edges: SceneEdge[];
  /** By op: its own box, its host's, or that of the closed group that hides it. None outside the root. */
  nodeOfOp: SceneNode[];
}

/** The keys of the groups that are open and the fans that are unfolded. */
export type Opened = ReadonlySet<string>;

const SMALLEST_HUB = 8;

export function nodeKey(kind: SceneNode["kind"], index: number): string {
  return `${kind} ${index}`;
}

export function isFan(node: SceneNode): boolean {
  return (node.terminal?.tensors.length ?? 0) > 1;
}

function makeNode(kind: SceneNode["kind"], index: number, parent: SceneNode | null): SceneNode {
  const key = nodeKey(kind, index);
  const depth = parent ? parent.depth + 1 : 0;
  return { kind, index, key, parent, depth, isOpen: false, incoming: [], outgoing: [] };
}

function terminalNodes(outline: Outline, opened: Opened, kind: Terminal["kind"]): SceneNode[] {
  return outline.terminals
    .filter((terminal) => terminal.kind === kind)
    .flatMap((terminal) => {
      const node = { ...makeNode(kind, terminal.tensors[0], null), terminal };
      if (!isFan(node) || !opened.has(node.key)) return node;
      const fan = { key: node.key, name: terminal.name };
      return unfold(terminal).map((one) => ({
        ...makeNode(kind, one.tensors[0], null),
        terminal: one,
        fan,
      }));
    });
}

/** Appends the boxes of ops and groups to `nodes`, and returns each op's. */
function addOpNodes(
  { graph, root, host }: Outline,
  opened: Opened,
  nodes: SceneNode[],
): SceneNode[] {
  const nodeOfGroup = new Map<number, SceneNode | null>([[root, null]]);
  const within = (outer: SceneNode | null, kind: "op" | "group", index: number): SceneNode => {
    if (outer && !outer.isOpen) return outer;
    const node = makeNode(kind, index, outer);
    node.isOpen = opened.has(node.key);
    nodes.push(node);
    return node;
  };
  const nodeOfOp = new Array<SceneNode>(host.length);
  for (let op = 0; op < host.length; op++) {
    if (host[op] !== op) continue;
    const unseen = [];
    let group = graph.ops.group[op];
    for (; !nodeOfGroup.has(group); group = graph.groups.parent[group]) unseen.push(group);
    let outer = nodeOfGroup.get(group) ?? null;
    for (const inner of unseen.reverse()) {
      outer = within(outer, "group", inner);
      nodeOfGroup.set(inner, outer);
    }
    nodeOfOp[op] = within(outer, "op", op);
  }
  graph.ops.code.forEach((code, op) => {
    if (host[op] < 0) return;
    const node = nodeOfOp[host[op]];
    nodeOfOp[op] = node;
    if (node.kind !== "group") return;
    node.opsByCode ??= new Map();
    node.opsByCode.set(code, (node.opsByCode.get(code) ?? 0) + 1);
  });
  return nodeOfOp;
}

/** Every box keeps a drawn edge on each side, so that it still has its place in the flow. */
function nameHubEdges(nodes: SceneNode[]): void {
  const hasAnother = (edges: SceneEdge[], edge: SceneEdge): boolean =>
    edges.some((other) => other !== edge && !other.namedAt);
  const sources = nodes.filter((node) => node.outgoing.length >= SMALLEST_HUB);
  for (const hub of sources) {
    for (const edge of hub.outgoing.slice(1)) {
      if (!edge.to.terminal && hasAnother(edge.to.incoming, edge)) edge.namedAt = edge.to;
    }
  }
  for (const hub of nodes.filter((node) => isFan(node) && node.incoming.length >= SMALLEST_HUB)) {
    for (const edge of hub.incoming.slice(0, -1)) {
      if (hasAnother(edge.from.outgoing, edge)) edge.namedAt = edge.from;
    }
  }
}

export function makeScene(outline: Outline, opened: Opened): Scene {
  const { graph, host } = outline;
  const { producer } = links(graph);
  const nodes = terminalNodes(outline, opened, "input");
  const inputOf = new Map<number, SceneNode>();
  for (const node of nodes) for (const t of node.terminal?.tensors ?? []) inputOf.set(t, node);
  const nodeOfOp = addOpNodes(outline, opened, nodes);

  const edges: SceneEdge[] = [];
  const known = new Map<SceneNode, Map<SceneNode, SceneEdge>>();
  const connect = (tensor: number, to: SceneNode): void => {
    if (!hasTensor(graph, tensor)) return;
    const op = producer[tensor];
    const from = inputOf.get(tensor) ?? (host[op] === op ? nodeOfOp[op] : undefined);
    if (!from || from === to) return;
    const sources = known.get(to) ?? new Map<SceneNode, SceneEdge>();
    let edge = sources.get(from);
    if (!edge) {
      edge = { from, to, tensors: new Set() };
      known.set(to, sources.set(from, edge));
      from.outgoing.push(edge);
      to.incoming.push(edge);
      edges.push(edge);
    }
    edge.tensors.add(tensor);
  };
  nodeOfOp.forEach((node, op) => {
    for (const tensor of graph.ops.inputs[op]) connect(tensor, node);
  });
  for (const node of terminalNodes(outline, opened, "output")) {
    nodes.push(node);
    const tensors = node.terminal?.tensors ?? [];
    for (const t of tensors.toSorted((a, b) => producer[a] - producer[b])) connect(t, node);
  }
  nameHubEdges(nodes);
  return { nodes, edges, nodeOfOp };
}
