// Where the reader is. It lives in the URL, so a link or the back button restores it.
import { useEffect, useState } from "preact/hooks";
import type { Model, Overlay } from "./payload.ts";

export const TABS = ["graph", "overview", "ops", "tensors", "buffers", "codes"] as const;
const ITEMS = ["op", "tensor", "buffer", "code"] as const;

export interface Selection {
  kind: (typeof ITEMS)[number];
  index: number;
}

export interface Route {
  member: number;
  tab: (typeof TABS)[number];
  subgraph: number;
  selection: Selection | null;
  /** An overlay's name, or "". */
  overlay: string;
}

/** What every view gets. `route.subgraph` is in range, unless the model has no subgraph. */
export interface ViewProps {
  model: Model;
  overlays: Overlay[];
  route: Route;
}

function current(): Route {
  const query = new URLSearchParams(location.hash.slice(1));
  const index = (key: string): number =>
    Math.max(0, Number.parseInt(query.get(key) ?? "", 10) || 0);
  const kind = ITEMS.find((item) => query.has(item));
  return {
    member: index("member"),
    tab: TABS.find((tab) => tab === query.get("tab")) ?? "graph",
    subgraph: index("subgraph"),
    selection: kind ? { kind, index: index(kind) } : null,
    overlay: query.get("overlay") ?? "",
  };
}

/** The link to where we are, with these changes. */
export function href(changes: Partial<Route>): string {
  const route = { ...current(), ...changes };
  const query = new URLSearchParams({ tab: route.tab });
  if (route.member) query.set("member", String(route.member));
  if (route.subgraph) query.set("subgraph", String(route.subgraph));
  if (route.selection) query.set(route.selection.kind, String(route.selection.index));
  if (route.overlay) query.set("overlay", route.overlay);
  return `#${query}`;
}

export function go(changes: Partial<Route>): void {
  location.hash = href(changes);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const update = (): void => setRoute(current());
    // In a notebook's frame, a plain link would resolve against the notebook's own address.
    const follow = (event: MouseEvent): void => {
      const target = (event.target as Element).closest("a")?.getAttribute("href");
      if (!target?.startsWith("#") || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      location.hash = target;
    };
    addEventListener("hashchange", update);
    addEventListener("click", follow);
    update();
    return () => {
      removeEventListener("hashchange", update);
      removeEventListener("click", follow);
    };
  }, []);
  return route;
}
