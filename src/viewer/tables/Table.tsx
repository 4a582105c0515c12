// A table that sorts and filters, and draws only the rows in view.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Item } from "../items.tsx";
import { countText } from "../model.ts";
import { amend, go, type Route } from "../route.ts";
import { useSize } from "../size.ts";
import { type Column, makeFilter, sorted } from "./rows.ts";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 6;

interface Props {
  route: Route;
  all: Item[];
  /** The first two name a row, and stay in view. */
  columns: Column[];
  selected: Item | undefined;
  children?: ComponentChildren;
}

/** Memoized, so that scrolling draws only the rows that come into view. */
function Cells({ columns, row }: { columns: Column[]; row: Item }): JSX.Element {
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

export function Table({ route, all, columns, selected, children }: Props): JSX.Element {
  const { tab: name, sort, filter } = route;
  const sorter = columns.find((column) => column.name === sort.replace(/^-/, "")) ?? columns[0];
  const sign = sort === `-${sorter.name}` ? -1 : 1;
  const [first, setFirst] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const inOrder = useMemo(() => sorted(all, sorter, sign), [all, sorter, sign]);
  const matching = useMemo(() => makeFilter(columns), [columns]);
  const rows = useMemo(() => matching(inOrder, filter), [matching, inOrder, filter]);
  const position = useMemo(() => (selected ? rows.indexOf(selected) : -1), [rows, selected]);

  // A new selection gets past the filter, but a new filter may hide the selection.
  const lastFilter = useRef<string>(null);
  useLayoutEffect(() => {
    if (selected && position < 0 && filter === lastFilter.current) amend({ filter: "" });
  }, [selected]);
  useLayoutEffect(() => {
    lastFilter.current = filter;
    scroller.current?.scrollTo({ top: 0 });
  }, [sort, filter, all]);
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || position < 0) return;
    const top = position * ROW_HEIGHT;
    const room = box.clientHeight - 2 * ROW_HEIGHT;
    if (top < box.scrollTop || top > box.scrollTop + room) box.scrollTop = top - room / 2;
  }, [selected, filter]);

  // A link may sort by a column that is far to the right.
  useLayoutEffect(() => {
    scroller.current?.querySelector("[aria-sort]")?.scrollIntoView({ block: "nearest" });
  }, [sorter.name]);
  const caption = useMemo(() => sorter.caption?.(rows), [sorter, rows]);

  const sortBy = (column: Column): void => {
    const isDescending = column === sorter ? sign > 0 : column.isAmount;
    amend({ sort: (isDescending ? "-" : "") + column.name });
  };
  const select = (row: Item): void =>
    go({
      selection: row,
      ...((row.kind === "op" || row.kind === "tensor") && { subgraph: row.subgraph }),
    });
  const step = (event: KeyboardEvent): void => {
    const page = Math.floor(height / ROW_HEIGHT) - 1;
    const end = rows.length;
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: end,
      Home: -end,
    };
    const by = steps[event.key as keyof typeof steps];
    if (!by || rows.length === 0) return;
    event.preventDefault();
    select(rows[Math.max(0, Math.min(position + by, rows.length - 1))]);
  };
  const start = Math.max(0, Math.min(first, rows.length) - SPARE_ROWS);
  const shown = rows.slice(start, start + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  const style = {
    "--row": `${ROW_HEIGHT}px`,
    "--index": `${columns[0].width}px`,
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
          onInput={(event) => amend({ filter: event.currentTarget.value })}
        />
        <output class="muted">{`${rows.length < all.length ? `${countText(rows.length)} of ` : ""}${countText(all.length)} ${name}`}</output>
        {caption && <b>{caption}</b>}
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
              {columns.map((column) => (
                <th
                  class={column.isAmount ? "amount" : undefined}
                  aria-sort={
                    column === sorter ? (sign > 0 ? "ascending" : "descending") : undefined
                  }
                >
                  <button type="button" title={column.note} onClick={() => sortBy(column)}>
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
                key={`${row.subgraph} ${row.index}`}
                aria-rowindex={start + i + 2}
                aria-selected={row === selected}
                onClick={(event) => (event.target as Element).closest("a") || select(row)}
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
