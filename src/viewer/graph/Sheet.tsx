// The SVG of an exported picture.
import type { JSX } from "preact";
import type { Rect } from "../layout/types.ts";
import { COLUMN_GAP, crossings, inside, sizeOf } from "./columns.ts";
import { Drawing } from "./Drawing.tsx";
import { NO_FOCUS } from "./focus.ts";
import { MARGIN, type Paper, SWATCH } from "./paper.ts";

const LETTERS = "abcdefghijklmnopqrstuvwxyz";

function Columns({ outline, picture, palette, strips }: Paper): JSX.Element[] {
  // A line that is cut has the same letter at the foot of one column and the head of the next.
  let count = 0;
  const joints = strips.map(({ y }, i) =>
    (i > 0 ? crossings(picture, y) : []).map((x) => ({
      x,
      letter: LETTERS[count++ % LETTERS.length],
    })),
  );
  const letters = (cut: number, area: Rect, y: number): JSX.Element[] | undefined =>
    joints[cut]?.map(({ x, letter }) => (
      <text class="caption joint" x={x - area.x} y={y}>
        {letter}
      </text>
    ));
  let end = 0;
  return strips.map((area, i) => {
    const left = end;
    end += area.width + COLUMN_GAP;
    return (
      <g transform={`translate(${left} 0)`}>
        {letters(i, area, -3)}
        <svg
          role="img"
          aria-label={`Column ${i + 1}`}
          width={area.width}
          height={area.height}
          viewBox={`${area.x} ${area.y} ${area.width} ${area.height}`}
        >
          <Drawing
            {...{ outline, picture, palette }}
            focus={NO_FOCUS}
            area={inside(area)}
            isFar={false}
          />
        </svg>
        {letters(i + 1, area, area.height + 10)}
      </g>
    );
  });
}

export function Sheet(paper: Paper): JSX.Element {
  const { width, height, heading, legend, strips, top, scale } = paper;
  const left = (width - scale * sizeOf(strips).across) / 2;
  return (
    <svg
      class="sheet"
      role="img"
      aria-label={heading}
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      text-rendering="geometricPrecision"
      font-family={getComputedStyle(document.body).fontFamily}
    >
      <rect width={width} height={height} style={{ fill: "var(--page)" }} />
      <text class="heading" x={MARGIN} y={MARGIN + SWATCH}>
        {heading}
      </text>
      {legend.map(({ colour, text, x, y }) => (
        <g transform={`translate(${x} ${y})`}>
          {colour && <rect x={SWATCH} width={SWATCH} height={SWATCH} style={{ fill: colour }} />}
          <text class="caption" x={colour ? 2.5 * SWATCH : 0} y={SWATCH - 1}>
            {text}
          </text>
        </g>
      ))}
      <g transform={`translate(${left} ${top}) scale(${scale})`}>
        <Columns {...paper} />
      </g>
    </svg>
  );
}
