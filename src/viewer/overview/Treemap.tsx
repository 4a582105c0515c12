// Where the file's bytes go, as nested rectangles.
import { type HierarchyRectangularNode, hierarchy, treemap } from "d3-hierarchy";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { amountText } from "../model.ts";
import type { SizeNode } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { useSize } from "../size.ts";
import { tileTarget } from "./tileTargets.ts";
import { headerText, leafText, timesText } from "./tileText.ts";
import { joined } from "./words.ts";

const HEIGHT = 420;
const HEADER = 20;
/** Smaller tiles are left to their parent's colour, which bounds how many are drawn. */
const LEAST_AREA = 60;
const COLOURS = [
  "layer",
  "reduction",
  "conversion",
  "movement",
  "control",
  "activation",
  "opaque",
  "math",
];

type Tile = HierarchyRectangularNode<SizeNode>;

function hasHeader(tile: Tile): boolean {
  const { depth, data, value = 0, x0, x1, y0, y1 } = tile;
  return depth > 0 && y1 - y0 > 2.5 * HEADER && headerText(data, value, x1 - x0) !== null;
}

/** Like weights are one tile, unless there is room to name them and then to tell them apart. */
function isDivided(tile: Tile): boolean {
  return tile.children !== undefined && (tile.depth < 2 || hasHeader(tile));
}

export function Treemap({ model, route }: ViewProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const { width } = useSize(box);
  const [explained, explain] = useState("");
  const tree = useMemo(
    () =>
      hierarchy(model.size)
        .sum((node) => node.bytes ?? 0)
        .sort((a, b) => (b.value ?? 0) - (a.value ?? 0)),
    [model],
  );
  const root = useMemo(
    () =>
      treemap<SizeNode>()
        .size([width, HEIGHT])
        .round(true)
        .paddingTop((tile) => (hasHeader(tile) ? HEADER : 0))(tree),
    [tree, width],
  );
  const parts = root.children ?? [];
  const colour = (part: number): string => `var(--${COLOURS[part % COLOURS.length]})`;
  const share = ({ value = 0 }: Tile): string =>
    `${amountText(value, "bytes")} (${((100 * value) / (root.value || 1)).toFixed(1)}%)`;

  const link = (tile: Tile, part: number): { href: string; onClick?: () => void } => {
    const target = tileTarget(route, parts[part].data, tile.data);
    if (typeof target === "object") return { href: href(target) };
    if (typeof target === "function") return { href: href({}), onClick: target };
    return { href: href({}), onClick: () => explain(`${tile.data.name}: ${target}`) };
  };

  const draw = (tile: Tile, part: number): JSX.Element | null => {
    const [wide, high] = [tile.x1 - tile.x0, tile.y1 - tile.y0];
    if (tile.depth > 1 && wide * high < LEAST_AREA) return null;
    if (tile.parent && !isDivided(tile.parent)) return null;
    const { data, value = 0 } = tile;
    const path = tile
      .ancestors()
      .slice(0, -1)
      .reverse()
      .map((node) => node.data.name + timesText(node.data));
    const text = isDivided(tile)
      ? hasHeader(tile) && headerText(data, value, wide)
      : leafText(data, value, wide, high);
    return (
      <a
        class={isDivided(tile) ? "tile" : "tile leaf"}
        {...link(tile, part)}
        tabIndex={-1}
        title={joined("\n", path.join(" › "), data.use ?? null, share(tile))}
        style={{
          left: `${tile.x0}px`,
          top: `${tile.y0}px`,
          width: `${wide}px`,
          height: `${high}px`,
          "--tile": colour(part),
        }}
      >
        {text && <div>{text.name}</div>}
        {text && text.facts !== "" && <span>{text.facts}</span>}
      </a>
    );
  };

  return (
    <>
      <div class="treemap" ref={box} style={{ height: `${HEIGHT}px` }}>
        {width > 0 &&
          parts.map((part, i) =>
            part
              .descendants()
              .map((tile) => draw(tile, i))
              .filter(Boolean),
          )}
      </div>
      <div class="treemap-key">
        {parts.map((part, i) => (
          <a {...link(part, i)}>
            <i style={{ background: colour(i) }} />
            {part.data.name} <span class="muted">{share(part)}</span>
          </a>
        ))}
      </div>
      <p role="status">{explained}</p>
    </>
  );
}
