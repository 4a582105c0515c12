// Lays out an exported picture: a heading, the legend, and the drawing in one or more columns.

import { arrange } from "../layout/arrange.ts";
import { type Rect, ROOMY, TIGHT } from "../layout/types.ts";
import { opCode } from "../model.ts";
import type { Overlay } from "../payload.ts";
import { type Card, makeCard, measured, shorten, textWidth } from "./card.ts";
import { columns, extent } from "./columns.ts";
import { colourOf } from "./Drawing.tsx";
import { makePlan } from "./levels.ts";
import { isWeight, type Outline } from "./outline.ts";
import { kindLegend, makePalette, type Paint, type Palette, remarks } from "./paint.ts";
import { makePicture, type Picture, type Point } from "./picture.ts";
import { isFan, makeScene, type Opened, type Scene, type SceneNode } from "./scene.ts";

export interface ExportRequest {
  /** The model's name. */
  title: string;
  outline: Outline;
  opened: Opened;
  overlay: Overlay | undefined;
  isSlide: boolean;
}

interface Entry {
  colour?: string;
  text: string;
}

export interface Paper {
  width: number;
  height: number;
  heading: string;
  legend: (Entry & Point)[];
  outline: Outline;
  picture: Picture;
  palette: Palette | null;
  /** The parts of the picture that stand side by side, from `top` down. */
  strips: Rect[];
  top: number;
  scale: number;
}

export const MARGIN = 24;
export const SWATCH = 10;
/** Above and below the columns, for the letters at which lines continue. */
const JOINT = 12;
/** Of the drawing's smallest text at full scale. */
export const TEXT_SIZE = 11;
/** On a slide this is 6 pt. */
export const READABLE = 8;
const LINE = 18;
const LONGEST_LINE = 110;
/** Its heading and legend keep their size however small the drawing has to be. */
const SLIDE = { width: 1280, height: 720 };
const LEFT_OUT = "Constants are left out, except in convolutions and matrix products.";

function headingWidth(text: string): number {
  return (18 / 12) * textWidth(text, "600 12px");
}

function headingOf({ title, outline, isSlide }: ExportRequest): string {
  const { model, subgraph, graph, root } = outline;
  const part = model.subgraphs.length > 1 ? ` · Subgraph#${subgraph} ${graph.name}` : "";
  const groups = [graph.groups.parent[root], root].filter((group) => group > 0);
  const text = [title + part, ...groups.map((group) => graph.groups.name[group])].join(" › ");
  let longest = LONGEST_LINE;
  while (isSlide && headingWidth(shorten(text, longest)) > SLIDE.width - 2 * MARGIN) longest -= 2;
  return shorten(text, longest);
}

function legendOf(
  { outline, overlay }: ExportRequest,
  scene: Scene,
  palette: Palette | null,
): Entry[] {
  const boxes = scene.nodes.filter(({ isOpen }) => !isOpen);
  const used = new Set(boxes.map((node) => colourOf({ outline, palette }, node)));
  const kinds = kindLegend(outline.model, outline.graph).filter(({ colour }) => used.has(colour));
  const entries: Entry[] = [
    { text: `Colour: ${overlay?.name ?? "kind of op"}` },
    ...(palette?.legend ?? kinds),
    ...remarks(overlay, palette).flatMap((note) => note.split(" ").map((text) => ({ text }))),
  ];
  return entries.map((entry) => ({ ...entry, text: shorten(entry.text, LONGEST_LINE) }));
}

function entryWidth({ colour, text }: Entry): number {
  return textWidth(`${text} `, "11px") + (colour ? 4 * SWATCH : 0);
}

/** Like words on lines. */
function flow(entries: Entry[], width: number): Paper["legend"] {
  let [x, y] = [0, MARGIN + LINE];
  return entries.map((entry) => {
    if (x > 0 && x + entryWidth(entry) > width) [x, y] = [0, y + LINE];
    x += entryWidth(entry);
    return { ...entry, x: MARGIN + x - entryWidth(entry), y };
  });
}

/** Without what invites a click. An overlay's figure is a row, since nothing has to stay in place. */
function printedCard(
  outline: Outline,
  node: SceneNode,
  paint: Paint | undefined,
  isBrief: boolean,
): Card {
  const { model, graph } = outline;
  const card = makeCard(outline, node);
  const isLayer = node.kind === "op" && opCode(model, graph, node.index).category === "layer";
  const keepsWeights = isLayer || paint?.unpacking;
  const rows = card.rows.filter(({ tensor, toggle }) => {
    const isMinor =
      node.terminal || (!keepsWeights && tensor !== undefined && isWeight(graph, tensor));
    return toggle === undefined && !(isBrief && isMinor);
  });
  if (paint?.text) rows.push({ label: "", value: shorten(paint.text, LONGEST_LINE) });
  const hasSign = node.kind === "group" || isFan(node);
  return measured({ ...card, title: card.title.slice(hasSign ? 2 : 0), rows }, node.isOpen);
}

async function layOut(request: ExportRequest, isBrief: boolean): Promise<Paper> {
  const { outline, opened, overlay, isSlide } = request;
  const scene = makeScene(outline, opened);
  const palette = overlay ? makePalette(overlay, outline, scene) : null;
  const plan = makePlan(outline, scene, (_, node) =>
    printedCard(outline, node, palette?.paints.get(node), isBrief),
  );
  for (const paint of palette?.paints.values() ?? []) paint.text = "";
  const picture = makePicture(
    outline,
    plan,
    await arrange({ levels: plan.levels, spacing: isBrief ? TIGHT : ROOMY }),
  );

  const whole = extent(picture);
  const heading = headingOf(request);
  const entries = legendOf(request, scene, palette);
  if (isBrief) entries.push({ text: LEFT_OUT });
  const needed = Math.max(whole.width, headingWidth(heading), ...entries.map(entryWidth));
  const width = isSlide ? SLIDE.width : Math.ceil(needed) + 2 * MARGIN;
  const legend = flow(entries, width - 2 * MARGIN);
  const top = legend[legend.length - 1].y + LINE + JOINT;
  const height = isSlide ? SLIDE.height : top + whole.height + MARGIN;
  const [strips, scale] = isSlide
    ? columns(picture, width - 2 * MARGIN, Math.max(LINE, height - top - MARGIN))
    : [[whole], 1];
  return { width, height, heading, legend, outline, picture, palette, strips, top, scale };
}

/** A slide gives up the small constants and some white space if that makes its text clearly larger. */
export async function layOutSheet(request: ExportRequest): Promise<Paper> {
  const full = await layOut(request, false);
  if (TEXT_SIZE * full.scale >= READABLE) return full;
  const brief = await layOut(request, true);
  return brief.scale > 1.05 * full.scale ? brief : full;
}
