// Each entry point's inputs and outputs, with what to feed and how to read the result.
import type { JSX } from "preact";
import { countText, ItemLink, Some, SubgraphLink } from "../items.tsx";
import { amountText } from "../model.ts";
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

function Ends({
  view,
  subgraph,
  side,
  ends,
}: {
  view: ViewProps;
  subgraph: number;
  side: "inputs" | "outputs";
  ends: End[];
}): JSX.Element {
  const usage = subgraph === 0 ? view.model.metadata[side] : [];
  return (
    <Some of={ends} first={4}>
      {(end) => (
        <div class="end">
          <span class="muted">{side === "inputs" ? "in" : "out"}</span>
          <ItemLink view={view} kind="tensor" index={end.tensor} subgraph={subgraph} />
          <span>{joined(" ", end.name ?? end.tensor_name, end.meaning && `(${end.meaning})`)}</span>
          <span class="end-type">
            {`${end.type} [${end.shape?.map((size) => (size < 0 ? "?" : size)).join(", ") ?? "unknown"}]`}
            <div class="muted">{scaleText(end)}</div>
            <div class="muted">{bytesText(end)}</div>
          </span>
          <span class="usage">{(usage[end.position] ?? end.usage).join(" ")}</span>
        </div>
      )}
    </Some>
  );
}

export function Signatures(view: ViewProps): JSX.Element {
  return (
    <Some of={view.model.summary.signatures} first={4}>
      {({ key, subgraph, macs, inputs, outputs, usage, detection }) => (
        <div class="signature">
          <div class="signature-head">
            {key !== null && <b>{key}</b>}
            <SubgraphLink model={view.model} subgraph={subgraph} />
            <span class="muted">{`MACs: ${amountText(macs, "count")}`}</span>
          </div>
          <Ends view={view} subgraph={subgraph} side="inputs" ends={inputs} />
          <Ends view={view} subgraph={subgraph} side="outputs" ends={outputs} />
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
