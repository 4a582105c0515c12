// Orders each row to reduce crossings, by weighted barycentres. Trunks never cross each other,
// which lets every one of them be a straight line.
import { type Cell, type Grid, withinTrunk } from "./grid.ts";

export function orderRows(grid: Grid): void {
  const { rows } = grid;
  let fewest = Number.POSITIVE_INFINITY;
  let best = rows;
  for (let sweep = 0; sweep <= 2 * grid.passes && fewest > 0; sweep++) {
    if (sweep % 2) for (const row of rows.toReversed()) sortRow(row, "down", "lower");
    else for (const row of rows) sortRow(row, "up", "upper");
    const crossings = rows.reduce((sum, row, i) => sum + countCrossings(row, rows[i + 1]), 0);
    if (crossings < fewest) {
      fewest = crossings;
      best = rows.map((row) => row.slice());
    }
  }
  grid.rows = best;
  best.forEach(numberSlots);
}

/** Cells with no step on that side keep their slots. */
function sortRow(row: Cell[], side: "up" | "down", end: "upper" | "lower"): void {
  if (row.length < 2) return;
  const movable = row.filter((cell) => cell[side].length);
  const keyed = movable.map((cell) => {
    const trunk = cell[side].find(withinTrunk);
    let sum = 0;
    let weight = 0;
    for (const step of trunk ? [trunk] : cell[side]) {
      sum += step[end].slot * step.weight;
      weight += step.weight;
    }
    return { cell, key: sum / weight };
  });
  keyed.sort((a, b) => a.key - b.key);
  keyed.forEach(({ cell }, i) => {
    row[movable[i].slot] = cell;
  });
  numberSlots(row);
}

function numberSlots(row: Cell[]): void {
  for (let slot = 0; slot < row.length; slot++) row[slot].slot = slot;
}

/** Each crossing counts as the product of its steps' weights, so the main chain is crossed last. */
function countCrossings(row: Cell[], next: Cell[] | undefined): number {
  if (!next || row.length < 2 || next.length < 2) return 0;
  // A Fenwick tree of the weight that has arrived at each slot, counted from the right.
  const arrived = new Array<number>(next.length + 1).fill(0);
  let crossings = 0;
  for (const cell of row) {
    for (const { lower, weight } of cell.down) {
      for (let i = next.length - lower.slot - 1; i > 0; i -= i & -i)
        crossings += arrived[i] * weight;
    }
    for (const { lower, weight } of cell.down) {
      for (let i = next.length - lower.slot; i <= next.length; i += i & -i) arrived[i] += weight;
    }
  }
  return crossings;
}
