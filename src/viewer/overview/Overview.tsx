// The model on one screen: what it is, what it costs and what is wrong with it.
import "./overview.css";
import type { JSX } from "preact";
import { Findings } from "../details/Findings.tsx";
import { Some } from "../items.tsx";
import { countText } from "../model.ts";
import type { Model, Page } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { Activations } from "./Activations.tsx";
import { BundleCard, scopeNote } from "./Bundle.tsx";
import { Card } from "./Card.tsx";
import { Figures } from "./Figures.tsx";
import { LlmFigures } from "./LlmFigures.tsx";
import { Memory } from "./Memory.tsx";
import { Metadata } from "./Metadata.tsx";
import { Signatures } from "./Signatures.tsx";
import { SlowestOps } from "./SlowestOps.tsx";
import { Targets, WrongValues } from "./Targets.tsx";
import { Treemap } from "./Treemap.tsx";

function OpTypes({ model }: { model: Model }): JSX.Element {
  const counts = Object.entries(model.summary.ops_by_type).sort((a, b) => b[1] - a[1]);
  return (
    <Some of={counts}>
      {([name, count]) => {
        const index = model.opCodes.findIndex((code) => code.name === name);
        const background = `var(--${model.opCodes[index]?.category ?? "opaque"})`;
        return (
          <a
            class="op-count"
            href={href({ tab: "codes", selection: index < 0 ? null : { kind: "code", index } })}
          >
            <span>{name}</span>
            <i style={{ width: `${(100 * count) / counts[0][1]}%`, background }} />
            <span>{countText(count)}</span>
          </a>
        );
      }}
    </Some>
  );
}

export function Overview({
  title,
  page,
  member,
  ...view
}: ViewProps & { title: string; page: Page; member: number }): JSX.Element {
  const { model } = view;
  const { summary } = model;
  const { fixCommand } = page.members[member];
  const note = scopeNote(page, member);
  return (
    <div class="overview">
      <div class="cards">
        <header class="wide">
          <h2>{title}</h2>
          <span class="muted">
            {[`Schema version ${model.version}`, model.description].filter(Boolean).join(" · ")}
          </span>
          {note && <div class="muted">{note}</div>}
        </header>
        {summary.llm && <LlmFigures llm={summary.llm} />}
        <Figures {...view} />
        {view.overlays.map(
          (overlay) =>
            overlay.kind === "amount" &&
            overlay.profile && (
              <Card name="Slowest ops" isWide>
                <SlowestOps view={view} overlay={overlay} profile={overlay.profile} />
              </Card>
            ),
        )}
        {summary.findings.length > 0 && (
          <Card name="Findings" isWide>
            <Findings view={view} findings={summary.findings} />
          </Card>
        )}
        <WrongValues view={view} fixCommand={fixCommand} />
        {page.run && <Activations view={view} run={page.run} />}
        <Card name="Inputs and outputs">
          <Signatures {...view} />
        </Card>
        <Card name="Ops by type">
          <OpTypes model={model} />
        </Card>
        <BundleCard view={view} page={page} shown={member} />
        <Card name="Will it run?" isWide>
          <Targets view={view} fixCommand={fixCommand} />
        </Card>
        <Card name="Where the bytes go" isWide>
          <Treemap {...view} />
        </Card>
        <Card name="Live memory in TFLite Micro (estimate)" isWide>
          <Memory {...view} />
        </Card>
        <Card name="Metadata" isWide>
          <Metadata metadata={model.metadata} />
        </Card>
      </div>
    </div>
  );
}
