// What the overlays say of an op.
import type { ComponentChildren, JSX } from "preact";
import { standsOut } from "../graph/paint.ts";
import { Facts, ItemLink, overlayText } from "../items.tsx";
import { reasonOf } from "../model.ts";
import type { LabelOverlay } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { wrongValues } from "../wrongValues.ts";

function Label({
  overlay,
  subgraph,
  op,
}: {
  overlay: LabelOverlay;
  subgraph: number;
  op: number;
}): JSX.Element {
  const label = overlay.labels[overlay.values[subgraph]?.[op]];
  const reason = reasonOf(overlay, subgraph, op);
  const isFault = label?.tone === "error" || label?.tone === "warning";
  return (
    <>
      {isFault ? <b class={label.tone}>{label.name}</b> : label?.name}
      {reason && <div class="muted">{reason}</div>}
    </>
  );
}

export function Figures({ view, op }: { view: ViewProps; op: number }): JSX.Element {
  const { model, overlays, route } = view;
  const { subgraph } = route;
  const graph = model.subgraphs[subgraph];
  const unpackers = Object.keys(graph.ops.hosts)
    .map(Number)
    .filter((each) => graph.ops.hosts[each] === op);
  const rows = overlays.flatMap((overlay): [string, ComponentChildren][] => {
    const text = overlayText(overlay, subgraph, op);
    if (overlay.kind === "amount")
      return [[overlay.name, <span title={overlay.note}>{text}</span>]];
    const labels = overlay.values[subgraph] ?? [];
    const apart = unpackers.filter((each) => standsOut(overlay, labels[each], labels[op]));
    if (!text && apart.length === 0) return [];
    const cell = (
      <span title={overlay.note}>
        <Label overlay={overlay} subgraph={subgraph} op={op} />
        {Array.from(new Set(apart.map((each) => labels[each])), (label) => (
          <div class="unpacking">
            {`unpacking: ${overlay.labels[label].name}`}
            {apart
              .filter((each) => labels[each] === label)
              .map((each) => [" ", <ItemLink view={view} kind="op" index={each} />])}
          </div>
        ))}
      </span>
    );
    return [[overlay.name, cell]];
  });
  const wrongOn = wrongValues(model, subgraph).ofOp.get(op) ?? [];
  const why = (overlay: LabelOverlay): string => reasonOf(overlay, subgraph, op);
  return (
    <>
      {Array.from(new Set(wrongOn.map(why)), (reason) => (
        <p class="wrong-values">
          <b class="error">{"Wrong values on "}</b>
          {wrongOn
            .filter((overlay) => why(overlay) === reason)
            .map(({ name }, i) => [
              i > 0 && ", ",
              <a href={href({ tab: "graph", overlay: name })}>{name}</a>,
            ])}
          <br />
          {reason}
        </p>
      ))}
      <Facts rows={rows} />
    </>
  );
}
