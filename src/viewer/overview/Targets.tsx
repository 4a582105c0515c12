// The table of `check --target all`. A target's name leads to its overlay.
import type { JSX } from "preact";
import { countText, ItemLink, Some } from "../items.tsx";
import { percentText } from "../model.ts";
import type { Cause, Verdict } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { counted } from "./words.ts";

const TONES: Partial<Record<Verdict["verdict"], string>> = {
  "no known blocker": "good",
  "falls back to the CPU": "warning",
};

function Causes({ view, causes }: { view: ViewProps; causes: Cause[] }): JSX.Element {
  return (
    <details>
      <summary>Ops to change</summary>
      <Some of={causes}>
        {({ subgraph, op, count, type, reason, macShareGain }) => (
          <div>
            <ItemLink view={view} kind="op" index={op} subgraph={subgraph} />
            {` ${type}${count > 1 ? ` and ${countText(count - 1)} more` : ""}: ${reason}`}
            {macShareGain ? `. Changing that wins ${percentText(macShareGain, 1)} of the MACs` : ""}
          </div>
        )}
      </Some>
    </details>
  );
}

function delegatedText(
  { ops, partitions, macShare }: Required<Verdict>["delegated"],
  all: number,
): string {
  const taken = `${countText(ops)} of ${counted(all, "op")} in ${counted(partitions, "partition")}`;
  return macShare === null ? taken : `${taken}, ${percentText(macShare, 1)} of the counted MACs`;
}

export function Targets(view: ViewProps): JSX.Element {
  const { targets, summary } = view.model;
  return (
    <>
      <div class="listing verdicts">
        <div class="muted">
          <span>Target</span>
          <span>Verdict</span>
          <span>Delegated</span>
          <span>First cause</span>
        </div>
        {targets.map(({ target, overlay, verdict, headline, firstCause, cures, delegated }) => (
          <div data-target={target}>
            {overlay ? (
              <a href={href({ tab: "graph", overlay })}>{target}</a>
            ) : (
              <span>{target}</span>
            )}
            <b class={TONES[verdict] ?? "error"}>{headline}</b>
            <span>{delegated && delegatedText(delegated, summary.op_count)}</span>
            <div>
              {firstCause}
              {cures && <div class="good">{cures}</div>}
              {delegated && delegated.causes.length > 0 && (
                <Causes view={view} causes={delegated.causes} />
              )}
            </div>
          </div>
        ))}
      </div>
      <p class="muted">`check --target NAME` looks further for findings that `fix` cures.</p>
      {targets.map(({ target, about }) => about && <p class="muted">{`${target}: ${about}`}</p>)}
    </>
  );
}
