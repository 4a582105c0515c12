import "./theme.css";
import "./shell.css";
import { render } from "preact";
import { App } from "./App.tsx";
import { keepFocus } from "./keepFocus.ts";
import { completeNames } from "./model.ts";
import { keepScroll } from "./navigation/keepScroll.ts";
import type { Metadata, Model, Page } from "./payload.ts";
import { amend, type Route, setMainMember } from "./route.ts";

function embedded<T>(id: string): T {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

const page = embedded<Page>("page");

function load(member: number): Model | null {
  const model = embedded<Model | null>(`model-${member}`);
  if (!model) return null;
  model.subgraphs.forEach(completeNames);
  const summary = { ...model.summary, ...(page.bundle?.main === member && page.bundle.summary) };
  return { ...model, summary, metadata: embedded<Metadata>(`metadata-${member}`) };
}

/** Where a page opens: on the slowest op, or the op that `activations` blames. */
function opening(): Partial<Route> | null {
  const at = (overlay: string, subgraph: number, index: number): Partial<Route> => ({
    overlay,
    subgraph,
    selection: { kind: "op", index },
  });
  const { overlays } = page.members[0];
  for (const overlay of overlays) {
    if (overlay.kind === "amount") {
      const slowest = overlay.profile?.slowest[0];
      if (slowest) return at(overlay.name, slowest.subgraph, slowest.op);
    } else if (overlay.kind === "label" && overlay.plot) {
      const { subgraph } = overlay.plot;
      const op = page.run?.findings.find((each) => each.op !== null)?.op ?? null;
      return op === null ? { overlay: overlay.name, subgraph } : at(overlay.name, subgraph, op);
    }
  }
  return null;
}

const readable = page.members.flatMap(({ error }, i) => (error === null ? [i] : []));
setMainMember(readable.find((i) => i === page.bundle?.main) ?? readable[0] ?? 0);
const start = location.hash ? null : opening();
if (start) amend(start);
const root = document.body.appendChild(document.createElement("div"));
root.id = "app";
keepFocus(root);
keepScroll();
render(<App page={page} load={load} />, root);
