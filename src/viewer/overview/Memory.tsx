// The model's peak of live tensors, as `memory --target micro` gives it, and a plot for each subgraph that runs.
import type { JSX } from "preact";
import { ItemLink, Name, Some, typeText } from "../items.tsx";
import { amountText, opCode, percentText } from "../model.ts";
import type { Model } from "../payload.ts";
import type { ViewProps } from "../route.ts";
import { MemoryPlot } from "./MemoryPlot.tsx";
import { counted, joined } from "./words.ts";

function methodText({ memory, summary }: Model): string {
  const { unknownBecause, idleBytes, unsizedTensors, skippedSubgraphs, restsOnPlaceholder } =
    memory;
  const arena = joined(": ", amountText(summary.arena_bytes, "bytes"), unknownBecause);
  return joined(
    " ",
    `Activations, as TFLite Micro's rules lay them out: ${arena}.`,
    idleBytes > 0 &&
      `Micro also makes room for ${amountText(idleBytes, "bytes")} that Subgraph#0 never uses.`,
    restsOnPlaceholder && "Dynamic dimensions are taken at their placeholder size.",
    unsizedTensors > 0 && `Left out: ${counted(unsizedTensors, "tensor")} of no fixed size.`,
    skippedSubgraphs > 0 &&
      `Left out: ${counted(skippedSubgraphs, "subgraph")} inside composites or other ops that Micro lacks.`,
  );
}

function Peak(view: ViewProps): JSX.Element {
  const { model } = view;
  const { peakBytes, peakSubgraph, peakOp, peakTensors } = model.memory;
  const total = peakTensors.reduce((sum, { bytes }) => sum + bytes, 0);
  return (
    <>
      <p>
        <b>{`The peak is ${amountText(peakBytes, "bytes")}`}</b>
        {peakOp === null ? (
          `, at the start of Subgraph#${peakSubgraph}`
        ) : (
          <>
            {", at "}
            <ItemLink view={view} kind="op" index={peakOp} subgraph={peakSubgraph}>
              {`${peakSubgraph ? `Subgraph#${peakSubgraph} ` : ""}Op#${peakOp}`}
            </ItemLink>
            {` ${opCode(model, model.subgraphs[peakSubgraph], peakOp).name}`}
          </>
        )}
        {`, with ${counted(peakTensors.length, "tensor")} alive:`}
      </p>
      <div class="listing ranking peak">
        <Some of={peakTensors} first={5}>
          {({ subgraph, tensor, bytes }) => (
            <div>
              <ItemLink view={view} kind="tensor" index={tensor} subgraph={subgraph} />
              <Name graph={model.subgraphs[subgraph]} tensor={tensor} />
              <span>{typeText(model, model.subgraphs[subgraph], tensor)}</span>
              <span class="number">{amountText(bytes, "bytes")}</span>
              <span class="number muted">{percentText(bytes, total)}</span>
            </div>
          )}
        </Some>
      </div>
    </>
  );
}

export function Memory(view: ViewProps): JSX.Element {
  const { liveBytes, peakBytes, peakSubgraph, peakTensors } = view.model.memory;
  const litertRam = view.model.summary.litert_ram_bytes;
  const planned = liveBytes.flatMap((live, subgraph) => (live.length ? [subgraph] : []));
  planned.sort((a, b) => Number(b === peakSubgraph) - Number(a === peakSubgraph));
  const most = liveBytes.flat().reduce((a, b) => Math.max(a, b), peakBytes || 1);
  return (
    <>
      {litertRam !== null && (
        <p>{`The model is too large for most microcontrollers. LiteRT needs about ${amountText(litertRam, "bytes")} of RAM in all, and lays out activations by other rules: \`memory\` gives its peak. What follows is from \`memory --target micro\`.`}</p>
      )}
      {peakTensors.length > 0 && <Peak {...view} />}
      <Some of={planned} first={3}>
        {(subgraph) => <MemoryPlot view={view} subgraph={subgraph} most={most} />}
      </Some>
      <p class="muted">{methodText(view.model)}</p>
    </>
  );
}
