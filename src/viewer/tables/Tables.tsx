// The tabs that list ops, tensors, buffers and op codes.
import "./tables.css";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { countText, type Item, ItemLink, itemCount, TABLE_OF } from "../items.tsx";
import { go, type ViewProps } from "../route.ts";
import { COLUMNS } from "./columns.tsx";
import { Table } from "./Table.tsx";

const ENDS_SHOWN = 3;

function Ends({
  view,
  name,
  tensors,
}: {
  view: ViewProps;
  name: string;
  tensors: number[];
}): JSX.Element {
  return (
    <span class="table-ends">
      <span class="muted">{name}</span>
      {tensors.slice(0, ENDS_SHOWN).map((index) => (
        <ItemLink view={view} kind="tensor" index={index} />
      ))}
      {tensors.length > ENDS_SHOWN && `and ${countText(tensors.length - ENDS_SHOWN)} more`}
      {tensors.length === 0 && "none"}
    </span>
  );
}

export function Tables(view: ViewProps): JSX.Element {
  const { model, overlays, route } = view;
  const kind =
    (Object.keys(TABLE_OF) as Item["kind"][]).find((kind) => TABLE_OF[kind] === route.tab) ?? "op";
  // The selection is left out, since new columns would sort and filter every row again.
  const columns = useMemo(
    () => COLUMNS[kind](view),
    [kind, model, overlays, route.subgraph, route.overlay],
  );
  const graph = model.subgraphs[route.subgraph];
  const isPerSubgraph = kind === "op" || kind === "tensor";
  return (
    <Table
      key={isPerSubgraph ? `${kind} ${route.subgraph}` : kind}
      name={route.tab}
      count={itemCount(model, kind, route.subgraph)}
      columns={columns}
      selected={route.selection?.kind === kind ? route.selection.index : undefined}
      onSelect={(index) => go({ selection: { kind, index } })}
    >
      {isPerSubgraph && <Ends view={view} name="Inputs" tensors={graph.inputs} />}
      {isPerSubgraph && <Ends view={view} name="Outputs" tensors={graph.outputs} />}
    </Table>
  );
}
