// Finds ops and tensors by name, type or number.
import "./search.css";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Item, itemLabel, Name, OpChip, routeTo, typeText } from "../items.tsx";
import { focusView } from "../keepFocus.ts";
import { countText, opCode } from "../model.ts";
import { go, type ViewProps } from "../route.ts";
import { Folded } from "./Folded.tsx";
import { type Match, matches } from "./matches.ts";

const MOST_SHOWN = 100;
const MOST_CAUTIONS = 3;

function Result({ model, route, item }: ViewProps & { item: Match }): JSX.Element {
  const graph = model.subgraphs[item.subgraph];
  const isOp = item.kind === "op";
  if (!isOp && item.kind !== "tensor") return <div class="mono">{itemLabel(item)}</div>;
  return (
    <>
      <div>
        <span class="mono">{itemLabel(item)}</span>
        {item.alias && <b>{item.alias}</b>}
        {isOp ? (
          <OpChip code={opCode(model, graph, item.index)} />
        ) : (
          typeText(model, graph, item.index)
        )}
        {item.subgraph !== route.subgraph && (
          <span class="muted">{`in Subgraph#${item.subgraph}`}</span>
        )}
      </div>
      <Name graph={graph} tensor={isOp ? graph.ops.outputs[item.index][0] : item.index} />
      <Folded model={model} item={item} />
    </>
  );
}

export function Search(view: ViewProps): JSX.Element {
  const { model, route } = view;
  const input = useRef<HTMLInputElement>(null);
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const [hasFocus, setHasFocus] = useState(false);
  const { found, cautions } = useMemo(
    () => matches(model, route.subgraph, query),
    [model, route.subgraph, query],
  );
  const shown = found.slice(0, MOST_SHOWN);
  const isOpen = hasFocus && query.trim() !== "";

  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  useEffect(() => {
    document.getElementById(`match-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active, isOpen]);

  const pick = (item: Item): void => {
    go(routeTo(route, item));
    focusView();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "ArrowDown") setActive(Math.max(0, Math.min(active + 1, shown.length - 1)));
    else if (event.key === "ArrowUp") setActive(Math.max(active - 1, 0));
    else if (event.key === "Enter" && shown[active]) pick(shown[active]);
    else if (event.key === "Escape") focusView();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div class="search">
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-controls="matches"
        aria-activedescendant={isOpen ? `match-${active}` : undefined}
        placeholder="Name, type, T#187, an error  ( / )"
        spellcheck={false}
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
        onFocus={() => setHasFocus(true)}
        onBlur={() => setHasFocus(false)}
      />
      {isOpen && (
        // A press must not take the focus, or the list would close before the click.
        <div
          class="matches"
          id="matches"
          role="listbox"
          tabIndex={-1}
          onMouseDown={(event) => event.preventDefault()}
        >
          {shown.map((item, i) => (
            <button
              type="button"
              role="option"
              id={`match-${i}`}
              tabIndex={-1}
              aria-selected={i === active}
              onClick={() => pick(item)}
            >
              <Result {...view} item={item} />
            </button>
          ))}
          <output class="muted">
            {cautions.slice(0, MOST_CAUTIONS).map((caution) => (
              <b class="warning">{caution}</b>
            ))}
            {found.length > shown.length
              ? `The first ${shown.length} of ${countText(found.length)}`
              : `${found.length || "Nothing"} found`}
          </output>
        </div>
      )}
    </div>
  );
}
