// Findings as `check` folds them: one entry for each remedy, and one line for each message.

import type { JSX } from "preact";
import { ItemLink, Some } from "../items.tsx";
import { countText } from "../model.ts";
import type { Finding } from "../payload.ts";
import type { ViewProps } from "../route.ts";

export function alike<T>(findings: T[], key: (finding: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const finding of findings) {
    const group = groups.get(key(finding)) ?? [];
    groups.set(key(finding), group);
    group.push(finding);
  }
  return [...groups.values()];
}

function Place({ view, finding }: { view: ViewProps; finding: Finding }): JSX.Element {
  const { subgraph, op, tensor, place } = finding;
  const index = op ?? tensor;
  if (subgraph === null || index === null) return <span>{place}</span>;
  return (
    <ItemLink view={view} kind={op === null ? "tensor" : "op"} index={index} subgraph={subgraph}>
      {place || undefined}
    </ItemLink>
  );
}

/** A finding's `rules` are shown for pasting, below its remedy. */
export function Findings({
  view,
  findings,
  isCut,
}: {
  view: ViewProps;
  findings: (Finding & { rules?: string })[];
  /** If they are only the first of many, their count would mislead. */
  isCut?: boolean;
}): JSX.Element {
  return (
    <Some of={alike(findings, (f) => `${f.severity} ${f.code} ${f.remedy} ${f.rules}`)}>
      {(group) => {
        const { severity, code, remedy, rules } = group[0];
        return (
          <div
            class="finding"
            style={{ borderColor: `var(--${severity === "note" ? "edge" : severity})` }}
          >
            <b class={severity}>{`${severity}[${code}]`}</b>
            {group.length > 1 && !isCut && ` ×${countText(group.length)}`}
            <Some of={alike(group, ({ message }) => message)} first={3}>
              {(same) => (
                <div>
                  <Some of={same} first={3}>
                    {(finding, i) => [i > 0 && ", ", <Place view={view} finding={finding} />]}
                  </Some>
                  {`: ${same[0].message}`}
                </div>
              )}
            </Some>
            <div class="muted">{remedy}</div>
            {rules && <pre class="pasted">{rules}</pre>}
          </div>
        );
      }}
    </Some>
  );
}
