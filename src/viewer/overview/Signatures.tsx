// Each entry point's inputs and outputs, with what to feed and how to read the result.
import type { JSX } from "preact";
import { ItemLink, Some, SubgraphLink } from "../items.tsx";
import { amountText, countText } from "../model.ts";
import type { End } from "../payload.ts";
import type { ViewProps } from "../route.ts";
import { joined } from "./words.ts";

function scaleText({ quantization, scale, zero_point }: End): string {
  if (scale !== null) return `scale ${scale}, zero point ${zero_point}`;
  return quantization === "none" || quantization === "min-max" ? "" : quantization;
}

function bytesText({ bytes, shape }: End): string {
  if (bytes === null) return "";
  return `${countText(bytes)} bytes${shape?.includes(-1) ? " as stored" : ""}`;
}

function TypeCell({ end, count = 1 }: { end: End; count?: number }): JSX.Element {
  const bytes = bytesText(end);
  return (
    <span class="end-type">
      {`${end.type} [${end.shape?.map((size) => (size < 0 ? "?" : size)).join(", ") ?? "unknown"}]`}
      {bytes && <span class="muted">{` · ${bytes}${count > 1 ? " each" : ""}`}</span>}
      <div class="muted">{scaleText(end)}</div>
    </span>
  );
}

function Ends({
  view,
  signature,
  side,
}: {
  view: ViewProps;
  signature: number;
  side: "inputs" | "outputs";
}): JSX.Element {
  const { summary, metadata, signatureRows } = view.model;
  const { subgraph, [side]: ends } = summary.signatures[signature];
  const direction = <span class="muted">{side === "inputs" ? "in" : "out"}</span>;
  const usageOf = (end: End): string =>
    ((subgraph === 0 && metadata[side][end.position]) || end.usage).join(" ");
  const one = (end: End): JSX.Element => (
    <div class="end">
      {direction}
      <ItemLink view={view} kind="tensor" index={end.tensor} subgraph={subgraph} />
      <span>{joined(" ", end.name ?? end.tensor_name, end.meaning && `(${end.meaning})`)}</span>
      <TypeCell end={end} />
      <span class="usage">{usageOf(end)}</span>
    </div>
  );
  const folded = (alike: End[], name = ""): JSX.Element => (
    <details>
      <summary class="end">
        {direction}
        <span class="end-count">{`×${countText(alike.length)}`}</span>
        <span>{name}</span>
        <TypeCell end={alike[0]} count={alike.length} />
        <span class="usage">{new Set(alike.map(usageOf)).size === 1 && usageOf(alike[0])}</span>
      </summary>
      <Some of={alike}>{one}</Some>
    </details>
  );
  return (
    <Some of={signatureRows[signature][side]}>
      {({ positions, name }) => {
        const alike = positions.map((position) => ends[position]);
        return alike.length > 1 ? folded(alike, name) : one(alike[0]);
      }}
    </Some>
  );
}

export function Signatures(view: ViewProps): JSX.Element {
  return (
    <Some of={view.model.summary.signatures} first={4}>
      {({ key, subgraph, macs, usage, detection }, signature) => (
        <div class="signature">
          <div class="signature-head">
            {key !== null && <b>{key}</b>}
            <SubgraphLink model={view.model} subgraph={subgraph} />
            <span class="muted">{`MACs: ${amountText(macs, "count")}`}</span>
          </div>
          <Ends view={view} signature={signature} side="inputs" />
          <Ends view={view} signature={signature} side="outputs" />
          {(subgraph === 0 ? view.model.metadata.usage : usage).map((sentence) => (
            <p class="usage">{sentence}</p>
          ))}
          {detection && (
            <p class="muted">
              {`Detections: at most ${countText(detection.max_detections)} of ${countText(detection.classes)} classes, score threshold ${detection.score_threshold}, IoU threshold ${detection.iou_threshold}`}
            </p>
          )}
        </div>
      )}
    </Some>
  );
}
