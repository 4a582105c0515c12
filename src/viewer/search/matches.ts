// What a search finds.
import type { Item } from "../items.tsx";
import { hasTensor, links } from "../model.ts";
import type { Model } from "../payload.ts";
import { referenced } from "./references.ts";

export interface Match extends Item {
  /** The name that a signature gives to the tensor, if that is what matched. */
  alias?: string;
}

const lowerNames = new WeakMap<string[], string[]>();

function inLowerCase(names: string[]): string[] {
  const lower = lowerNames.get(names) ?? names.map((name) => name.toLowerCase());
  lowerNames.set(names, lower);
  return lower;
}

/** Exact names and types, then parts of them. */
function byName(model: Model, order: number[], query: string): Match[] {
  // Shortened names have "…" in them, and a fan of inputs has "*".
  const words = query.match(/[^\s\u2026*"'`]+/g) ?? [query];
  const [exact, partial]: Match[][] = [[], []];
  const consider = (match: Match, name = "", type = ""): void => {
    if (!words.every((word) => name.includes(word) || type.includes(word))) return;
    (name === query || type === query ? exact : partial).push(match);
  };
  const types = model.opCodes.map((code) => code.name.toLowerCase());
  for (const subgraph of order) {
    const graph = model.subgraphs[subgraph];
    const names = inLowerCase(graph.tensors.name);
    const { producer } = links(graph);
    for (const signature of model.summary.signatures) {
      if (signature.subgraph !== subgraph) continue;
      for (const { tensor: index, name: alias } of [...signature.inputs, ...signature.outputs]) {
        if (!alias || !hasTensor(graph, index)) continue;
        consider({ kind: "tensor", index, subgraph, alias }, alias.toLowerCase());
      }
    }
    const { code, outputs } = graph.ops;
    for (let index = 0; index < code.length; index++)
      consider({ kind: "op", index, subgraph }, names[outputs[index][0]], types[code[index]]);
    // An op stands for its first result, whose name it shares.
    for (let index = 0; index < names.length; index++) {
      if (outputs[producer[index]]?.[0] !== index)
        consider({ kind: "tensor", index, subgraph }, names[index]);
    }
  }
  return exact.concat(partial);
}

/** Best first: numbers, then names. `current` leads the subgraphs. */
export function matches(
  model: Model,
  current: number,
  text: string,
): { found: Match[]; cautions: string[] } {
  const query = text.trim().replace(/\s+/g, " ");
  if (!query) return { found: [], cautions: [] };
  const order = [...model.subgraphs.keys()].sort(
    (a, b) => Number(b === current) - Number(a === current),
  );
  const { items, cautions } = referenced(model, order, query);
  const named = byName(model, order, query.toLowerCase());
  // A name such as "op1" comes before the op that it seems to number.
  const isWholeName = (match: Match): boolean =>
    /^\D/.test(query) && nameOf(model, match) === query;
  const all = [...named.filter(isWholeName), ...items, ...named];
  const seen = new Set<string>();
  const found = all.filter(({ kind, index, subgraph }) => {
    const key = `${kind} ${subgraph} ${index}`;
    return !seen.has(key) && seen.add(key);
  });
  return { found, cautions };
}

function nameOf(model: Model, { kind, index, subgraph, alias }: Match): string {
  const { tensors, ops } = model.subgraphs[subgraph];
  return alias ?? tensors.name[kind === "op" ? ops.outputs[index][0] : index];
}
