// Where a tile of the treemap leads.
import { routeTo, TABLE_OF } from "../items.tsx";
import { focus } from "../keepFocus.ts";
import type { SizeNode } from "../payload.ts";
import type { Route } from "../route.ts";
import { partHeading } from "../tables/columns.tsx";

/** A place in the page, or a sentence on bytes that nothing lists, or something to do. */
type Target = Partial<Route> | string | (() => void);

function showMetadata(): void {
  const card = document.querySelector('.card[aria-label="Metadata"]');
  card?.scrollIntoView();
  focus(card);
}

/** The parts whose bytes belong to no row of a table, by the keys of `parts` in `size --json`. */
const PARTS: Record<string, Target> = {
  "graph structure": "The tables of tensors, ops and buffers, with shapes and builtin options.",
  metadata: showMetadata,
  "packed files": showMetadata,
  padding: "Runs of zeros that nothing points to, mostly there to align buffers.",
  unknown: "Bytes that nothing points to, such as those of fields newer than the schema.",
};

/** `part` is the top-level tile that holds `tile`, or is it. */
export function tileTarget(route: Route, part: SizeNode, tile: SizeNode): Target {
  const { subgraph = 0, tensor } = tile;
  if (tensor !== undefined) return routeTo(route, { kind: "tensor", index: tensor, subgraph });
  const table = { scope: "all", selection: null };
  if (part.holder) return { ...table, tab: TABLE_OF[part.holder], sort: `-${partHeading(part)}` };
  if (!part.type) return PARTS[part.name] ?? PARTS.unknown;
  // The tile of the weights that are too small to be listed leads to the smallest.
  const sort = tile === part ? "-Size" : "Size";
  return { ...table, tab: "tensors", filter: `${part.type} constant`, sort };
}
