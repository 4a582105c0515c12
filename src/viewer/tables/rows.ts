// Which rows a table shows, and in what order.
import type { ComponentChildren } from "preact";
import type { Item } from "../items.tsx";

export interface Column {
  name: string;
  /** In pixels, at the least. */
  width: number;
  /** Its share of any room to spare. */
  grow?: number;
  /** What the reader sees. */
  text: (row: Item) => string;
  /** The text in full, if `text` shortens it. */
  whole?: (row: Item) => string;
  /** Sorts in place of the text. */
  rank?: (row: Item) => number;
  cell?: (row: Item) => ComponentChildren;
  /** Set to the right, and sorted largest first. */
  isAmount?: boolean;
  /** Holds a type of op or tensor, or a list of roles. */
  isType?: boolean;
  /** The filter never hides a row whose name holds the word. */
  isName?: boolean;
  /** Said above the table while this column sorts it. */
  caption?: (rows: Item[]) => string;
  note?: string;
}

export function isEmpty({ isAmount, rank, text }: Column, rows: Item[]): boolean {
  return !rows.some(isAmount && rank ? (row) => rank(row) > 0 : text);
}

export function sorted(rows: Item[], column: Column, sign: number): Item[] {
  const keys = rows.map<number | string>(column.rank ?? column.text);
  return [...rows.keys()]
    .sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0))
    .map((position) => rows[position]);
}

/** "BiasAdd" and "bias_add" both become " bias add". A number is a word of its own. */
function spaced(text: string): string {
  const words = text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{L}+|\d+|[^\s_]/gu) ?? [];
  return ` ${words.join(" ").toLowerCase()} `;
}

function remembered(read: (row: Item) => string): (row: Item) => string {
  const known = new Map<Item, string>();
  return (row) => {
    const text = known.get(row) ?? read(row);
    known.set(row, text);
    return text;
  };
}

/**
 * A row must match each word of the filter. It does if its name holds the word. In its other cells,
 * a word is read in the strictest way that some row allows: as a type, as the start of a word, or
 * as any part of the text.
 */
export function makeFilter(columns: Column[]): (rows: Item[], filter: string) => Item[] {
  const wholeText = (of: Column[], row: Item): string =>
    of.map(({ text, whole = text }) => whole(row)).join(" | ");
  const types = columns.filter((column) => column.isType);
  const named = columns.filter((column) => column.isName);
  const words = remembered((row) => spaced(wholeText(columns, row)));
  const full = remembered((row) => wholeText(columns, row).toLowerCase());
  const testOf = (word: string, rows: Item[]): ((row: Item) => boolean) => {
    // T#1 is not the start of T#12.
    const start = word.includes("#") && /\d$/.test(word) ? spaced(word) : spaced(word).trimEnd();
    // ADD is no part of the option "padding", even in a model that has no ADD.
    const isLabel = /^[A-Z][A-Z\d_]+$|#/.test(word);
    const lower = word.toLowerCase();
    const hasType = (row: Item): boolean =>
      types.some(({ text }) => text(row).split(", ").includes(word));
    const readings: ((row: Item) => boolean)[] = [
      hasType,
      (row) => start !== "" && words(row).includes(start),
      (row) => !isLabel && full(row).includes(lower),
    ];
    const reading = readings.find((test) => rows.some(test));
    // Case counts only for a type that is there, or the ADDs would be lost among each "BiasAdd".
    const keepsCase = isLabel && reading === hasType;
    const isInName = (name: string): boolean =>
      keepsCase ? name.includes(word) : name.toLowerCase().includes(lower);
    return (row) => isInName(wholeText(named, row)) || (reading?.(row) ?? false);
  };
  return (rows, filter) => {
    // A shortened name has "…" in it.
    const tests = (filter.match(/[^\s\u2026]+/g) ?? []).map((word) => testOf(word, rows));
    return rows.filter((row) => tests.every((test) => test(row)));
  };
}
