// Chooses the steps that are drawn upright. As in Brandes and Köpf's method they join cells into
// columns that never cross; here each pair of rows gets the heaviest such set, so that trunks and
// the main chain win over side branches.
import { type Cell, type Grid, type Step, withinTrunk } from "./grid.ts";

interface Choice {
  step: Step;
  total: number;
  previous: Choice | undefined;
}

const TRUNK_WEIGHT = 1e9;

export function alignColumns({ rows }: Grid): void {
  for (const row of rows) {
    for (const cell of row) {
      cell.up.sort((a, b) => a.upper.slot - b.upper.slot);
      cell.down.sort((a, b) => a.lower.slot - b.lower.slot);
    }
  }
  for (let i = 1; i < rows.length; i++) {
    for (let at = heaviestSet(rows[i - 1], rows[i].length); at; at = at.previous) {
      at.step.upright = true;
    }
  }
}

function heaviestSet(row: Cell[], slotsBelow: number): Choice | undefined {
  // A Fenwick tree of the best choice that ends at or before each slot of the lower row.
  const tree = new Array<Choice | undefined>(slotsBelow + 1);
  const bestBefore = (slot: number) => {
    let best: Choice | undefined;
    for (let i = slot; i > 0; i -= i & -i) best = heavier(best, tree[i]);
    return best;
  };
  for (const cell of row) {
    const choices = cell.down.map((step) => {
      const previous = bestBefore(step.lower.slot);
      return { step, previous, total: (previous?.total ?? 0) + worth(step) };
    });
    for (const choice of choices) {
      for (let i = choice.step.lower.slot + 1; i <= slotsBelow; i += i & -i) {
        tree[i] = heavier(tree[i], choice);
      }
    }
  }
  return bestBefore(slotsBelow);
}

const heavier = (a?: Choice, b?: Choice) => (!a || (b && b.total > a.total) ? b : a);

/** Among equals, the middle of a fan wins. */
function worth(step: Step): number {
  if (withinTrunk(step)) return TRUNK_WEIGHT;
  const { upper, lower } = step;
  const offCentre =
    Math.abs(
      2 * lower.slot - upper.down[0].lower.slot - upper.down[upper.down.length - 1].lower.slot,
    ) +
    Math.abs(2 * upper.slot - lower.up[0].upper.slot - lower.up[lower.up.length - 1].upper.slot);
  return step.weight + 0.5 / (1 + offCentre);
}
