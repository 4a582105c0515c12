// Where the reader is. It lives in the URL, so a link or the back button restores it.
import { useLayoutEffect, useState } from "preact/hooks";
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
  /** The name of the column that sorts the table, after a "-" if descending; or "". */
  sort: string;
  /** What is typed in the table's filter. */
  filter: string;
  /** "all" if the tables list every subgraph, or "". */
  scope: string;
  /** "light", "dark", or "" for the system's. */
  theme: string;
  /** The graph's open groups and fans, or "" for those that are open at first. */
  open: string;
  /** Where the graph's camera is, or "" to send it to the selection or the start. */
  view: string;
}

const TEXTS = ["overlay", "sort", "filter", "scope", "theme", "open", "view"] as const;
type Texts = Pick<Route, (typeof TEXTS)[number]>;

/** What every view gets. `route.subgraph` is in range, unless the model has no subgraph. */
export interface ViewProps {
  model: Model;
  overlays: Overlay[];
  route: Route;
}

/** The member that an address without one means. */
let mainMember = 0;

export function setMainMember(member: number): void {
  mainMember = member;
}

function parse(hash: string): Route {
  const query = new URLSearchParams(hash.slice(1));
  const index = (key: string): number =>
    Math.max(0, Number.parseInt(query.get(key) ?? "", 10) || 0);
  const kind = ITEMS.find((item) => query.has(item));
  return {
    member: query.has("member") ? index("member") : mainMember,
    tab: TABS.find((tab) => tab === query.get("tab")) ?? "graph",
    subgraph: index("subgraph"),
    selection: kind ? { kind, index: index(kind) } : null,
    ...(Object.fromEntries(TEXTS.map((key) => [key, query.get(key) ?? ""])) as Texts),
  };
}

/** Ahead of the address only while the browser refuses to rewrite that so often. */
let fragment = location.hash;
let retry = 0;

function current(): Route {
  return parse(fragment);
}

function rewriteAddress(): void {
  clearTimeout(retry);
  if (location.hash === fragment) return;
  retry = setTimeout(rewriteAddress, 1000);
  try {
    // In a notebook's frame, a bare fragment would resolve against the notebook's own address.
    history.replaceState(history.state, "", location.href.split("#")[0] + fragment);
  } catch {
    // Some browsers refuse with an error, and others in silence.
  }
}

/** How each subgraph was left, by member and subgraph. */
const visits = new Map<string, Route>();

function visitKey({ member, subgraph }: Route): string {
  return `${member} ${subgraph}`;
}

export function lastVisit(subgraph: number): Route | undefined {
  return visits.get(visitKey({ ...current(), subgraph }));
}

/** What stops making sense after these changes. */
function outdated(from: Route, changes: Partial<Route>): Partial<Route> {
  const to = { ...from, ...changes };
  const isNew = (key: keyof Route): boolean => to[key] !== from[key];
  return {
    ...((isNew("member") || isNew("tab")) && { sort: "", filter: "" }),
    ...((isNew("member") || isNew("subgraph")) && {
      open: visits.get(visitKey(to))?.open ?? "",
      view: "",
    }),
    ...((changes.selection || (isNew("tab") && to.selection)) && { view: "" }),
  };
}

/** The link to where we are, with these changes. */
export function href(changes: Partial<Route>): string {
  const from = current();
  const route = { ...from, ...outdated(from, changes), ...changes };
  const query = new URLSearchParams({ tab: route.tab });
  if (route.member !== mainMember) query.set("member", String(route.member));
  if (route.subgraph) query.set("subgraph", String(route.subgraph));
  if (route.selection) query.set(route.selection.kind, String(route.selection.index));
  for (const key of TEXTS) if (route[key]) query.set(key, route[key]);
  return `#${query}`;
}

/** Takes a step that Back undoes. */
export function go(changes: Partial<Route>): void {
  dispatchEvent(new Event("leave"));
  visits.set(visitKey(current()), current());
  fragment = href(changes);
  location.hash = fragment;
  dispatchEvent(new Event("route"));
}

/** Goes into a subgraph that an op of the present one runs. */
export function enter(subgraph: number, op: number): void {
  const from = current();
  go({ subgraph, selection: null });
  visits.set(visitKey(from), { ...from, selection: { kind: "op", index: op } });
}

/** Changes the present step, as for each letter typed into a filter. */
export function amend(changes: Partial<Route>): void {
  fragment = href(changes);
  rewriteAddress();
  dispatchEvent(new Event("route"));
}

/** A link may have been drawn before the reader last sorted, filtered or changed the theme. */
function follow(event: MouseEvent): void {
  const target = (event.target as Element).closest("a")?.getAttribute("href");
  if (!target?.startsWith("#") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const [{ tab, sort, filter, theme }, to] = [current(), parse(target)];
  go({ ...to, theme, ...(to.tab === tab && { sort, filter }) });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useLayoutEffect(() => {
    const update = (): void => setRoute(current());
    const listening = new AbortController();
    const arrive = (): void => {
      fragment = location.hash;
      update();
    };
    addEventListener("popstate", arrive, listening);
    addEventListener("route", update, listening);
    addEventListener("click", follow, listening);
    return () => listening.abort();
  }, []);
  return route;
}
