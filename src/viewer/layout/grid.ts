// The rows that the later stages work on. A box's long links share one trunk: a cell in each row
// that they pass. Every step therefore joins two neighbouring rows.
import type { Ranking } from "./rank.ts";
import type { Level } from "./types.ts";

export class Cell {
  readonly up: Step[] = [];
  readonly down: Step[] = [];
  /** Its place in its row, from the left. */
  slot = 0;
  /** Its centre. */
  x = 0;

  constructor(
    readonly row: number,
    readonly width: number,
    readonly isTrunk: boolean,
  ) {}
}

export interface Step {
  upper: Cell;
  lower: Cell;
  /** How much it matters that this step is upright: most on the level's longest path. */
  weight: number;
  upright: boolean;
  /** Where it meets each cell. */
  upperX: number;
  lowerX: number;
}

export interface Grid {
  rows: Cell[][];
  /** Indexed like the level's boxes. */
  boxes: Cell[];
  /** The first and last step of each link. Loops, and links that got no trunk, have none. */
  paths: ([Step, Step] | undefined)[];
  /** How many passes the improving stages may take: fewer as the level grows. */
  passes: number;
}

export const withinTrunk = (step: Step): boolean => step.upper.isTrunk && step.lower.isTrunk;

export function buildGrid({ boxes, links }: Level, ranking: Ranking, trunkCells: number): Grid {
  const { row, depth, reach } = ranking;
  const rows: Cell[][] = [];
  let size = links.length;
  const add = (cell: Cell) => {
    while (rows.length <= cell.row) rows.push([]);
    cell.slot = rows[cell.row].push(cell) - 1;
    size++;
    return cell;
  };
  const cells = boxes.map((box, i) => add(new Cell(row[i], box.width, false)));
  const ends = links.map(({ from, to }) => (row[from] < row[to] ? [from, to] : [to, from]));

  const passed = new Int32Array(boxes.length);
  for (const [upper, lower] of ends) {
    passed[upper] = Math.max(passed[upper], row[lower] - row[upper] - 1);
  }
  // Short trunks come first: they lie nearest to the boxes, and are the last to be given up.
  const sources = [...boxes.keys()].filter((box) => passed[box] > 0);
  const trunks = new Map<number, Step[]>();
  let allowance = trunkCells + boxes.length;
  for (const box of sources.sort((a, b) => passed[a] - passed[b])) {
    allowance -= passed[box];
    if (allowance < 0) break;
    const trunk: Step[] = [];
    for (let tip = cells[box]; trunk.length < passed[box]; tip = trunk[trunk.length - 1].lower) {
      trunk.push(join(tip, add(new Cell(tip.row + 1, 0, true)), 1));
    }
    trunks.set(box, trunk);
  }

  const longest = depth.reduce((a, b) => Math.max(a, b), 1);
  const paths = ends.map(([upper, lower]): [Step, Step] | undefined => {
    const span = row[lower] - row[upper];
    if (span === 1) {
      const detour = longest - (depth[upper] + 1 + reach[lower]);
      const step = join(cells[upper], cells[lower], detour ? 4 + 4 / detour : 24);
      return [step, step];
    }
    const trunk = trunks.get(upper);
    if (span === 0 || !trunk) return undefined;
    return [trunk[0], join(trunk[span - 2].lower, cells[lower], 1)];
  });
  const passes = Math.max(1, Math.min(4, Math.floor(100_000 / size)));
  return { rows: rows.filter((cells) => cells.length), boxes: cells, paths, passes };
}

function join(upper: Cell, lower: Cell, weight: number): Step {
  const step = { upper, lower, weight, upright: false, upperX: 0, lowerX: 0 };
  upper.down.push(step);
  lower.up.push(step);
  return step;
}
