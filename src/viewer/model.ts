// Small questions about the payload that several views ask.
import type { AmountOverlay, LabelOverlay, Model, OpCode, Subgraph } from "./payload.ts";

const MISSING_CODE: OpCode = {
  name: "UNKNOWN",
  code: -1,
  isCustom: false,
  version: 1,
  category: "opaque",
  operands: [],
};

export function opCode(model: Model, graph: Subgraph, op: number): OpCode {
  return model.opCodes[graph.ops.code[op]] ?? MISSING_CODE;
}

export function completeNames({ tensors: { name, nameShared } }: Subgraph): void {
  nameShared.forEach((length, i) => {
    if (length > 0) name[i] = name[i - 1].slice(0, length) + name[i];
  });
}

export function hasTensor(graph: Subgraph, tensor: number): boolean {
  return tensor >= 0 && tensor < graph.tensors.name.length;
}

/** The constant that a tensor is unpacked from, or else the tensor itself. */
export function storedTensor(graph: Subgraph, tensor: number): number {
  return graph.tensors.storedAs[tensor] ?? tensor;
}

/** The size of a tensor's data, in the model or outside it. */
export function storedBytes(model: Model, { tensors }: Subgraph, tensor: number): number {
  return tensors.externalBytes[tensor] ?? model.buffers[tensors.buffer[tensor]] ?? 0;
}

export function tensorLabel(subgraph: number, tensor: number): string {
  return subgraph && tensor !== -1 ? `T#${subgraph}_${tensor}` : `T#${tensor}`;
}

/** "1×?×?×3", or "scalar". */
export function shapeText(model: Model, graph: Subgraph, tensor: number): string {
  const text = model.texts[graph.tensors.signature[tensor] || graph.tensors.shape[tensor]];
  return text ? text.replaceAll("-1", "?").replaceAll(", ", "×") : "scalar";
}

export interface Links {
  /** By tensor; -1 for none. */
  producer: Int32Array;
  consumers: (number[] | undefined)[];
}

const knownLinks = new WeakMap<Subgraph, Links>();

export function links(graph: Subgraph): Links {
  let found = knownLinks.get(graph);
  if (found) return found;
  const count = graph.tensors.name.length;
  found = { producer: new Int32Array(count).fill(-1), consumers: new Array(count) };
  for (let op = 0; op < graph.ops.code.length; op++) {
    for (const tensor of graph.ops.outputs[op]) {
      if (found.producer[tensor] === -1) found.producer[tensor] = op;
    }
    for (const tensor of graph.ops.inputs[op]) {
      if (!hasTensor(graph, tensor)) continue;
      const readers = found.consumers[tensor] ?? [];
      if (readers.at(-1) !== op) readers.push(op);
      found.consumers[tensor] = readers;
    }
  }
  knownLinks.set(graph, found);
  return found;
}

const UNITS = {
  bytes: [" B", " kB", " MB", " GB", " TB"],
  count: ["", " k", " M", " G", " T"],
  microseconds: [" µs", " ms", " s"],
};

/** Not by `toLocaleString`, whose first call takes 15 ms. */
export function countText(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function amountText(value: number | null | undefined, unit: AmountOverlay["unit"]): string {
  if (value === null || value === undefined) return "unknown";
  let step = 0;
  while (value / 1000 ** step >= 999.5 && step < UNITS[unit].length - 1) step++;
  return Number((value / 1000 ** step).toPrecision(3)) + UNITS[unit][step];
}

export function isEstimate(overlay: AmountOverlay, subgraph: number, op: number): boolean {
  return overlay.profile?.isEstimate[subgraph]?.[op] ?? false;
}

/** Empty if the op's label has no reason. */
export function reasonOf({ reasons }: LabelOverlay, subgraph: number, op: number): string {
  return reasons?.texts[reasons.ids[subgraph]?.[op] ?? 0] ?? "";
}

export function percentText(part: number, whole: number): string {
  return whole ? `${((100 * part) / whole).toFixed(1)}%` : "-";
}
