// The side panel: all that is known of the selected op, tensor, buffer or op code.
import "./details.css";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import {
  exists,
  Facts,
  flagsText,
  type Item,
  ItemLink,
  itemLabel,
  itemsOf,
  Name,
  OpChip,
  optionsOf,
  Some,
  SubgraphLink,
  TABLE_OF,
  typeText,
  uses,
} from "../items.tsx";
import { amountText, countText, links, opCode, storedBytes, storedTensor } from "../model.ts";
import { go, href, type ViewProps } from "../route.ts";
import { Folded } from "../search/Folded.tsx";
import { Figures } from "./Figures.tsx";
import { Findings } from "./Findings.tsx";

interface Props {
  view: ViewProps;
  index: number;
}

function Section({
  name,
  count,
  children,
}: {
  name: string;
  count: number;
  children: ComponentChildren;
}): JSX.Element | null {
  if (count === 0) return null;
  return (
    <section>
      <h3>{name}</h3>
      {children}
    </section>
  );
}

function FactSection({
  name,
  rows,
}: {
  name: string;
  rows: [string, ComponentChildren][];
}): JSX.Element {
  return (
    <Section name={name} count={rows.length}>
      <Facts rows={rows} />
    </Section>
  );
}

function TensorEntry({
  view,
  item,
  role,
  isRead,
}: {
  view: ViewProps;
  item: Item;
  role?: string;
  /** An op's input shows as the constant that it is unpacked from. */
  isRead?: boolean;
}): JSX.Element {
  const graph = view.model.subgraphs[item.subgraph];
  const { quantization, preview } = graph.tensors;
  const index = isRead ? storedTensor(graph, item.index) : item.index;
  return (
    <div class="entry">
      <div class="entry-head">
        {role && <b>{role}</b>}
        <ItemLink view={view} {...item} index={index} />
        <span class="entry-type">
          {index === -1 ? "left out" : typeText(view.model, graph, index)}
        </span>
      </div>
      <Name graph={graph} tensor={index} />
      <div class="mono">{quantization[index]}</div>
      <div class="mono muted">{preview[index]}</div>
      {index !== item.index && (
        <div class="muted">
          <ItemLink view={view} {...item} kind="op" index={links(graph).producer[item.index]} />
          {" unpacks it to "}
          <ItemLink view={view} {...item} />
          {` ${typeText(view.model, graph, item.index)}`}
        </div>
      )}
    </div>
  );
}

function OpEntry({ view, item }: { view: ViewProps; item: Item }): JSX.Element {
  const graph = view.model.subgraphs[item.subgraph];
  return (
    <div class="entry">
      <div class="entry-head">
        <ItemLink view={view} {...item} />
        <OpChip code={opCode(view.model, graph, item.index)} />
      </div>
      <Name graph={graph} tensor={graph.ops.outputs[item.index][0]} />
    </div>
  );
}

function Entries({
  view,
  name,
  items = [],
  roles,
}: {
  view: ViewProps;
  name: string;
  items?: Item[];
  roles?: string[];
}): JSX.Element {
  return (
    <Section name={name} count={items.length}>
      <Some of={items}>
        {(item, i) =>
          item.kind === "op" ? (
            <OpEntry view={view} item={item} />
          ) : (
            <TensorEntry view={view} item={item} role={roles?.[i]} isRead={roles !== undefined} />
          )
        }
      </Some>
    </Section>
  );
}

function FindingsAt({ view, kind, index }: Props & { kind: "op" | "tensor" }): JSX.Element {
  const findings = view.model.summary.findings.filter(
    (finding) => finding.subgraph === view.route.subgraph && finding[kind] === index,
  );
  return (
    <Section name="Findings" count={findings.length}>
      <Findings view={view} findings={findings} />
    </Section>
  );
}

function OpDetails({ view, index }: Props): JSX.Element {
  const { model, route } = view;
  const { subgraph } = route;
  const graph = model.subgraphs[subgraph];
  const { code, inputs, outputs, options, calls } = graph.ops;
  const type = opCode(model, graph, index);
  return (
    <>
      <p class="entry-head">
        <OpChip code={type} />
        <ItemLink
          view={view}
          kind="code"
          index={code[index]}
        >{`${type.isCustom ? "custom, " : ""}version ${type.version}`}</ItemLink>
      </p>
      <Figures view={view} op={index} />
      <FindingsAt view={view} kind="op" index={index} />
      <FactSection
        name="Runs"
        rows={(calls[index] ?? []).map((call) => [
          call.role,
          <SubgraphLink model={model} subgraph={call.subgraph} />,
        ])}
      />
      <FactSection name="Options" rows={optionsOf(model.texts[options[index]])} />
      <Entries
        view={view}
        name="Inputs"
        items={itemsOf(view, "tensor", inputs[index])}
        roles={type.operands}
      />
      <Entries view={view} name="Outputs" items={itemsOf(view, "tensor", outputs[index])} />
    </>
  );
}

function TensorDetails({ view, index }: Props): JSX.Element {
  const { model, route } = view;
  const graph = model.subgraphs[route.subgraph];
  const { name, type, shape, signature, buffer, flags, quantization, preview } = graph.tensors;
  const { producer, consumers } = links(graph);
  const stored = storedBytes(model, graph, index);
  const where = index in graph.tensors.externalBytes ? ", outside the model" : "";
  const source = storedTensor(graph, index);
  const end = (tensors: number[]): string =>
    tensors.includes(index) ? String(tensors.indexOf(index)) : "";
  return (
    <>
      <p>{name[index]}</p>
      <Facts
        rows={[
          ["Type", model.texts[type[index]]],
          ["Shape", `[${model.texts[shape[index]]}]`],
          ["Shape signature", signature[index] ? `[${model.texts[signature[index]]}]` : ""],
          ["Subgraph input", end(graph.inputs)],
          ["Subgraph output", end(graph.outputs)],
          ["Kind", flagsText(flags[index])],
          ["Buffer", <ItemLink view={view} kind="buffer" index={buffer[index]} />],
          ["Stored", stored ? amountText(stored, "bytes") + where : ""],
        ]}
      />
      <FindingsAt view={view} kind="tensor" index={index} />
      <Section name="Quantization" count={quantization[index].length}>
        <div class="mono">{quantization[index]}</div>
      </Section>
      <Section name="Values" count={preview[index].length}>
        <div class="mono">{preview[index]}</div>
      </Section>
      <Entries
        view={view}
        name="Unpacked from"
        items={itemsOf(view, "tensor", source === index ? [] : [source])}
      />
      <Entries
        view={view}
        name="Producer"
        items={itemsOf(view, "op", producer[index] < 0 ? [] : [producer[index]])}
      />
      <Entries view={view} name="Consumers" items={itemsOf(view, "op", consumers[index])} />
    </>
  );
}

function BufferDetails({ view, index }: Props): JSX.Element {
  return (
    <>
      <p>{`${countText(view.model.buffers[index])} bytes`}</p>
      <Entries view={view} name="Tensors" items={uses(view.model).buffer[index]} />
    </>
  );
}

function CodeDetails({ view, index }: Props): JSX.Element {
  const code = view.model.opCodes[index];
  const ops = uses(view.model).code[index] ?? [];
  return (
    <>
      <p>
        <OpChip code={code} />
      </p>
      <Facts
        rows={[
          ["Kind", code.isCustom ? "custom" : "builtin"],
          ["Builtin code", code.code],
          ["Version", code.version],
          ["Uses", countText(ops.length)],
        ]}
      />
      <Entries view={view} name="Ops" items={ops} />
    </>
  );
}

const BODIES = { op: OpDetails, tensor: TensorDetails, buffer: BufferDetails, code: CodeDetails };

function close(): void {
  go({ selection: null });
}

export function Details(view: ViewProps): JSX.Element | null {
  useEffect(() => {
    const closeOnEscape = (event: KeyboardEvent): void => {
      if (event.key !== "Escape" || event.target instanceof HTMLInputElement) return;
      if (!document.querySelector(":popover-open")) close();
    };
    addEventListener("keydown", closeOnEscape);
    return () => removeEventListener("keydown", closeOnEscape);
  }, []);
  const { model, route } = view;
  if (!route.selection) return null;
  const item = { ...route.selection, subgraph: route.subgraph };
  const Body = BODIES[item.kind];
  const table = TABLE_OF[item.kind];
  const isDrawn = item.kind === "op" || item.kind === "tensor";
  return (
    <aside class="details" aria-label="Details" key={`${item.subgraph} ${itemLabel(item)}`}>
      <header>
        <h2>{itemLabel(item)}</h2>
        {isDrawn && route.tab !== "graph" && <a href={href({ tab: "graph" })}>Show in graph</a>}
        {route.tab !== table && <a href={href({ tab: table })}>Show in table</a>}
        <button type="button" aria-label="Close" title="Close (Esc)" onClick={close}>
          ×
        </button>
      </header>
      <Folded model={model} item={item} />
      {exists(model, item) ? (
        <Body view={view} index={item.index} />
      ) : (
        <p>It is not in the model.</p>
      )}
    </aside>
  );
}
