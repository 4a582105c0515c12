// The frame around the views: title, tabs, pickers and the details panel.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { Details } from "./details/Details.tsx";
import { GraphView } from "./graph/GraphView.tsx";
import { amountText } from "./model.ts";
import { SubgraphPicker } from "./navigation/SubgraphPicker.tsx";
import { Overview } from "./overview/Overview.tsx";
import type { Model, Page } from "./payload.ts";
import { go, href, type Route, TABS, useRoute, type ViewProps } from "./route.ts";
import { Search } from "./search/Search.tsx";
import { Tables } from "./tables/Tables.tsx";

const TAB_NAMES: Record<Route["tab"], string> = {
  graph: "Graph",
  overview: "Overview",
  ops: "Ops",
  tensors: "Tensors",
  buffers: "Buffers",
  codes: "Op codes",
};

function otherTheme(theme: string): string {
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  return isDark ? "light" : "dark";
}

function View({ page, member, ...props }: ViewProps & { page: Page; member: number }): JSX.Element {
  const { model, route } = props;
  const title = page.members.length > 1 ? page.members[member].name : page.title;
  if (route.tab === "overview" || model.subgraphs.length === 0)
    return <Overview title={title} page={page} member={member} {...props} />;
  return (
    <>
      {route.tab === "graph" ? (
        <GraphView key={route.subgraph} title={title} {...props} />
      ) : (
        <Tables {...props} />
      )}
      {route.selection && <Details {...props} />}
    </>
  );
}

export function App({
  page,
  load,
}: {
  page: Page;
  load: (member: number) => Model | null;
}): JSX.Element {
  const asked = useRoute();
  const index = asked.member < page.members.length ? asked.member : 0;
  const member = page.members[index];
  const model = useMemo(() => load(index), [index, load]);
  const overlays = useMemo(() => [...(model?.overlays ?? []), ...member.overlays], [model, member]);
  const route = asked.subgraph < (model?.subgraphs.length ?? 0) ? asked : { ...asked, subgraph: 0 };
  const props = model && { model, overlays, route };
  const findings = model?.summary.findings ?? [];
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = route.theme;
  }, [route.theme]);

  return (
    <>
      <header class="top">
        <h1 title={page.title}>{page.title}</h1>
        {page.members.length > 1 && (
          <select
            aria-label="Member"
            value={index}
            onChange={(event) =>
              go({ member: Number(event.currentTarget.value), subgraph: 0, selection: null })
            }
          >
            {page.members.map(({ name, bytes }, i) => (
              <option value={i}>{`${name} (${amountText(bytes, "bytes")})`}</option>
            ))}
          </select>
        )}
        <nav>
          {TABS.map((tab) => (
            <a href={href({ tab })} aria-current={tab === route.tab ? "page" : undefined}>
              {TAB_NAMES[tab]}
              {tab === "overview" && findings.length > 0 && (
                <span class={`badge ${findings[0].severity}`} title="Findings">
                  {findings.length}
                </span>
              )}
            </a>
          ))}
        </nav>
        {model &&
          (route.tab === "graph" || (["ops", "tensors"].includes(route.tab) && !route.scope)) && (
            <SubgraphPicker model={model} chosen={route.subgraph} />
          )}
        {props && <Search key={index} {...props} />}
        <button
          type="button"
          aria-label="Switch between light and dark"
          title="Theme"
          onClick={() => go({ theme: otherTheme(route.theme) })}
        >
          ◐
        </button>
      </header>
      <main key={index}>
        {props ? (
          <View page={page} member={index} {...props} />
        ) : (
          <p class="refusal">{member.error}</p>
        )}
      </main>
    </>
  );
}
