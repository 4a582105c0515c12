// What holds for a subgraph's drawing whichever groups are open.
import { hasTensor, links, opCode } from "../model.ts";
import { CONSTANT, FROM_CONSTANT, type Model, type Subgraph } from "../payload.ts";

/** An input or output of the subgraph, or a fan of like-named ones. */
export interface Terminal {
  kind: "input" | "output";
  name: string;
  tensors: number[];
  /** One for each of `tensors`. */
  names: string[];
}

export interface Outline {
  model: Model;
  subgraph: number;
  graph: Subgraph;
  /** The group whose contents are drawn. Group 0 is the whole subgraph. */
  root: number;
  /**
   * By op: the op whose box stands for it, or -1 outside the root.
   * An op that only unpacks a weight is in its reader's.
   */
  host: Int32Array;
  /** By group: how many ops it holds, at any depth. */
  opCounts: Int32Array;
  terminals: Terminal[];
}

const SMALLEST_FAN = 4;
const MOST_BOXES_AT_FIRST = 12;

export function isWeight(graph: Subgraph, tensor: number): boolean {
  return (graph.tensors.flags[tensor] & (CONSTANT | FROM_CONSTANT)) !== 0;
}

/** By tensor. */
type Names = Map<number, string>;

function endNames(model: Model, subgraph: number, side: "inputs" | "outputs"): Names {
  const graph = model.subgraphs[subgraph];
  const signature = model.summary.signatures.find((each) => each.subgraph === subgraph);
  const given = new Map(signature?.[side].map((end) => [end.tensor, end.name]));
  const names: Names = new Map();
  for (const tensor of graph[side]) {
    if (!hasTensor(graph, tensor)) continue;
    const own = graph.tensors.shortName[tensor] ?? graph.tensors.name[tensor];
    names.set(tensor, given.get(tensor) || own || `T#${tensor}`);
  }
  return names;
}

function makeTerminals(graph: Subgraph, kind: Terminal["kind"], names: Names): Terminal[] {
  const fans = new Map<string, Terminal>();
  for (const [tensor, name] of names) {
    const pattern = name.replace(/\d+/g, "*");
    const key = `${graph.tensors.type[tensor]} ${graph.tensors.shape[tensor]} ${pattern}`;
    const fan = fans.get(key) ?? { kind, name: pattern, tensors: [], names: [] };
    fan.tensors.push(tensor);
    fan.names.push(name);
    fans.set(key, fan);
  }
  return [...fans.values()].flatMap((fan) => (fan.names.length < SMALLEST_FAN ? unfold(fan) : fan));
}

export function unfold({ kind, tensors, names }: Terminal): Terminal[] {
  return names.map((name, i) => ({ kind, name, tensors: [tensors[i]], names: [name] }));
}

export function makeOutline(model: Model, subgraph: number): Outline {
  const graph = model.subgraphs[subgraph];
  const { parent } = graph.groups;
  const opCounts = new Int32Array(parent.length);
  for (const group of graph.ops.group) opCounts[group]++;
  for (let group = parent.length - 1; group > 0; group--) {
    opCounts[parent[group]] += opCounts[group];
  }
  const terminals = [
    ...makeTerminals(graph, "input", endNames(model, subgraph, "inputs")),
    ...makeTerminals(graph, "output", endNames(model, subgraph, "outputs")),
  ];
  const host = Int32Array.from(graph.ops.code, (_, op) => graph.ops.hosts[op] ?? op);
  return { model, subgraph, graph, root: 0, host, opCounts, terminals };
}

/** One group alone. Its terminals are the tensors that cross its border, named by their far end. */
export function narrowTo(whole: Outline, root: number): Outline {
  const { model, subgraph, graph } = whole;
  const inner = new Set([root]);
  graph.groups.parent.forEach((parent, group) => {
    if (inner.has(parent)) inner.add(group);
  });
  const host = whole.host.map((op) => (inner.has(graph.ops.group[op]) ? op : -1));
  const { producer, consumers } = links(graph);
  const [given, taken] = [
    endNames(model, subgraph, "inputs"),
    endNames(model, subgraph, "outputs"),
  ];
  const opName = (op: number): string => `${opCode(model, graph, op).name} #${op}`;
  const [inputs, outputs]: Names[] = [new Map(), new Map()];
  host.forEach((_, op) => {
    if (host[op] !== op) return;
    for (const tensor of graph.ops.inputs[op]) {
      const from = producer[tensor];
      const isOutside = host[from] < 0 && whole.host[from] === from;
      const name = given.get(tensor) ?? (isOutside && `from ${opName(from)}`);
      if (name) inputs.set(tensor, name);
    }
    for (const tensor of graph.ops.outputs[op]) {
      const [to, ...more] = new Set(consumers[tensor]?.filter((reader) => host[reader] < 0));
      const others = more.length > 0 ? ` and ${more.length} more` : "";
      const name = taken.get(tensor) ?? (to !== undefined && `to ${opName(to)}${others}`);
      if (name) outputs.set(tensor, name);
    }
  });
  const terminals = [
    ...makeTerminals(graph, "input", inputs),
    ...makeTerminals(graph, "output", outputs),
  ];
  return { ...whole, root, host, terminals };
}

/** The groups that would hide most of the graph, as far as the screen has room for their boxes. */
export function openAtFirst({ graph, host, opCounts }: Outline): number[] {
  const children = new Int32Array(opCounts.length);
  for (const parent of graph.groups.parent.slice(1)) children[parent]++;
  for (let op = 0; op < host.length; op++) if (host[op] === op) children[graph.ops.group[op]]++;
  const opened = [];
  let boxes = children[0];
  for (let group = 1; group < opCounts.length; group++) {
    if (opCounts[group] <= host.length / 2) continue;
    boxes += children[group] - 1;
    if (boxes <= MOST_BOXES_AT_FIRST) opened.push(group);
  }
  return opened;
}

/** The groups that must be open for the op to show. */
export function groupsAround({ graph, host }: Outline, op: number): number[] {
  const groups = [];
  for (let at = graph.ops.group[host[op]]; at > 0; at = graph.groups.parent[at]) groups.push(at);
  return groups;
}
