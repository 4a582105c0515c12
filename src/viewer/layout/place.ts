// Gives each column its x: near the columns that it is linked to, and clear of its neighbours.
import type { Cell, Grid } from "./grid.ts";

const TRUNK_GAP = 14;
const BOX_TO_TRUNK_GAP = 22;

class Column {
  x = 0;
  /** Neighbours in some row, with the least distance between centres. */
  readonly left: { column: Column; distance: number }[] = [];
  readonly right: { column: Column; distance: number }[] = [];
  readonly pulls: { column: Column; weight: number }[] = [];
  unsortedOnLeft = 0;
  pushedRight = 0;
  pushedLeft = 0;
}

export function placeColumns({ rows, passes }: Grid, boxGap: number): void {
  const all: Column[] = [];
  const members: Column[][] = [];
  rows.forEach((row, r) => {
    const columns = row.map((cell) => {
      const upright = cell.up.find((step) => step.upright);
      const column = upright ? members[r - 1][upright.upper.slot] : new Column();
      if (!upright) all.push(column);
      for (const step of cell.up) {
        if (step.upright) continue;
        const other = members[r - 1][step.upper.slot];
        column.pulls.push({ column: other, weight: step.weight });
        other.pulls.push({ column, weight: step.weight });
      }
      return column;
    });
    for (let slot = 1; slot < row.length; slot++) {
      keepApart(columns[slot - 1], columns[slot], leastDistance(row[slot - 1], row[slot], boxGap));
    }
    members.push(columns);
  });

  const sorted = leftToRight(all);
  const reversed = sorted.toReversed();
  for (let pass = 0; pass < 8 * passes; pass++) spread(sorted, reversed);
  for (let pass = 0; pass < 2 * passes; pass++) {
    sorted.forEach(settle);
    reversed.forEach(settle);
  }
  rows.forEach((row, r) => {
    for (const cell of row) cell.x = Math.round(members[r][cell.slot].x);
  });
}

function leastDistance(a: Cell, b: Cell, boxGap: number): number {
  const trunks = Number(a.isTrunk) + Number(b.isTrunk);
  const gap = [boxGap, Math.min(boxGap, BOX_TO_TRUNK_GAP), TRUNK_GAP][trunks];
  return Math.ceil((a.width + b.width) / 2) + gap;
}

function keepApart(left: Column, right: Column, distance: number): void {
  const last = left.right.at(-1);
  if (last?.column === right && last.distance >= distance) return;
  left.right.push({ column: right, distance });
  right.left.push({ column: left, distance });
  right.unsortedOnLeft++;
}

function leftToRight(columns: Column[]): Column[] {
  const sorted = columns.filter((column) => !column.left.length);
  for (const { right } of sorted) {
    for (const { column } of right) if (!--column.unsortedOnLeft) sorted.push(column);
  }
  return sorted;
}

function wantedX({ x, pulls }: Column): number {
  let sum = 0;
  let total = 0;
  for (const { column, weight } of pulls) {
    sum += column.x * weight;
    total += weight;
  }
  return total ? sum / total : x;
}

/** Moves all columns at once. Pushing right and pushing left both clear every gap; so does their mean. */
function spread(sorted: Column[], reversed: Column[]): void {
  for (const at of sorted) {
    at.pushedRight = at.pushedLeft = (at.x + wantedX(at)) / 2;
    for (const { column, distance } of at.left) {
      at.pushedRight = Math.max(at.pushedRight, column.pushedRight + distance);
    }
  }
  for (const at of reversed) {
    for (const { column, distance } of at.right) {
      at.pushedLeft = Math.min(at.pushedLeft, column.pushedLeft - distance);
    }
    at.x = (at.pushedLeft + at.pushedRight) / 2;
  }
}

/** Moves one column as far as its neighbours allow. */
function settle(at: Column): void {
  let x = wantedX(at);
  for (const { column, distance } of at.left) x = Math.max(x, column.x + distance);
  for (const { column, distance } of at.right) x = Math.min(x, column.x - distance);
  at.x = x;
}
