// The tabs that list ops, tensors, buffers and op codes.
import "./tables.css";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type Item, ItemLink, itemCount, TABLE_OF } from "../items.tsx";
import { countText } from "../model.ts";
import { amend, type ViewProps } from "../route.ts";
import { COLUMNS } from "./columns.tsx";
import { isEmpty } from "./rows.ts";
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
  const isPerSubgraph = kind === "op" || kind === "tensor";
  const canSpan = isPerSubgraph && model.subgraphs.length > 1;
  const spans = canSpan && route.scope !== "";
  const subgraph = isPerSubgraph ? route.subgraph : 0;
  const only = spans ? null : subgraph;
  const all = useMemo(
    () =>
      (only === null ? [...model.subgraphs.keys()] : [only]).flatMap((subgraph) =>
        Array.from({ length: itemCount(model, kind, subgraph) }, (_, index) => ({
          kind,
          index,
          subgraph,
        })),
      ),
    [model, kind, only],
  );
  // The selection is left out, since new columns would sort and filter every row again.
  const columns = useMemo(
    () => COLUMNS[kind](view, spans).filter((column, i) => i === 0 || !isEmpty(column, all)),
    [all, overlays, route.overlay],
  );
  const { selection } = route;
  const selected =
    selection?.kind === kind
      ? all.find((row) => row.index === selection.index && row.subgraph === subgraph)
      : undefined;
  const graph = model.subgraphs[subgraph];
  return (
    <Table key={kind} {...{ route, all, columns, selected }}>
      {canSpan && (
        <label>
          <input
            type="checkbox"
            checked={spans}
            onChange={() => amend({ scope: spans ? "" : "all" })}
          />
          {`All ${countText(model.subgraphs.length)} subgraphs`}
        </label>
      )}
      {isPerSubgraph && !spans && <Ends view={view} name="Inputs" tensors={graph.inputs} />}
      {isPerSubgraph && !spans && <Ends view={view} name="Outputs" tensors={graph.outputs} />}
    </Table>
  );
}
