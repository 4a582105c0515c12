// The figures at the top of `summary`, each with what qualifies it.
import type { ComponentChildren, JSX } from "preact";
import { ItemLink, Some } from "../items.tsx";
import { amountText, countText } from "../model.ts";
import type { Summary } from "../payload.ts";
import type { ViewProps } from "../route.ts";
import { FigureCard } from "./FigureCard.tsx";
import { counted, formatText, joined } from "./words.ts";

type Fact = [string, ComponentChildren];

function countsText(counts: Record<string, number>, lead = ""): string {
  const named = Object.entries(counts).map(([name, count]) => `${name} ×${countText(count)}`);
  return named.length > 0 ? lead + named.join(", ") : "";
}

function memoryFigure({ total_arena_bytes, litert_ram_bytes, arena_bytes }: Summary): string[] {
  if (litert_ram_bytes !== null) {
    return ["LiteRT RAM (estimate)", `about ${amountText(litert_ram_bytes, "bytes")}`];
  }
  return total_arena_bytes === null
    ? ["Activations (estimate)", amountText(arena_bytes, "bytes")]
    : ["Micro arena", `${countText(total_arena_bytes)} B`];
}

function quantizationText({
  verdict,
  layers,
  weights,
  float_ops,
}: Summary["quantization"]): string {
  const formats = weights.filter(({ type }) => type !== "FLOAT32").map(formatText);
  return joined(
    "; ",
    verdict === "mixed" && countsText(layers, "layers: "),
    formats.length > 0 && `weights: ${formats.join(", ")}`,
    countsText(float_ops, "stayed float: "),
  );
}

function macsText(summary: Summary): string {
  const isSum = !summary.llm && summary.signatures.length > 1 && Boolean(summary.macs);
  return joined(
    "; ",
    isSum && "with each signature run once",
    countsText(summary.uncounted_ops, "not counted: "),
    summary.resize_stops_at !== null &&
      `not for the given input shapes: from ${summary.resize_stops_at} on, stored ones count`,
    summary.rests_on_placeholder &&
      "dynamic dimensions are taken at their placeholder size, usually 1",
    summary.counts_one_loop_pass && "loops are counted for one pass",
  );
}

function compiledFacts(compiled: Summary["compiled_for"]): Fact[] {
  if (!compiled) return [];
  const { vendor, chip, compiler, runtime, min_driver, partitions, cpu_ops } = compiled;
  const npu = joined(" ", vendor, chip) || "an NPU that the file does not name";
  return [
    [
      "Compiled for",
      joined(", ", npu, compiler && `by ${compiler}`, `in ${counted(partitions, "partition")}`),
    ],
    ["Runs with", joined(", ", runtime, min_driver !== null && `version ${min_driver} or later`)],
    ["On the CPU", countsText(cpu_ops) || "no ops"],
  ];
}

function DynamicTensors(view: ViewProps): JSX.Element {
  return (
    <>
      They make the GPU delegates refuse the model.
      <Some of={view.model.summary.dynamic_tensors} first={1}>
        {({ subgraph, op, type, reason }) => (
          <div>
            <ItemLink view={view} kind="op" index={op} subgraph={subgraph} />
            {` ${type}: ${reason}`}
          </div>
        )}
      </Some>
    </>
  );
}

export function Figures(view: ViewProps): JSX.Element {
  const { summary } = view.model;
  const { min_runtime, set_by } = summary;
  const hasArena = summary.litert_ram_bytes === null && summary.total_arena_bytes !== null;
  const total = (key: "macs" | "parameters"): string =>
    (summary.lower_bounds.includes(key) ? "at least " : "") + amountText(summary[key], "count");
  const figures = [
    ["File size", amountText(summary.total_bytes, "bytes")],
    ["Parameters", total("parameters")],
    // Nobody runs each signature of an LLM once, which is what the total counts.
    ...(summary.llm ? [] : [["MACs", total("macs")]]),
    memoryFigure(summary),
    ["Ops", countText(summary.op_count)],
    ["Quantization", summary.quantization.verdict],
  ];
  const runtime = min_runtime ? `${min_runtime} or later, in TensorFlow's numbering` : "unknown";
  const facts: Fact[] = [
    ...compiledFacts(summary.compiled_for),
    ["Quantization", quantizationText(summary.quantization)],
    ["MACs", macsText(summary)],
    ["Micro arena", hasArena ? "with the reference kernels on a 32-bit core" : ""],
    ["Runtime", joined(" ", runtime, set_by.length > 0 && `(${set_by.join(", ")})`)],
    ["Flex ops", countsText(summary.flex_ops)],
    ["Custom ops", countsText(summary.custom_ops)],
    ["Dynamic tensors", summary.dynamic_tensors.length > 0 ? <DynamicTensors {...view} /> : ""],
  ];
  return <FigureCard figures={figures} facts={facts} />;
}
