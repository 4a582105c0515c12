// Saves the whole drawing as an SVG file that needs no style sheet.
import { render } from "preact";
import { Drawing, type DrawingProps } from "./Drawing.tsx";
import { NO_FOCUS } from "./focus.ts";

const SHAPE_STYLES = ["fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width"];
// Not every editor knows paint-order, so text goes without its halo.
const TEXT_STYLES = ["fill", "fill-opacity", "font-size", "font-weight", "text-anchor"];
const MARGIN = 24;

function inlineStyles(svg: SVGSVGElement): void {
  const known = new Map<string, string[][]>();
  const shapes = Array.from(svg.querySelectorAll("rect, path, text"), (shape) => {
    const marks = ["class", "style", "fill"].map((name) => shape.getAttribute(name));
    const key = [shape.tagName, shape.parentElement?.getAttribute("class"), marks].join();
    let styles = known.get(key);
    if (!styles) {
      const computed = getComputedStyle(shape);
      const names = shape.tagName === "text" ? TEXT_STYLES : SHAPE_STYLES;
      styles = names.map((name) => [name, computed.getPropertyValue(name)]);
      known.set(key, styles);
    }
    return { shape, styles };
  });
  for (const { shape, styles } of shapes) {
    shape.removeAttribute("style");
    for (const [name, value] of styles) shape.setAttribute(name, value);
  }
}

export function exportSvg(props: Pick<DrawingProps, "outline" | "picture" | "palette">): void {
  const { picture, outline } = props;
  const [width, height] = [picture.width + 2 * MARGIN, picture.height + 2 * MARGIN];
  const area = { x: -MARGIN, y: -MARGIN, width, height };
  const holder = document.body.appendChild(document.createElement("div"));
  holder.hidden = true;
  render(
    <svg
      role="img"
      aria-label="Graph"
      width={width}
      height={height}
      viewBox={`${area.x} ${area.y} ${width} ${height}`}
      font-family={getComputedStyle(holder).fontFamily}
    >
      <rect {...area} style={{ fill: "var(--page)" }} />
      <Drawing {...props} focus={NO_FOCUS} area={area} isFar={false} />
    </svg>,
    holder,
  );
  const svg = holder.firstChild as SVGSVGElement;
  for (const unseen of svg.querySelectorAll(".reach, .ring, .row rect")) unseen.remove();
  inlineStyles(svg);
  const text = new XMLSerializer().serializeToString(svg);
  holder.remove();

  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = `subgraph-${outline.subgraph}.svg`;
  link.click();
  URL.revokeObjectURL(link.href);
}
