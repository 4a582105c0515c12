// What `activations` measured at each op, in the order that they run.
import "./activations.css";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { ItemLink } from "../items.tsx";
import { opCode, reasonOf } from "../model.ts";
import type { LabelOverlay, Plot } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";

interface Props {
  view: ViewProps;
  overlay: LabelOverlay;
  plot: Plot;
  /** The ops that findings name. */
  flagged: number[];
}

export function ActivationPlot({ view, overlay, plot, flagged }: Props): JSX.Element {
  const { subgraph, points } = plot;
  const graph = view.model.subgraphs[subgraph];
  const count = graph.ops.code.length;
  const [pointed, setPointed] = useState<number | null>(null);
  const op = pointed ?? flagged[0] ?? points[points.length - 1][0];
  const steps = useMemo(
    () => points.map(([at, up], i) => `${i ? "L" : "M"}${at} ${1 - up}h1`).join(""),
    [points],
  );
  const point = (event: PointerEvent): void => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * count - 0.5;
    setPointed(points.reduce((a, b) => (Math.abs(b[0] - x) < Math.abs(a[0] - x) ? b : a))[0]);
  };
  const selection = { kind: "op", index: op } as const;
  return (
    <figure class="activation-plot">
      <figcaption>
        <ItemLink view={view} kind="op" index={op} subgraph={subgraph} />
        {` ${opCode(view.model, graph, op).name}: ${reasonOf(overlay, subgraph, op)}`}
      </figcaption>
      <div class="scale muted">
        {plot.scale.map((text) => (
          <span>{text}</span>
        ))}
      </div>
      <a
        href={href({ tab: "graph", subgraph, selection, overlay: overlay.name })}
        onPointerMove={point}
        onPointerLeave={() => setPointed(null)}
      >
        <svg
          viewBox={`0 0 ${count} 1`}
          preserveAspectRatio="none"
          role="img"
          aria-label={plot.title}
        >
          <path class="grid" d={`M0 0H${count}M0 .5H${count}M0 1H${count}`} />
          <path class="flagged" d={flagged.map((at) => `M${at + 0.5} 0V1`).join("")} />
          <path class="pointed" d={`M${op + 0.5} 0V1`} />
          <path d={steps} />
        </svg>
      </a>
      <div class="ends muted">
        <span>Op#0</span>
        <span>{`Op#${count - 1}`}</span>
      </div>
    </figure>
  );
}
