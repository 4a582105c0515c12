// The rows that the later stages work on. A box's long links share one trunk: a cell in each row
// that they pass. So do many long links into one box. Every step joins two neighbouring rows.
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

/** With this many long links in, as for a cache that every layer writes, a box gathers them. */
const GATHERS_FROM = 5;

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

  const longInputs = new Int32Array(boxes.length);
  const longOutputs = new Int32Array(boxes.length);
  for (const [upper, lower] of ends) {
    if (row[lower] - row[upper] < 2) continue;
    longOutputs[upper]++;
    longInputs[lower]++;
  }
  // Trunk 2i hangs from box i, and trunk 2i + 1 rises from it. No trunk both gathers and
  // hands out, since that would show links that do not exist.
  const trunkOf = (upper: number, lower: number) =>
    longInputs[lower] >= Math.max(GATHERS_FROM, longOutputs[upper] + 1) ? 2 * lower + 1 : 2 * upper;
  const lengths = new Int32Array(2 * boxes.length);
  for (const [upper, lower] of ends) {
    const id = trunkOf(upper, lower);
    lengths[id] = Math.max(lengths[id], row[lower] - row[upper] - 1);
  }
  // Short trunks come first: they lie nearest to the boxes, and are the last to be given up.
  const wanted = [...lengths.keys()].filter((id) => lengths[id] > 0);
  const trunks = new Map<number, Step[]>();
  let allowance = trunkCells + boxes.length;
  for (const id of wanted.sort((a, b) => lengths[a] - lengths[b])) {
    allowance -= lengths[id];
    if (allowance < 0) break;
    const trunk: Step[] = [];
    for (let tip = cells[id >> 1]; trunk.length < lengths[id]; ) {
      const next = add(new Cell(tip.row + (id % 2 ? -1 : 1), 0, true));
      trunk.push(id % 2 ? join(next, tip, 1) : join(tip, next, 1));
      tip = next;
    }
    trunks.set(id, trunk);
  }

  const longest = depth.reduce((a, b) => Math.max(a, b), 1);
  const paths = ends.map(([upper, lower]): [Step, Step] | undefined => {
    const span = row[lower] - row[upper];
    if (span === 1) {
      const detour = longest - (depth[upper] + 1 + reach[lower]);
      const step = join(cells[upper], cells[lower], detour ? 4 + 4 / detour : 24);
      return [step, step];
    }
    const id = trunkOf(upper, lower);
    const trunk = trunks.get(id);
    if (span === 0 || !trunk) return undefined;
    if (id % 2) return [join(cells[upper], trunk[span - 2].upper, 1), trunk[0]];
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
