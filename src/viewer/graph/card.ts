// The words in a box, and the room that they need.
import { GROUP_HEADER } from "../layout/types.ts";
import { countText, hasTensor, opCode, shapeText, storedTensor } from "../model.ts";
import { VARIABLE } from "../payload.ts";
import { WRONG_VALUES, wrongValues } from "../wrongValues.ts";
import { isWeight, type Outline } from "./outline.ts";
import { isFan, type SceneEdge, type SceneNode } from "./scene.ts";

interface Row {
  label: string;
  value: string;
  /** The row is marked while this tensor is selected. */
  tensor?: number;
  /** What a click on its value leads to, or folds. */
  subgraph?: number;
  toggle?: string;
  isFault?: boolean;
}

export interface Card {
  title: string;
  /** At the right of the title. */
  tag: string;
  rows: Row[];
  activation: string;
  width: number;
  height: number;
}

export const TITLE_HEIGHT = 26;
export const ROW_HEIGHT = 17;
export const ROW_PADDING = 3;
export const ACTIVATION_HEIGHT = 18;
export const INSET = 9;
const MOST_ROWS = 6;
const LONGEST_TEXT = 48;
const LONGEST_GROUP_NAME = 72;

const ruler = new OffscreenCanvas(1, 1).getContext("2d") as OffscreenCanvasRenderingContext2D;
const widths = new Map<string, number>();
let family = "";

/** The fonts are those of drawing.css, and of the overview's tiles. */
export function textWidth(text: string, font: "600 12px" | "600 11px" | "11px" | "11.5px"): number {
  // Digits are about equally wide, which spares measuring each op's number.
  const sample = text.replace(/\d/g, "0");
  let width = widths.get(font + sample);
  if (width === undefined) {
    family ||= getComputedStyle(document.documentElement).fontFamily;
    ruler.font = `${font} ${family}`;
    width = ruler.measureText(sample).width;
    widths.set(font + sample, width);
  }
  return width;
}

/** The first and the last words. One that is longer than half of the room is cut. */
function ends(text: string, longest: number): string {
  const half = longest / 2;
  const head = text.slice(0, half).match(/^.+(?=[\s_./:;])/su)?.[0] ?? text.slice(0, half - 1);
  const rest = text.slice(head.length - longest);
  const tail = rest.slice(0, half).search(/[\s_./:;]/u);
  return `${head}…${rest.slice(Math.max(tail, 0) + 1)}`;
}

/** XML has no way to write most control characters, and the drawing may be exported. */
export function shorten(text: string, longest = LONGEST_TEXT): string {
  const short = text.length > longest ? ends(text, longest) : text;
  return short.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]/gu, "\ufffd");
}

function typedShape({ model, graph }: Outline, tensor: number): string {
  const type = model.texts[graph.tensors.type[tensor]].toLowerCase();
  const shape = shapeText(model, graph, tensor);
  return shape === "scalar" ? type : `${type}[${shape}]`;
}

function opRows(outline: Outline, op: number): Row[] {
  const { model, graph } = outline;
  const { operands } = opCode(model, graph, op);
  const rows: Row[] = (graph.ops.calls[op] ?? []).map(({ role, subgraph }) => ({
    label: role,
    value: `${model.subgraphs[subgraph]?.name || `Subgraph#${subgraph}`} ›`,
    subgraph: model.subgraphs[subgraph] ? subgraph : undefined,
  }));
  graph.ops.inputs[op].forEach((tensor, position) => {
    if (!hasTensor(graph, tensor)) return;
    if (!isWeight(graph, tensor) && !(graph.tensors.flags[tensor] & VARIABLE)) return;
    const preview = graph.tensors.preview[tensor];
    const stored = storedTensor(graph, tensor);
    const isWhole = preview && preview.length <= 22 && !preview.includes("...");
    const value = isWhole ? preview : typedShape(outline, stored);
    rows.push({ label: operands[position] ?? `input ${position}`, value, tensor: stored });
  });
  return rows;
}

function titleOf({ model, graph }: Outline, node: SceneNode): string {
  if (node.terminal) return node.terminal.name;
  if (node.kind === "op") return opCode(model, graph, node.index).name;
  return graph.groups.name[node.index];
}

function tagOf({ graph, opCounts }: Outline, node: SceneNode): string {
  if (node.terminal) return isFan(node) ? `×${node.terminal.tensors.length}` : "";
  if (node.kind === "op") return `#${node.index}`;
  const repeats = graph.groups.repeats[node.index];
  const count = opCounts[node.index];
  const ops = count === 1 ? "1 op" : `${countText(count)} ops`;
  return repeats > 1 ? `${ops} · 1 of ${repeats} alike` : ops;
}

/** The commonest ops of a closed group, layers ahead of the ops that only serve them. */
function contentRows({ model }: Outline, { opsByCode }: SceneNode): Row[] {
  const kinds = Array.from(opsByCode ?? [], ([code, count]) => ({
    code: model.opCodes[code],
    count,
  }));
  const weight = ({ code }: (typeof kinds)[number]): number => Number(code.category === "layer");
  const known = kinds.filter(({ code }) => code);
  known.sort((a, b) => weight(b) - weight(a) || b.count - a.count);
  const names = known.slice(0, 2).map(({ code, count }) => `${count} ${code.name}`);
  if (names.length === 0) return [];
  return [{ label: names.join(", ") + (kinds.length > names.length ? ", …" : ""), value: "" }];
}

/** The rows that stand for edges that are not drawn. */
function hubRows(outline: Outline, node: SceneNode): Row[] {
  const nameOf = ({ tensors }: SceneEdge, far: SceneNode): string => {
    const [tensor] = tensors;
    if (!far.terminal) return titleOf(outline, far) + (far.kind === "op" ? ` #${far.index}` : "");
    const name =
      tensors.size > 1
        ? `${titleOf(outline, far)} ×${tensors.size}`
        : far.terminal.names[far.terminal.tensors.indexOf(tensor)];
    // The ends of one group alone are named "from …" and "to …", as the row is.
    return outline.root ? name.replace(/^(from|to) /, "") : name;
  };
  const rows = (label: "from" | "to", edges: SceneEdge[]): Row[] => {
    const named = edges.filter((edge) => edge.namedAt === node);
    if (node.kind === "op") {
      return named.map((edge) => {
        const [tensor] = edge.tensors;
        return { label, value: nameOf(edge, edge[label]), tensor };
      });
    }
    // A group lists inputs and outputs on one row. A click anywhere on it opens it.
    const values = named.filter((e) => !e[label].terminal).map((e) => nameOf(e, e[label]));
    const ends = named.filter((e) => e[label].terminal).map((e) => nameOf(e, e[label]));
    if (ends.length > 0) values.push(ends.join(", "));
    return values.map((value) => ({ label, value }));
  };
  return [...rows("from", node.incoming), ...rows("to", node.outgoing)];
}

function faultRows({ model, subgraph }: Outline, { kind, index }: SceneNode): Row[] {
  const targets = wrongValues(model, subgraph).inBox[kind === "op" ? "op" : "group"].get(index);
  if (!targets) return [];
  const names = Array.from(targets, ({ name }) => name);
  const value = names.length > 2 ? `${names.length} targets` : names.join(", ");
  return [{ label: `${WRONG_VALUES} on`, value, isFault: true }];
}

function rowsOf(outline: Outline, node: SceneNode): Row[] {
  if (node.terminal) {
    const fold = node.fan
      ? [{ label: "", value: `− fold ${node.fan.name}`, toggle: node.fan.key }]
      : [];
    return [{ label: node.kind, value: typedShape(outline, node.index) }, ...fold];
  }
  const own = node.kind === "op" ? opRows(outline, node.index) : contentRows(outline, node);
  const rows = [...faultRows(outline, node), ...own, ...hubRows(outline, node)];
  if (rows.length <= MOST_ROWS) return rows;
  const rest = { label: `and ${rows.length - MOST_ROWS + 1} more`, value: "" };
  return [...rows.slice(0, MOST_ROWS - 1), rest];
}

export function makeCard(outline: Outline, node: SceneNode): Card {
  const { model, graph } = outline;
  const sign = node.isOpen ? "− " : node.kind === "group" || isFan(node) ? "+ " : "";
  const longest = node.kind === "group" ? LONGEST_GROUP_NAME : LONGEST_TEXT;
  const title = sign + shorten(titleOf(outline, node), longest);
  const tag = tagOf(outline, node);
  const rows = rowsOf(outline, node).map((row) => ({
    ...row,
    label: shorten(row.label, longest),
    value: shorten(row.value, longest),
  }));
  const activation = node.kind === "op" ? model.texts[graph.ops.activation[node.index]] : "";
  return measured({ title, tag, rows, activation }, node.isOpen);
}

export function measured(words: Omit<Card, "width" | "height">, isOpen: boolean): Card {
  const { title, tag, rows, activation } = words;
  const lines = rows.map(({ label, value }) => textWidth(label + value, "11px"));
  const heading = textWidth(title, "600 12px") + textWidth(tag, "11px");
  const width = Math.ceil(Math.max(heading, textWidth(activation, "11px"), ...lines));
  const body = rows.length && rows.length * ROW_HEIGHT + 2 * ROW_PADDING;
  const height = TITLE_HEIGHT + body + (activation ? ACTIVATION_HEIGHT : 0);
  return { ...words, width: width + 2 * INSET + 12, height: isOpen ? GROUP_HEADER : height };
}

export function edgeText({ model, graph }: Outline, { tensors }: SceneEdge): string {
  const [first] = tensors;
  return tensors.size > 1 ? `${tensors.size} tensors` : shorten(shapeText(model, graph, first));
}
