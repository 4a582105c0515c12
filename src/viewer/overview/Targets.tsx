// The table of `check --target all`. A target's name leads to its overlay.
import type { JSX } from "preact";
import { alike, Findings } from "../details/Findings.tsx";
import { ItemLink, Some } from "../items.tsx";
import { countText, percentText } from "../model.ts";
import type { Cause, Verdict } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { WRONG_VALUES } from "../wrongValues.ts";
import { Card } from "./Card.tsx";
import { Untried, Wins } from "./Fix.tsx";
import { counted } from "./words.ts";

interface Props {
  view: ViewProps;
  fixCommand: string;
}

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

function TargetName({ target, overlay }: Verdict): JSX.Element {
  return overlay ? <a href={href({ tab: "graph", overlay })}>{target}</a> : <span>{target}</span>;
}

function TargetFindings({ view, verdict }: { view: ViewProps; verdict: Verdict }): JSX.Element {
  return (
    <>
      <Findings view={view} findings={verdict.findings} isCut={verdict.areFindingsCut} />
      {verdict.areFindingsCut && (
        <p class="muted">{`These are the first. \`check --target ${verdict.target}\` has the rest.`}</p>
      )}
    </>
  );
}

/** With their errors alone, and together if those are the same. */
function wrongTargets(targets: Verdict[]): Verdict[][] {
  const wrong = targets
    .filter(({ verdict }) => verdict === WRONG_VALUES)
    .map((each) => ({ ...each, findings: each.findings.filter((f) => f.severity === "error") }));
  return alike(wrong, ({ firstCause, findings }) => JSON.stringify([firstCause, findings]));
}

/** Nothing at run time reports these, so they are not left to a row of the table. */
export function WrongValues({ view, fixCommand }: Props): JSX.Element | null {
  const groups = wrongTargets(view.model.targets);
  if (groups.length === 0) return null;
  return (
    <Card name="Wrong values" isWide>
      {groups.map((group) => (
        <>
          <h4>
            {"The model can compute wrong values, with no error to show it, on "}
            {group.map((each, i) => [i > 0 && ", ", <TargetName {...each} />])}
          </h4>
          {group[0].findings.length > 0 ? (
            <TargetFindings view={view} verdict={group[0]} />
          ) : (
            group[0].firstCause
          )}
          {group.map((each) => (
            <Wins verdict={each} fixCommand={fixCommand} />
          ))}
        </>
      ))}
    </Card>
  );
}

export function Targets({ view, fixCommand }: Props): JSX.Element {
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
        {targets.map((each) => {
          const { target, verdict, headline, firstCause, findings, delegated } = each;
          return (
            <div data-target={target}>
              <TargetName {...each} />
              <b class={TONES[verdict] ?? "error"}>{headline}</b>
              <span>{delegated && delegatedText(delegated, summary.op_count)}</span>
              <div>
                {firstCause}
                {findings.length > 0 && (
                  <details>
                    <summary>Findings and remedies</summary>
                    <TargetFindings view={view} verdict={each} />
                  </details>
                )}
                {delegated && delegated.causes.length > 0 && (
                  <Causes view={view} causes={delegated.causes} />
                )}
              </div>
              <Wins verdict={each} fixCommand={fixCommand} />
            </div>
          );
        })}
      </div>
      {targets.some(({ wins }) => wins.length > 0) && (
        <p class="muted">
          The trials of fix ran no model. The command uses LiteRT to fold more constants, and to
          check its result.
        </p>
      )}
      <Untried targets={targets} fixCommand={fixCommand} />
      {targets.map(({ target, about }) => about && <p class="muted">{`${target}: ${about}`}</p>)}
    </>
  );
}
