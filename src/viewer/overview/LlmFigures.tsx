// The block that leads the overview of an LLM.
import type { JSX } from "preact";

import { amountText, countText } from "../model.ts";
import type { Llm, RecipePart } from "../payload.ts";
import { FigureCard } from "./FigureCard.tsx";
import { formatText } from "./words.ts";

const ROLES = {
  embedding: "Embedding",
  attention: "Attention",
  mlp: "MLP",
  head: "Head",
  other: "Other",
};

function exact(count: number | null): string {
  return count === null ? "unknown" : countText(count);
}

function partText(part: RecipePart): string {
  const weights = `${amountText(part.weights, "count")} weights at ${part.bits_per_weight ?? 0} bits`;
  return `${ROLES[part.role]}: ${formatText(part)}, ${weights}.`;
}

export function LlmFigures({ llm }: { llm: Llm }): JSX.Element {
  const figures = [
    ["Layers", exact(llm.layers)],
    ["Hidden size", exact(llm.hidden_size)],
    ["Heads", exact(llm.heads)],
    ["KV heads", exact(llm.kv_heads)],
    ["Head size", exact(llm.head_size)],
    ["Vocabulary", exact(llm.vocabulary)],
    ["Context", exact(llm.context)],
    ["KV cache", amountText(llm.kv_cache_bytes, "bytes")],
    ["Prefill lengths", llm.prefill_lengths.join(", ") || "none fixed"],
    ["MACs per token", amountText(llm.macs_per_token, "count")],
    ["Read per token", amountText(llm.bytes_per_token, "bytes")],
    ["Bits per weight", String(llm.bits_per_weight ?? "unknown")],
  ];
  const placeholders = llm.placeholders.map(
    (each) =>
      `The ${each.length} length ${countText(each.stored)} is a placeholder: LiteRT-LM rewrites it at load, by default to ${countText(each.default)}. The figures are as stored.`,
  );
  const others = llm.context_lengths.filter((length) => length !== llm.context).map(countText);
  const contexts =
    others.length > 0 ? [`Other signatures hold ${others.join(" or ")} tokens.`] : [];
  const notes = [...contexts, ...placeholders, ...llm.recipe.map(partText)];
  return <FigureCard figures={figures} notes={notes} />;
}
