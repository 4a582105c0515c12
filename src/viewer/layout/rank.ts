// Gives each box its row. Linked boxes never share one.
import type { Level } from "./types.ts";

export interface Ranking {
  row: Int32Array;
  /** The links on the longest path that ends at each box, and on the longest that starts there. */
  depth: Int32Array;
  reach: Int32Array;
}

export function rankBoxes(level: Level): Ranking {
  const { boxes, links } = level;
  const order = flowOrder(level);
  const turn = new Int32Array(boxes.length);
  order.forEach((box, i) => {
    turn[box] = i;
  });
  const below = boxes.map((): number[] => []);
  const inputs = new Int32Array(boxes.length);
  for (const { from, to } of links) {
    if (from === to) continue;
    const [upper, lower] = turn[from] < turn[to] ? [from, to] : [to, from];
    below[upper].push(lower);
    inputs[lower]++;
  }

  const firstFreeRow = boxes.some((box) => box.pin === "top") ? 1 : 0;
  const row = Int32Array.from(boxes, (box) => (box.pin === "top" ? 0 : firstFreeRow));
  const depth = new Int32Array(boxes.length);
  // A box is held up when something above it has other readers; the rest only feed one place.
  const held = new Uint8Array(boxes.length);
  let lastRow = 0;
  for (const box of order) {
    lastRow = Math.max(lastRow, row[box] + (boxes[box].pin === "bottom" ? 0 : 1));
    for (const next of below[box]) {
      row[next] = Math.max(row[next], row[box] + 1);
      depth[next] = Math.max(depth[next], depth[box] + 1);
      if (held[box] || below[box].length > 1 || boxes[box].pin === "top") held[next] = 1;
    }
  }

  const reach = new Int32Array(boxes.length);
  for (const box of order.reverse()) {
    let firstReader = lastRow + 1;
    for (const next of below[box]) {
      firstReader = Math.min(firstReader, row[next]);
      reach[box] = Math.max(reach[box], reach[next] + 1);
    }
    const { pin } = boxes[box];
    const readers = below[box].length;
    const sinks = pin ? pin === "bottom" : readers > 0 && (!held[box] || readers > inputs[box]);
    if (sinks) row[box] = firstReader - 1;
  }
  return { row, depth, reach };
}

/** Producers before readers. Where a cycle leaves no such box, the earliest to execute is next. */
function flowOrder({ boxes, links }: Level): number[] {
  const readers = boxes.map((): number[] => []);
  const waiting = new Int32Array(boxes.length);
  for (const { from, to } of links) {
    if (from === to) continue;
    readers[from].push(to);
    waiting[to]++;
  }
  const order: number[] = [];
  const taken = new Uint8Array(boxes.length);
  for (const pin of ["top", undefined, "bottom"]) {
    const take = (box: number) => {
      if (taken[box] || boxes[box].pin !== pin) return;
      taken[box] = 1;
      order.push(box);
    };
    let done = order.length;
    for (let box = 0; box < boxes.length; box++) if (!waiting[box]) take(box);
    for (let earliest = 0; earliest < boxes.length; earliest++) {
      for (; done < order.length; done++) {
        for (const reader of readers[order[done]]) if (!--waiting[reader]) take(reader);
      }
      take(earliest);
    }
    for (const box of order.slice(done)) for (const reader of readers[box]) waiting[reader]--;
  }
  return order;
}
