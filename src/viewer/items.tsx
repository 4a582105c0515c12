// How ops, tensors, buffers, codes and findings are named and linked outside the graph.
import "./items.css";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import {
  amountText,
  countText,
  hasTensor,
  isEstimate,
  opCode,
  shapeText,
  tensorLabel,
} from "./model.ts";
import {
  CONSTANT,
  FROM_CONSTANT,
  type Model,
  type OpCode,
  type Overlay,
  SPARSE,
  type Subgraph,
  VARIABLE,
} from "./payload.ts";
import { href, type Route, type Selection, type ViewProps } from "./route.ts";

export const TABLE_OF = { op: "ops", tensor: "tensors", buffer: "buffers", code: "codes" } as const;

export interface Item extends Selection {
  subgraph: number;
}

/** A reader of tables stays among the tables. Anyone else goes to the graph, if it draws the item. */
export function routeTo(from: Route, { kind, index, subgraph }: Item): Partial<Route> {
  const inGraph =
    (kind === "op" || kind === "tensor") && (from.tab === "graph" || from.tab === "overview");
  return { tab: inGraph ? "graph" : TABLE_OF[kind], subgraph, selection: { kind, index } };
}

export function itemsOf(view: ViewProps, kind: Item["kind"], indices: number[] = []): Item[] {
  return indices.map((index) => ({ kind, index, subgraph: view.route.subgraph }));
}

export function itemLabel({ kind, index, subgraph }: Item): string {
  if (kind === "tensor") return tensorLabel(subgraph, index);
  return `${{ op: "Op", buffer: "Buffer", code: "Code" }[kind]}#${index}`;
}

/** A tensor's label holds its subgraph already. */
export function placeLabel(item: Item): string {
  return (item.kind === "op" ? `Subgraph#${item.subgraph} ` : "") + itemLabel(item);
}

export function itemCount(model: Model, kind: Item["kind"], subgraph: number): number {
  if (kind === "buffer") return model.buffers.length;
  if (kind === "code") return model.opCodes.length;
  const graph = model.subgraphs[subgraph];
  return (kind === "op" ? graph?.ops.code.length : graph?.tensors.name.length) ?? 0;
}

export function exists(model: Model, item: Item): boolean {
  return item.index >= 0 && item.index < itemCount(model, item.kind, item.subgraph);
}

/** Ops have no name of their own, so they go by their first result's. */
export interface NamedTensor {
  graph: Subgraph;
  tensor: number;
}

export function opName(graph: Subgraph, op: number): string {
  return graph.tensors.name[graph.ops.outputs[op][0]] ?? "";
}

export function typeText(model: Model, graph: Subgraph, tensor: number): string {
  return hasTensor(graph, tensor)
    ? `${model.texts[graph.tensors.type[tensor]]} ${shapeText(model, graph, tensor)}`
    : "";
}

const FLAG_NAMES = [
  [CONSTANT, "constant"],
  [VARIABLE, "variable"],
  [SPARSE, "sparse"],
  [FROM_CONSTANT, "made from constants"],
] as const;

export function flagsText(flags: number): string {
  return FLAG_NAMES.filter(([flag]) => flags & flag)
    .map(([, name]) => name)
    .join(", ");
}

export function optionsOf(json: string): [string, string][] {
  return Object.entries(JSON.parse(json || "{}")).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
}

export function overlayText(overlay: Overlay, subgraph: number, op: number): string {
  const value = overlay.values[subgraph]?.[op];
  return overlay.kind === "amount"
    ? (isEstimate(overlay, subgraph, op) ? "~" : "") + amountText(value, overlay.unit)
    : (overlay.labels[value ?? -1]?.name ?? "");
}

export interface Uses {
  /** By buffer, the tensors that name it. */
  buffer: (Item[] | undefined)[];
  /** By op code, the ops that have it. */
  code: (Item[] | undefined)[];
}

const knownUses = new WeakMap<Model, Uses>();

export function uses(model: Model): Uses {
  const known = knownUses.get(model);
  if (known) return known;
  const found: Uses = {
    buffer: new Array(model.buffers.length),
    code: new Array(model.opCodes.length),
  };
  const note = (
    lists: Uses["code"],
    column: number[],
    kind: Item["kind"],
    subgraph: number,
  ): void =>
    column.forEach((used, index) => {
      lists[used] ??= [];
      lists[used].push({ kind, index, subgraph });
    });
  model.subgraphs.forEach((graph, subgraph) => {
    note(found.buffer, graph.tensors.buffer, "tensor", subgraph);
    note(found.code, graph.ops.code, "op", subgraph);
  });
  knownUses.set(model, found);
  return found;
}

function hoverText(model: Model, { kind, index, subgraph }: Item): string | undefined {
  const graph = model.subgraphs[subgraph];
  if (kind === "op") return `${opCode(model, graph, index).name}\n${opName(graph, index)}`;
  if (kind === "buffer") return amountText(model.buffers[index], "bytes");
  if (kind === "code") return undefined;
  const { name, quantization, preview, flags } = graph.tensors;
  return [
    name[index],
    typeText(model, graph, index),
    flagsText(flags[index]),
    quantization[index],
    preview[index],
  ]
    .filter(Boolean)
    .join("\n");
}

export function ItemLink({
  view,
  children,
  ...place
}: { view: ViewProps; children?: ComponentChildren; subgraph?: number } & Selection): JSX.Element {
  const item = { ...place, subgraph: place.subgraph ?? view.route.subgraph };
  if (!exists(view.model, item)) {
    const isAbsent = item.index === -1;
    return (
      <span
        class={isAbsent ? "item muted" : "item error"}
        title={isAbsent ? "Left out" : "Not in the model"}
      >
        {itemLabel(item)}
      </span>
    );
  }
  return (
    <a class="item" href={href(routeTo(view.route, item))} title={hoverText(view.model, item)}>
      {children ?? (item.subgraph === view.route.subgraph ? itemLabel : placeLabel)(item)}
    </a>
  );
}

export function SubgraphLink({ model, subgraph }: { model: Model; subgraph: number }): JSX.Element {
  const graph = model.subgraphs[subgraph];
  if (!graph) return <span class="error">{`Subgraph#${subgraph} is not in the model`}</span>;
  return (
    <a
      href={href({ tab: "graph", subgraph, selection: null })}
    >{`Subgraph#${subgraph} ${graph.name}`}</a>
  );
}

/** Names differ at their end, so it is the start that is cut. */
export function Name({ graph, tensor }: NamedTensor): JSX.Element {
  const name = graph.tensors.name[tensor] ?? "";
  return (
    <div class="tail" title={name}>
      <bdi>{graph.tensors.shortName[tensor] ?? name}</bdi>
    </div>
  );
}

export function OpChip({ code }: { code: OpCode }): JSX.Element {
  return (
    <span class="op-chip" style={{ background: `var(--${code.category})` }}>
      {code.name}
    </span>
  );
}

/** The start of a list that may be huge, and a button for more of it. */
export function Some<T>({
  of,
  first = 12,
  children,
}: {
  of: T[];
  first?: number;
  children: (entry: T, position: number) => ComponentChildren;
}): JSX.Element {
  const [count, setCount] = useState(first);
  return (
    <>
      {of.slice(0, count).map(children)}
      {of.length > count && (
        <button type="button" class="show-more" onClick={() => setCount(count + 200)}>
          {`${countText(of.length - count)} more`}
        </button>
      )}
    </>
  );
}

export function Facts({ rows }: { rows: [string, ComponentChildren][] }): JSX.Element {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value !== "")
        .map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
    </dl>
  );
}
