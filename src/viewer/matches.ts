// What a search finds.
import { exists, type Item } from "./items.tsx";
import { links } from "./model.ts";
import type { Model } from "./payload.ts";

const NUMBERED = /^(t|op)?\s*#?\s*(?:(\d+)_)?(\d+)$/;

/** A plain `T#3` is in subgraph 0, as it is printed. A runtime's error names no subgraph, though. */
function byNumber(model: Model, order: number[], [, prefix, subgraph, index]: string[]): Item[] {
  const kinds: Item["kind"][] = prefix ? [prefix === "t" ? "tensor" : "op"] : ["op", "tensor"];
  const subgraphs = subgraph
    ? [Number(subgraph)]
    : prefix === "t"
      ? [...model.subgraphs.keys()]
      : order;
  return subgraphs
    .flatMap((at) => kinds.map((kind) => ({ kind, index: Number(index), subgraph: at })))
    .filter((item) => exists(model, item));
}

const lowerNames = new WeakMap<string[], string[]>();

function inLowerCase(names: string[]): string[] {
  const lower = lowerNames.get(names) ?? names.map((name) => name.toLowerCase());
  lowerNames.set(names, lower);
  return lower;
}

/** Best first: numbers, exact names and types, then parts of them. `current` leads the subgraphs. */
export function matches(model: Model, current: number, text: string): Item[] {
  const query = text.trim().toLowerCase();
  if (!query) return [];
  const order = [...model.subgraphs.keys()].sort(
    (a, b) => Number(b === current) - Number(a === current),
  );
  const numbered = NUMBERED.exec(query);
  const exact = numbered ? byNumber(model, order, numbered) : [];
  if (exact.length > 0 && query.includes("#")) return exact;
  const partial: Item[] = [];
  const words = query.split(/\s+/);
  const types = model.opCodes.map((code) => code.name.toLowerCase());
  for (const subgraph of order) {
    const graph = model.subgraphs[subgraph];
    const names = inLowerCase(graph.tensors.name);
    const { producer } = links(graph);
    const consider = (kind: Item["kind"], index: number, name = "", type = ""): void => {
      if (!words.every((word) => name.includes(word) || type.includes(word))) return;
      (name === query || type === query ? exact : partial).push({ kind, index, subgraph });
    };
    const { code, outputs } = graph.ops;
    for (let op = 0; op < code.length; op++)
      consider("op", op, names[outputs[op][0]], types[code[op]]);
    // An op stands for its first result, whose name it shares.
    for (let tensor = 0; tensor < names.length; tensor++) {
      if (outputs[producer[tensor]]?.[0] !== tensor) consider("tensor", tensor, names[tensor]);
    }
  }
  return exact.concat(partial);
}
