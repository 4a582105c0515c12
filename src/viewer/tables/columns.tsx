// What each table shows: first what names a row, then what it costs, then the rest.
import {
  flagsText,
  type Item,
  ItemLink,
  itemLabel,
  Name,
  type NamedTensor,
  OpChip,
  optionsOf,
  overlayText,
  placeLabel,
  uses,
} from "../items.tsx";
import { amountText, countText, hasTensor, links, opCode, shapeText } from "../model.ts";
import type { Overlay, SizeNode, Subgraph } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import type { Column } from "./rows.ts";

/** More than fit in a cell. The details panel has them all. */
const LINKS_IN_CELL = 8;
/** About the width of a character, in pixels. */
const LETTER = 8;

function graphOf({ model }: ViewProps, { subgraph }: Item): Subgraph {
  return model.subgraphs[subgraph];
}

function beside({ subgraph }: Item, kind: Item["kind"], indices: number[] = []): Item[] {
  return indices.map((index) => ({ kind, index, subgraph }));
}

function indexColumn(width: number, text: (row: Item) => string = itemLabel): Column {
  return {
    name: "Index",
    width,
    text,
    rank: ({ subgraph, index }) => subgraph * 2 ** 32 + index,
    cell: (row) => (
      <>
        {(row.kind === "op" || row.kind === "tensor") && (
          <a
            class="to-graph"
            title="Show in the graph"
            href={href({ tab: "graph", subgraph: row.subgraph, selection: row })}
          >
            ↗
          </a>
        )}
        <span class="mono">{text(row)}</span>
      </>
    ),
  };
}

function linksColumn(
  view: ViewProps,
  name: string,
  width: number,
  items: (row: Item) => Item[],
  label: (item: Item) => string = itemLabel,
): Column {
  const first = (row: Item): Item[] => items(row).slice(0, LINKS_IN_CELL);
  return {
    name,
    width,
    text: (row) => items(row).map(label).join(" "),
    rank: (row) => items(row)[0]?.index ?? -1,
    cell: (row) =>
      first(row).map((item) => (
        <ItemLink view={view} {...item}>
          {label(item)}
        </ItemLink>
      )),
  };
}

function nameColumn(name: string, named: (row: Item) => NamedTensor): Column {
  const text = (row: Item): string => {
    const { graph, tensor } = named(row);
    return graph?.tensors.name[tensor] ?? "";
  };
  const cell: Column["cell"] = (row) => text(row) && <Name {...named(row)} />;
  return { name, width: 220, grow: 2, isName: true, text, cell };
}

function countColumn(name: string, count: (index: number) => number): Column {
  const rank = ({ index }: Item): number => count(index);
  const text = (row: Item): string => countText(rank(row));
  const whole = (row: Item): string => `${text(row)} ${rank(row)}`;
  return { name, width: 116, isAmount: true, rank, text, whole };
}

function subgraphColumn(view: ViewProps, spans: boolean): Column {
  const text = (row: Item): string => (spans ? graphOf(view, row).name : "");
  return { name: "Subgraph", width: 110, isName: true, text };
}

function overlayColumn(overlay: Overlay): Column {
  const { name, note } = overlay;
  const text = ({ subgraph, index }: Item): string => overlayText(overlay, subgraph, index);
  if (overlay.kind === "amount") {
    const rank = ({ subgraph, index }: Item): number => overlay.values[subgraph]?.[index] ?? -1;
    return { name, note, text, rank, width: 80, isAmount: true };
  }
  const { ranking } = overlay;
  if (!ranking) return { name, note, text, width: 132 };
  const figure = ({ subgraph, index }: Item): number | null =>
    subgraph === ranking.subgraph ? (ranking.figures[index] ?? null) : null;
  return {
    name,
    note,
    width: 112,
    isAmount: true,
    rank: (row) => figure(row) ?? -1,
    text: (row) => figure(row)?.toFixed(1).concat(" ", ranking.unit) ?? "",
  };
}

/** A column for each part of the file, as the treemap has them, whose bytes belong to these rows. */
function partColumns({ model }: ViewProps, kind: Item["kind"]): Column[] {
  return (model.size.children ?? [])
    .filter(({ holder }) => holder === kind)
    .map((part) => {
      const rank = ({ subgraph, index }: Item): number => part.held?.[subgraph]?.[index] ?? 0;
      const caption = (rows: Item[]): string => {
        const sum = rows.reduce((total, row) => total + rank(row), 0);
        const share = sum === part.bytes ? "the" : `${amountText(sum, "bytes")} of the`;
        return `These rows hold ${share} ${amountText(part.bytes ?? 0, "bytes")} of ${part.name}`;
      };
      return {
        name: partHeading(part),
        note: "Bytes of the file. What several rows share counts at the first.",
        width: 40 + 7.5 * partHeading(part).length,
        isAmount: true,
        rank,
        text: (row) => (rank(row) > 0 ? amountText(rank(row), "bytes") : ""),
        caption,
      };
    });
}

export function partHeading({ name }: SizeNode): string {
  return `Bytes of ${name}`;
}

function opColumns(view: ViewProps, spans: boolean): Column[] {
  const { model, overlays } = view;
  const ops = (row: Item): Subgraph["ops"] => graphOf(view, row).ops;
  const result = (row: Item): NamedTensor => ({
    graph: graphOf(view, row),
    tensor: ops(row).outputs[row.index][0],
  });
  const resultShape = (row: Item): string => {
    const { graph, tensor } = result(row);
    return hasTensor(graph, tensor) ? shapeText(model, graph, tensor) : "";
  };
  const optionTexts: string[] = new Array(model.texts.length);
  const optionText = (row: Item): string => {
    const id = ops(row).options[row.index];
    optionTexts[id] ??= optionsOf(model.texts[id])
      .map((pair) => pair.join("="))
      .join(", ");
    return optionTexts[id];
  };
  const longestType = model.opCodes.reduce((most, { name }) => Math.max(most, name.length), 0);
  const hasFigures = (overlay: Overlay): boolean => overlay.kind === "amount" || !!overlay.ranking;
  const amounts = overlays.filter(hasFigures);
  const isMeasured = (overlay: Overlay): number => Number(!model.overlays.includes(overlay));
  return [
    spans ? indexColumn(184, placeLabel) : indexColumn(100),
    {
      name: "Op",
      width: Math.min(220, 36 + LETTER * longestType),
      isType: true,
      text: (row) => opCode(model, graphOf(view, row), row.index).name,
      cell: (row) => (
        <ItemLink view={view} kind="code" index={ops(row).code[row.index]}>
          <OpChip code={opCode(model, graphOf(view, row), row.index)} />
        </ItemLink>
      ),
    },
    ...amounts.sort((a, b) => isMeasured(b) - isMeasured(a)).map(overlayColumn),
    nameColumn("Name", result),
    subgraphColumn(view, spans),
    { name: "Output shape", width: 120, text: resultShape },
    linksColumn(view, "Inputs", 180, (row) => beside(row, "tensor", ops(row).inputs[row.index])),
    linksColumn(view, "Outputs", 96, (row) => beside(row, "tensor", ops(row).outputs[row.index])),
    ...overlays.filter((overlay) => !hasFigures(overlay)).map(overlayColumn),
    { name: "Options", width: 200, grow: 1, text: optionText },
    ...partColumns(view, "op"),
  ];
}

function tensorColumns(view: ViewProps, spans: boolean): Column[] {
  const { model } = view;
  const of = (row: Item): Subgraph["tensors"] => graphOf(view, row).tensors;
  const ends = model.subgraphs.map(({ inputs, outputs }) => [new Set(inputs), new Set(outputs)]);
  const role = (row: Item): string => {
    const [isInput, isOutput] = ends[row.subgraph].map((end) => end.has(row.index));
    return [isInput && "input", isOutput && "output", flagsText(of(row).flags[row.index])]
      .filter(Boolean)
      .join(", ");
  };
  const signature = (row: Item): string => model.texts[of(row).signature[row.index]];
  const bytesOf = (row: Item): number | null =>
    of(row).externalBytes[row.index] ?? of(row).bytes[row.index];
  const size = (row: Item): string => {
    const bytes = bytesOf(row);
    const isEstimate = bytes !== null && signature(row).includes("-");
    return (isEstimate ? "~" : "") + amountText(bytes, "bytes");
  };
  const producer = (row: Item): number[] =>
    [links(graphOf(view, row)).producer[row.index]].filter((op) => op >= 0);
  return [
    indexColumn(model.subgraphs.length > 1 ? 120 : 100),
    nameColumn("Name", (row) => ({ graph: graphOf(view, row), tensor: row.index })),
    {
      name: "Size",
      note: "A constant's stored bytes, or any other tensor's bytes in memory. ~ counts a dynamic dimension at its stored size.",
      width: 84,
      isAmount: true,
      rank: (row) => bytesOf(row) ?? -1,
      text: size,
    },
    { name: "Type", width: 84, isType: true, text: (row) => model.texts[of(row).type[row.index]] },
    { name: "Shape", width: 140, text: (row) => `[${model.texts[of(row).shape[row.index]]}]` },
    { name: "Shape signature", width: 130, text: (row) => signature(row) && `[${signature(row)}]` },
    { name: "Role", width: 84, isType: true, text: role },
    subgraphColumn(view, spans),
    linksColumn(view, "Producer", 88, (row) => beside(row, "op", producer(row))),
    linksColumn(view, "Consumers", 130, (row) =>
      beside(row, "op", links(graphOf(view, row)).consumers[row.index]),
    ),
    { name: "Quantization", width: 170, grow: 1, text: (row) => of(row).quantization[row.index] },
    ...partColumns(view, "tensor"),
    linksColumn(view, "Buffer", 112, (row) => beside(row, "buffer", [of(row).buffer[row.index]])),
  ];
}

function bufferColumns(view: ViewProps): Column[] {
  const { model } = view;
  const tensors = (buffer: number): Item[] => uses(model).buffer[buffer] ?? [];
  const firstName = ({ index }: Item): NamedTensor => {
    const [first] = tensors(index);
    return { graph: model.subgraphs[first?.subgraph ?? 0], tensor: first?.index ?? -1 };
  };
  const role = ({ index }: Item): string =>
    model.buffers[index] > 0 && tensors(index).length === 0 ? "no tensor" : "";
  return [
    indexColumn(112),
    countColumn("Bytes", (buffer) => model.buffers[buffer]),
    nameColumn("First tensor's name", firstName),
    { name: "Role", width: 84, text: role, note: "Metadata, or data that nothing uses." },
    ...partColumns(view, "buffer"),
    countColumn("Uses", (buffer) => tensors(buffer).length),
    { ...linksColumn(view, "Tensors", 240, ({ index }) => tensors(index)), grow: 1 },
  ];
}

function codeColumns(view: ViewProps): Column[] {
  const { opCodes, subgraphs } = view.model;
  const ops = (code: number): Item[] => uses(view.model).code[code] ?? [];
  const label = subgraphs.length > 1 ? placeLabel : itemLabel;
  return [
    indexColumn(84),
    {
      name: "Name",
      width: 240,
      isName: true,
      text: ({ index }) => opCodes[index].name,
      cell: ({ index }) => <OpChip code={opCodes[index]} />,
    },
    countColumn("Uses", (i) => ops(i).length),
    countColumn("Version", (i) => opCodes[i].version),
    {
      name: "Kind",
      width: 84,
      text: ({ index }) => (opCodes[index].isCustom ? "custom" : "builtin"),
    },
    countColumn("Builtin code", (i) => opCodes[i].code),
    { ...linksColumn(view, "Ops", 200, ({ index }) => ops(index), label), grow: 1 },
  ];
}

/** `spans` is true if the rows come from every subgraph. */
export const COLUMNS = {
  op: opColumns,
  tensor: tensorColumns,
  buffer: bufferColumns,
  code: codeColumns,
};
