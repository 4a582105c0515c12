// The corner of the graph: the overlay picker, its legend, and the way back to a caller.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { opCode } from "../model.ts";
import type { Model } from "../payload.ts";
import { go, href, lastVisit, type ViewProps } from "../route.ts";
import { shorten } from "./card.ts";
import { kindLegend, type Palette, remarks } from "./paint.ts";

const MOST_CALLERS = 3;
/** On a phone the legend would cover the graph. */
const STARTS_OPEN = !matchMedia("(width < 700px)").matches;

/** The one that the reader came through is first. */
function callersOf(model: Model, callee: number): { subgraph: number; op: number; role: string }[] {
  const callers = model.subgraphs.flatMap((graph, subgraph) =>
    Object.entries(graph.ops.calls).flatMap(([op, calls]) =>
      calls
        .filter((call) => call.subgraph === callee)
        .map(({ role }) => ({ subgraph, op: Number(op), role })),
    ),
  );
  const entry = callers.find(({ subgraph, op }) => {
    const selection = lastVisit(subgraph)?.selection;
    return selection?.kind === "op" && selection.index === op;
  });
  return entry ? [entry, ...callers.filter((caller) => caller !== entry)] : callers;
}

export function Legend(props: ViewProps & { palette: Palette | null }): JSX.Element {
  const { model, overlays, route, palette } = props;
  const overlay = overlays.find(({ name }) => name === route.overlay);
  const callers = useMemo(() => callersOf(model, route.subgraph), [model, route.subgraph]);
  const graph = model.subgraphs[route.subgraph];
  const legend = useMemo(
    () => palette?.legend ?? kindLegend(model, graph),
    [model, graph, palette],
  );
  const notes = useMemo(() => remarks(overlay, palette), [overlay, palette]);
  return (
    <div class="graph-legend">
      <select
        aria-label="Overlay"
        value={overlay?.name ?? ""}
        onChange={(event) => go({ overlay: event.currentTarget.value })}
      >
        <option value="">Colour: kind of op</option>
        {overlays.map(({ name }) => (
          <option value={name}>{`Colour: ${name}`}</option>
        ))}
      </select>
      <details open={STARTS_OPEN}>
        <summary>Legend</summary>
        <ul aria-label="Legend">
          {legend.map(({ colour, text }) => (
            <li>
              <i style={{ background: colour }} />
              {text}
            </li>
          ))}
          {legend.length === 0 && <li>None in this subgraph</li>}
          {notes.map((note) => (
            <li class="remark">{note}</li>
          ))}
        </ul>
      </details>
      {callers.slice(0, MOST_CALLERS).map(({ subgraph, op, role }) => (
        <a href={href({ subgraph, selection: { kind: "op", index: op } })}>
          {`‹ ${role} of ${shorten(opCode(model, model.subgraphs[subgraph], op).name)} #${op}`}
        </a>
      ))}
      {callers.length > MOST_CALLERS && (
        <span class="remark">{`and ${callers.length - MOST_CALLERS} more callers`}</span>
      )}
    </div>
  );
}
