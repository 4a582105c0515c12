// Saves a subgraph, or one group of it, as an SVG file that needs no style sheet.
import { render } from "preact";
import { type ExportRequest, layOutSheet, TEXT_SIZE } from "./paper.ts";
import { Sheet } from "./Sheet.tsx";

const SHAPE_STYLES = ["fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width"];
const TEXT_STYLES = ["fill", "fill-opacity", "font-size", "font-weight", "text-anchor"];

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

function fileStem({ title, outline, isSlide }: ExportRequest): string {
  const { model, subgraph, graph, root } = outline;
  return [
    title.replace(/\.tflite$/, ""),
    model.subgraphs.length > 1 && `subgraph-${subgraph}`,
    root > 0 &&
      graph.groups.name[root]
        .match(/[\p{L}\p{N}_]+/gu)
        ?.join("-")
        .slice(0, 60),
    isSlide && "slide",
  ]
    .filter(Boolean)
    .join("-");
}

/** Returns the size of the smallest text, in pixels. */
export async function exportSvg(request: ExportRequest): Promise<number> {
  const sheet = await layOutSheet(request);
  const holder = document.body.appendChild(document.createElement("div"));
  holder.hidden = true;
  render(<Sheet {...sheet} />, holder);
  const svg = holder.firstChild as SVGSVGElement;
  for (const unseen of svg.querySelectorAll(".reach, .ring, .row rect")) unseen.remove();
  inlineStyles(svg);
  const text = new XMLSerializer().serializeToString(svg);
  holder.remove();

  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = `${fileStem(request)}.svg`;
  link.click();
  URL.revokeObjectURL(link.href);
  return TEXT_SIZE * sheet.scale;
}
