// A saved result of `activations`: what ran, the outputs' figures, the findings and a plot.
import type { JSX } from "preact";
import { Findings } from "../details/Findings.tsx";
import { Facts, Some } from "../items.tsx";
import type { Run } from "../payload.ts";
import type { ViewProps } from "../route.ts";
import { ActivationPlot } from "./ActivationPlot.tsx";
import { Card } from "./Card.tsx";

function Outputs({ head, outputs }: Run): JSX.Element {
  const cells = (row: string[]): JSX.Element[] =>
    row.map((text, i) => <span class={i > 0 ? "number" : undefined}>{text}</span>);
  return (
    <div class="listing run-outputs">
      <div class="muted">{cells(["Output", ...head.slice(1)])}</div>
      <Some of={outputs} first={8}>
        {(row) => <div>{cells(row)}</div>}
      </Some>
    </div>
  );
}

export function Activations({ view, run }: { view: ViewProps; run: Run }): JSX.Element {
  const flagged = run.findings.flatMap(({ op }) => (op === null ? [] : [op]));
  return (
    <Card name="Activations" isWide>
      <div class="run">
        <Facts rows={run.facts} />
        {run.outputs.length > 0 && <Outputs {...run} />}
      </div>
      {view.overlays.map(
        (overlay) =>
          overlay.kind === "label" &&
          overlay.plot &&
          overlay.plot.points.length > 0 && (
            <>
              <h4>{overlay.plot.title}</h4>
              <ActivationPlot view={view} overlay={overlay} plot={overlay.plot} flagged={flagged} />
            </>
          ),
      )}
      <Findings view={view} findings={run.findings} />
      {run.notes.map((note) => (
        <p class="muted">{note}</p>
      ))}
    </Card>
  );
}
