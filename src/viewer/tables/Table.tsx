// A table that sorts and filters, and draws only the rows in view.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { countText } from "../items.tsx";
import { useSize } from "../size.ts";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 6;

export interface Column {
  name: string;
  /** In pixels, at the least. */
  width: number;
  /** Its share of any room to spare. */
  grow?: number;
  /** What the filter reads, and what shows unless there is a `cell`. */
  text: (row: number) => string;
  /** Sorts in place of the text. */
  rank?: (row: number) => number;
  cell?: (row: number) => ComponentChildren;
  /** Set to the right, and sorted largest first. */
  isAmount?: boolean;
  note?: string;
}

interface Order {
  column: number;
  sign: number;
}

interface Props {
  name: string;
  count: number;
  columns: Column[];
  selected: number | undefined;
  onSelect: (row: number) => void;
  children?: ComponentChildren;
}

function sortedRows(count: number, column: Column, sign: number): number[] {
  const rows = Array.from({ length: count }, (_, row) => row);
  const keys = rows.map<number | string>(column.rank ?? column.text);
  return rows.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
}

function useRows(count: number, columns: Column[], order: Order, filter: string): number[] {
  const sorted = useMemo(
    () => sortedRows(count, columns[order.column], order.sign),
    [count, columns, order],
  );
  // Filled by the first filter, so that a table opens without reading its rows.
  const texts = useMemo<string[]>(() => new Array(count), [count, columns]);
  return useMemo(() => {
    const words = filter.toLowerCase().match(/\S+/g);
    if (!words) return sorted;
    return sorted.filter((row) => {
      texts[row] ??= columns
        .map((column) => column.text(row))
        .join("\n")
        .toLowerCase();
      return words.every((word) => texts[row].includes(word));
    });
  }, [sorted, texts, columns, filter]);
}

/** Memoized, so that scrolling draws only the rows that come into view. */
function Cells({ columns, row }: { columns: Column[]; row: number }): JSX.Element {
  return useMemo(
    () => (
      <>
        {columns.map(({ cell, text, isAmount }) => (
          <td class={isAmount ? "amount" : undefined} title={cell ? undefined : text(row)}>
            {(cell ?? text)(row)}
          </td>
        ))}
      </>
    ),
    [columns, row],
  );
}

export function Table({ name, count, columns, selected, onSelect, children }: Props): JSX.Element {
  const [order, setOrder] = useState<Order>({ column: 0, sign: 1 });
  const [filter, setFilter] = useState("");
  const [first, setFirst] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const rows = useRows(count, columns, order, filter);
  const position = useMemo(() => rows.indexOf(selected ?? -1), [rows, selected]);

  // A new selection gets past the filter, but a new filter may hide the selection.
  useLayoutEffect(() => {
    if (selected !== undefined && position < 0) setFilter("");
  }, [selected]);
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: 0 });
  }, [order, filter]);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || position < 0) return;
    const top = position * ROW_HEIGHT;
    const room = box.clientHeight - 2 * ROW_HEIGHT;
    if (top < box.scrollTop || top > box.scrollTop + room) box.scrollTop = top - room / 2;
  }, [selected, filter]);

  const sortBy = (column: number): void =>
    setOrder({
      column,
      sign: column === order.column ? -order.sign : columns[column].isAmount ? -1 : 1,
    });
  const step = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const row = rows[position + (event.key === "ArrowDown" ? 1 : -1)];
    if (row !== undefined) onSelect(row);
  };
  const start = Math.max(0, Math.min(first, rows.length) - SPARE_ROWS);
  const shown = rows.slice(start, start + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  const style = {
    "--row": `${ROW_HEIGHT}px`,
    "--columns": columns
      .map(({ width, grow }) => (grow ? `minmax(${width}px, ${grow}fr)` : `${width}px`))
      .join(" "),
    minWidth: `${columns.reduce((sum, { width }) => sum + width, 0)}px`,
  };

  return (
    <section class="table-view">
      <div class="table-bar">
        <input
          aria-label="Filter"
          placeholder={`Filter ${name}`}
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <output class="muted">{`${rows.length < count ? `${countText(rows.length)} of ` : ""}${countText(count)} ${name}`}</output>
        {children}
      </div>
      <div
        class="table-scroller"
        ref={scroller}
        onScroll={(event) => setFirst(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
      >
        <table
          aria-label={name}
          aria-rowcount={rows.length + 1}
          style={style}
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move the selection
          tabIndex={0}
          onKeyDown={step}
        >
          <thead>
            <tr>
              {columns.map((column, i) => (
                <th
                  class={column.isAmount ? "amount" : undefined}
                  aria-sort={
                    i === order.column ? (order.sign > 0 ? "ascending" : "descending") : undefined
                  }
                >
                  <button type="button" title={column.note} onClick={() => sortBy(i)}>
                    {column.name}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody
            style={{
              height: `${rows.length * ROW_HEIGHT}px`,
              paddingTop: `${start * ROW_HEIGHT}px`,
            }}
          >
            {shown.map((row, i) => (
              <tr
                key={row}
                aria-rowindex={start + i + 2}
                aria-selected={row === selected}
                onClick={(event) => (event.target as Element).closest("a") || onSelect(row)}
              >
                <Cells columns={columns} row={row} />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
