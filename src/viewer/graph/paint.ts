// An overlay's colours for the boxes of a scene.
import { amountText, isEstimate, opCode } from "../model.ts";
import type { AmountOverlay, LabelOverlay, Model, OpCode, Overlay, Subgraph } from "../payload.ts";
import type { Outline } from "./outline.ts";
import type { Scene, SceneNode } from "./scene.ts";

export interface Paint {
  /** Behind the title. */
  colour: string;
  text: string;
  /** Parts of a bar under a group's title, as fractions of its width. */
  shares: { colour: string; share: number }[];
  /** Of the ops that only unpack its weights, where that differs. It is a bar down the side. */
  unpacking?: { colour: string; text: string };
}

export interface Palette {
  paints: Map<SceneNode, Paint>;
  legend: { colour: string; text: string }[];
}

// All are dark enough for white text, in either theme.
export const UNPAINTED = "#79828f";
const HEAT = ["#5b6f94", "#6f5aa3", "#9a4596", "#c03a6b", "#d6361f"];
const TONES = { good: "#1d8a4e", warning: "#b26a00", error: "#cc2f3a" };
const DISTINCT = ["#2f5fa8", "#b85c1c", "#1f7a8c", "#77509c", "#5c7a1e", "#a03f78", "#7d6440"];

const KINDS: Record<OpCode["category"], string> = {
  layer: "convolution or matrix product",
  activation: "activation",
  math: "arithmetic or logic",
  reduction: "pooling or reduction",
  movement: "reshaping or moving data",
  conversion: "type conversion",
  control: "control flow, call or state",
  opaque: "custom or unknown",
};

/** What a legend says besides its colours. */
export function remarks(overlay: Overlay | undefined, palette: Palette | null): string[] {
  const hasBars = [...(palette?.paints.values() ?? [])].some(({ unpacking }) => unpacking);
  const bars = hasBars ? ["A bar at a box's side is for the ops that unpack its weights."] : [];
  return overlay?.note ? [...bars, overlay.note] : bars;
}

/** The colours without an overlay, for the kinds of op that the subgraph draws. */
export function kindLegend(model: Model, graph: Subgraph): Palette["legend"] {
  const present = new Set<string>();
  for (let op = 0; op < graph.ops.code.length; op++) {
    if (!(op in graph.ops.hosts)) present.add(opCode(model, graph, op).category);
  }
  const legend = Object.entries(KINDS)
    .filter(([kind]) => present.has(kind))
    .map(([kind, text]) => ({ colour: `var(--${kind})`, text }));
  if (graph.groups.parent.length > 1) legend.push({ colour: "var(--group)", text: "group of ops" });
  return legend;
}

function paintAmounts(overlay: AmountOverlay, { subgraph, host }: Outline, scene: Scene): Palette {
  const values = overlay.values[subgraph] ?? [];
  const sums = new Map<SceneNode, { known: number; hasUnknown: boolean }>();
  const estimated = new Set<SceneNode>();
  const unpacking = new Map<SceneNode, number>();
  // Of the whole subgraph, even if the scene is one group.
  let total = values.reduce((sum: number, value) => sum + (value ?? 0), 0);
  scene.nodeOfOp.forEach((node, op) => {
    const value = values[op] ?? null;
    if (node.kind === "op" && host[op] !== op) {
      if (value) unpacking.set(node, (unpacking.get(node) ?? 0) + value);
      return;
    }
    const sum = sums.get(node) ?? { known: 0, hasUnknown: false };
    sums.set(node, sum);
    sum.known += value ?? 0;
    sum.hasUnknown ||= value === null;
    if (isEstimate(overlay, subgraph, op)) estimated.add(node);
  });
  for (const { amount, ops } of overlay.shared?.[subgraph] ?? []) {
    const counted = new Set<SceneNode>();
    for (const node of ops.map((op) => scene.nodeOfOp[op])) {
      const sum = sums.get(node);
      if (sum && counted.has(node)) sum.known -= amount;
      counted.add(node);
    }
    total -= amount * (ops.length - 1);
  }
  total = overlay.profile?.total ?? total;
  // Ops and groups have a scale each, or one closed group would make every op look cheap.
  const most = new Map<SceneNode["kind"], number>();
  for (const [{ kind }, { known }] of sums) {
    if (known > (most.get(kind) ?? 0)) most.set(kind, known);
  }
  // Steps by the square root, since a few boxes usually hold most of the total.
  const limit = (kind: SceneNode["kind"], step: number): number =>
    (most.get(kind) ?? 0) * ((step + 1) / HEAT.length) ** 2;
  const paints: Palette["paints"] = new Map();
  for (const [node, { known, hasUnknown }] of sums) {
    if (known > 0) {
      const marks = (hasUnknown ? "≥ " : "") + (estimated.has(node) ? "~" : "");
      const amount = marks + amountText(known, overlay.unit);
      const percent = known < total / 1000 ? "<0.1" : ((100 * known) / total).toFixed(1);
      const colour = HEAT[HEAT.findIndex((_, step) => known <= limit(node.kind, step))];
      paints.set(node, { colour, text: `${amount} · ${percent}%`, shares: [] });
    } else if (hasUnknown) {
      paints.set(node, { colour: UNPAINTED, text: "unknown", shares: [] });
    }
  }
  for (const [node, amount] of unpacking) {
    const paint = paints.get(node) ?? { colour: UNPAINTED, text: "", shares: [] };
    const text = `${paint.text} + ${amountText(amount, overlay.unit)} unpacking`.trim();
    paints.set(node, { ...paint, text });
  }
  const steps = HEAT.map((colour, step) => ({
    colour,
    text: [...most.keys()]
      .map((kind) => `${kind} ≤ ${amountText(limit(kind, step), overlay.unit)}`)
      .join(", "),
  }));
  const none = { colour: UNPAINTED, text: "none or unknown" };
  return { paints, legend: most.size > 0 ? [...steps.reverse(), none] : [none] };
}

function urgency({ labels }: LabelOverlay, label: number): number {
  return ["warning", "error"].indexOf(labels[label]?.tone ?? "");
}

/** Whether the label of an op that unpacks a weight says something that its host's does not. */
export function standsOut(overlay: LabelOverlay, label: number, ofHost: number): boolean {
  if (!overlay.labels[label] || label === ofHost) return false;
  return !overlay.labels[ofHost] || urgency(overlay, label) >= 0;
}

/** How many ops have each label. */
type Tally = Map<number, number>;

function paintLabels(overlay: LabelOverlay, { subgraph, host }: Outline, scene: Scene): Palette {
  const { labels } = overlay;
  const values = overlay.values[subgraph] ?? [];
  const colours = labels.map(({ tone }, i) => (tone ? TONES[tone] : DISTINCT[i % DISTINCT.length]));
  const tallies = new Map<SceneNode, { own: Tally; unpacking: Tally }>();
  const totals = labels.map(() => ({ own: 0, unpacking: 0 }));
  scene.nodeOfOp.forEach((node, op) => {
    const label = labels[values[op]] ? values[op] : -1;
    const role = host[op] === op ? "own" : "unpacking";
    if (label >= 0) totals[label][role]++;
    if (role === "unpacking" && !standsOut(overlay, label, values[host[op]])) return;
    const tally = tallies.get(node) ?? { own: new Map(), unpacking: new Map() };
    tallies.set(node, tally);
    tally[role].set(label, (tally[role].get(label) ?? 0) + 1);
  });
  const gravestFirst = (tally: Tally): [label: number, count: number][] =>
    [...tally]
      .filter(([label]) => label >= 0)
      .sort(([a, m], [b, n]) => urgency(overlay, b) - urgency(overlay, a) || n - m);
  const paints: Palette["paints"] = new Map();
  for (const [node, { own, unpacking }] of tallies) {
    const isGroup = node.kind === "group";
    const say = ([label, count]: [number, number]): string =>
      labels[label].name + (isGroup ? `: ${count}` : "");
    const size = [...own.values()].reduce((a, b) => a + b, 0);
    const found = gravestFirst(own);
    const [[first], [apart]] = [found, gravestFirst(unpacking)];
    if (!first && !apart) continue;
    const mark = apart && { colour: colours[apart[0]], text: `unpacking: ${say(apart)}` };
    paints.set(node, {
      colour: first ? colours[first[0]] : UNPAINTED,
      text: first ? say(first) : mark.text,
      shares: isGroup ? found.map(([i, n]) => ({ colour: colours[i], share: n / size })) : [],
      unpacking: mark,
    });
  }
  const legend = labels.flatMap(({ name }, i) => {
    const { own, unpacking } = totals[i];
    const counts = [own && `${own}`, unpacking && `${unpacking} unpacking`].filter(Boolean);
    return counts.length > 0 ? { colour: colours[i], text: `${name} (${counts.join(" + ")})` } : [];
  });
  return { paints, legend };
}

export function makePalette(overlay: Overlay, outline: Outline, scene: Scene): Palette {
  return overlay.kind === "amount"
    ? paintAmounts(overlay, outline, scene)
    : paintLabels(overlay, outline, scene);
}
