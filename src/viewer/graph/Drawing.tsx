// The SVG of the part of a picture that lies in an area.
import "./drawing.css";
import type { JSX } from "preact";
import type { Rect } from "../layout/types.ts";
import { opCode } from "../model.ts";
import { ACTIVATION_HEIGHT, INSET, ROW_HEIGHT, ROW_PADDING, TITLE_HEIGHT } from "./card.ts";
import { curve } from "./curve.ts";
import type { Focus } from "./focus.ts";
import { BASELINE, CLEARANCE, figureLabel, headerArea, type Label } from "./labels.ts";
import type { Outline } from "./outline.ts";
import { type Paint, type Palette, UNPAINTED } from "./paint.ts";
import type { Picture, PlacedEdge, PlacedNode } from "./picture.ts";
import { isFan, type SceneNode } from "./scene.ts";

export interface DrawingProps {
  outline: Outline;
  picture: Picture;
  palette: Palette | null;
  focus: Focus;
  area: Rect;
  /** Too far out to read: boxes are plain, and edges are one path. */
  isFar: boolean;
}

const RADIUS = 6;

/** A strip with round corners along `y`, reaching down (1) or up (-1) from there. */
function strip(width: number, y: number, height: number, way: 1 | -1): string {
  const [far, bend] = [y + way * height, y + way * RADIUS];
  return `M0 ${far}V${bend}Q0 ${y} ${RADIUS} ${y}H${width - RADIUS}Q${width} ${y} ${width} ${bend}V${far}Z`;
}

function plate({ x, y, width, height }: Rect): string {
  return `M${x - 2} ${y}h${width + 4}v${height}H${x - 2}Z`;
}

export function colourOf(
  { outline, palette }: Pick<DrawingProps, "outline" | "palette">,
  node: SceneNode,
): string {
  if (node.terminal) return "var(--raised)";
  if (palette) return palette.paints.get(node)?.colour ?? UNPAINTED;
  if (node.kind === "group") return "var(--group)";
  return `var(--${opCode(outline.model, outline.graph, node.index).category})`;
}

/** What a click on the box acts on. */
function handles({ node, card }: PlacedNode): Record<string, string | number | boolean> {
  if (node.kind === "op") return { "data-op": node.index };
  if (node.terminal && !isFan(node)) return { "data-tensor": node.index };
  return {
    [node.terminal ? "data-fan" : "data-group"]: node.index,
    "data-toggle": node.key,
    role: "button",
    "aria-label": card.title,
    "aria-expanded": node.isOpen,
  };
}

function Heading({ card, width }: PlacedNode): JSX.Element {
  const tagX = Math.min(width, card.width) - INSET;
  return (
    <>
      <text class="title" x={INSET} y={17.5}>
        {card.title}
      </text>
      <text class="tag" x={tagX} y={17.5}>
        {card.tag}
      </text>
    </>
  );
}

function Rows({ placed, focus }: { placed: PlacedNode; focus: Focus }): JSX.Element[] {
  return placed.card.rows.map(({ label, value, tensor, subgraph, toggle, isFault }, i) => (
    <g
      class={`row${isFault ? " fault" : ""}${tensor !== undefined && tensor === focus.tensor ? " chosen" : ""}`}
      transform={`translate(0 ${TITLE_HEIGHT + ROW_PADDING + i * ROW_HEIGHT})`}
    >
      <rect x={1} width={placed.width - 2} height={ROW_HEIGHT} />
      <text class="label" x={INSET} y={12.5}>
        {label}
      </text>
      <text
        class={(subgraph ?? toggle) === undefined ? "value" : "value call"}
        data-subgraph={subgraph}
        data-toggle={toggle}
        x={placed.width - INSET}
        y={12.5}
      >
        {value}
      </text>
    </g>
  ));
}

function Marks({ paint, placed }: { paint: Paint; placed: PlacedNode }): JSX.Element {
  const { width } = placed;
  const figure = figureLabel(placed, paint);
  let end = 0;
  return (
    <>
      {figure.text && (
        <text class="figure" x={width} y={figure.y - placed.y + BASELINE}>
          {figure.text}
        </text>
      )}
      {paint.shares.length > 0 && <rect class="track" x={4} y={21} width={width - 8} height={4} />}
      {paint.shares.map(({ colour, share }) => {
        const length = share * (width - 10);
        end += length;
        return <rect x={5 + end - length} y={22} width={length} height={2} fill={colour} />;
      })}
    </>
  );
}

function Box({ placed, ...props }: DrawingProps & { placed: PlacedNode }): JSX.Element {
  const { node, card, x, y, width, height } = placed;
  const fill = { fill: colourOf(props, node) };
  const paint = props.palette?.paints.get(node);
  const isStack = isFan(node) || node.kind === "group";
  return (
    <g
      class={`box ${node.terminal ? "terminal" : node.kind} ${props.focus.roles.get(node) ?? ""}`}
      transform={`translate(${x} ${y})`}
      data-key={node.key}
      {...handles(placed)}
    >
      {props.focus.roles.get(node) === "selected" && (
        <rect
          class="halo"
          x={-CLEARANCE}
          y={-CLEARANCE}
          width={width + 2 * CLEARANCE}
          height={height + 2 * CLEARANCE}
          rx={RADIUS + CLEARANCE}
        />
      )}
      {isStack && <rect class="body" x={4} y={4} width={width - 8} height={height} rx={RADIUS} />}
      <rect class="body" width={width} height={height} rx={RADIUS} />
      {height > TITLE_HEIGHT ? (
        <path d={strip(width, 0, TITLE_HEIGHT, 1)} style={fill} />
      ) : (
        <rect width={width} height={height} rx={RADIUS} style={fill} />
      )}
      <Heading {...placed} />
      <Rows placed={placed} focus={props.focus} />
      {card.activation && (
        <>
          <path class="fused" d={strip(width, height, ACTIVATION_HEIGHT, -1)} />
          <text class="fused-name" x={INSET} y={height - 5}>
            {card.activation}
          </text>
        </>
      )}
      {paint && <Marks paint={paint} placed={placed} />}
      {paint?.unpacking && (
        <rect
          class="unpacking"
          x={-3}
          y={TITLE_HEIGHT + 2}
          width={7}
          height={height - TITLE_HEIGHT - 6}
          rx={3}
          fill={paint.unpacking.colour}
        >
          <title>{paint.unpacking.text}</title>
        </rect>
      )}
      <rect class="ring" x={-2} y={-2} width={width + 4} height={height + 4} rx={RADIUS + 2} />
    </g>
  );
}

function Edge({ placed, focus }: { placed: PlacedEdge; focus: Focus }): JSX.Element {
  const { edge, points } = placed;
  const [tensor] = edge.tensors;
  const path = curve(points);
  const [before, tip] = points.slice(-2);
  const back = tip.y >= before.y ? -CLEARANCE : CLEARANCE;
  return (
    <g class={`edge ${focus.roles.get(edge) ?? ""}`} data-tensor={tensor}>
      <path class="reach" d={path} />
      <path class="wire" d={path} />
      <path class="arrow" d={`M${tip.x} ${tip.y}l-3.5 ${back}h7Z`} />
    </g>
  );
}

/** The edges of hubs show only while they are part of the selection. */
function HubEdges({ picture, focus }: DrawingProps): JSX.Element[] {
  return [...focus.roles].flatMap(([edge, role]) => {
    if (!("from" in edge) || !edge.namedAt) return [];
    const [from, to] = [edge.from, edge.to].map(({ key }) => picture.nodes.get(key) as Rect);
    const [y0, y1] = [from.y + TITLE_HEIGHT / 2, to.y + TITLE_HEIGHT / 2];
    const side = Math.min(from.x, to.x) - 60;
    return (
      <g class={`edge hub ${role}`}>
        <path class="wire" d={`M${from.x} ${y0}C${side} ${y0} ${side} ${y1} ${to.x} ${y1}`} />
      </g>
    );
  });
}

/** One path for each colour, however many boxes are in view. */
function FarBoxes({ boxes, ...props }: DrawingProps & { boxes: PlacedNode[] }): JSX.Element[] {
  const paths = new Map<string, string>();
  const beacons = [];
  const bars = new Map<string, string>();
  for (const { node, card, x, y, width, height } of boxes) {
    const path = `M${x} ${y}h${width}v${height}h${-width}Z`;
    const colour = colourOf(props, node);
    paths.set(colour, (paths.get(colour) ?? "") + path);
    const bar = card.rows[0]?.isFault
      ? "var(--error)"
      : props.palette?.paints.get(node)?.unpacking?.colour;
    if (bar) bars.set(bar, `${bars.get(bar) ?? ""}M${x} ${y}h${width / 4}v${height}H${x}Z`);
    if (props.focus.roles.get(node) === "selected") beacons.push(<path class="beacon" d={path} />);
  }
  return [
    ...beacons,
    ...[...paths, ...bars].map(([fill, path]) => <path d={path} style={{ fill }} />),
  ];
}

function Frames({ frames, name }: { frames: Rect[]; name: string }): JSX.Element[] {
  return frames.map(({ x, y, width, height }) => (
    <rect class={name} x={x} y={y} width={width} height={height} rx={10} />
  ));
}

export function Drawing(props: DrawingProps): JSX.Element {
  const { picture, palette, area, focus, isFar } = props;
  const found = picture.within(area);
  const { nodes, edges } = found;
  const frames = nodes.filter(({ node }) => node.isOpen);
  const boxes = nodes.filter(({ node }) => !node.isOpen);
  const headers = frames.filter((frame) => frame.y + TITLE_HEIGHT > area.y);
  const shapes = isFar ? [] : found.shapes;
  const figures = (isFar ? [] : boxes).flatMap((box): Label | [] => {
    const paint = palette?.paints.get(box.node);
    return paint?.text ? figureLabel(box, paint) : [];
  });
  const plates = [...headers.map(headerArea), ...shapes, ...figures];
  // Marked edges come last, since edges from one box overlap.
  edges.sort((a, b) => Number(focus.roles.has(a.edge)) - Number(focus.roles.has(b.edge)));
  return (
    <g class="drawing">
      <g>
        <Frames frames={frames} name="frame" />
      </g>
      <g>
        {isFar ? (
          <path class="wire far" d={edges.map(({ points }) => curve(points)).join("")} />
        ) : (
          edges.map((placed) => (
            <Edge key={placed.edge.from.key + placed.edge.to.key} placed={placed} focus={focus} />
          ))
        )}
      </g>
      <HubEdges {...props} />
      {/* Lines pass behind words. Not every SVG editor knows paint-order, so there is no halo. */}
      <path class="plates" d={plates.map(plate).join("")} />
      <g>
        <Frames frames={frames} name="tint" />
      </g>
      <g>
        {shapes.map(({ x, y, text }) => (
          <text class="shape" x={x} y={y + BASELINE}>
            {text}
          </text>
        ))}
      </g>
      {isFar && <FarBoxes {...props} boxes={boxes} />}
      <g>
        {(isFar ? headers : [...headers, ...boxes]).map((placed) =>
          placed.node.isOpen ? (
            <g
              key={placed.node.key}
              class="header"
              transform={`translate(${placed.x} ${placed.y})`}
              {...handles(placed)}
            >
              <rect width={placed.width} height={TITLE_HEIGHT} rx={10} />
              <Heading {...placed} />
            </g>
          ) : (
            <Box key={placed.node.key} {...props} placed={placed} />
          ),
        )}
      </g>
    </g>
  );
}
