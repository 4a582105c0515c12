// What the file holds besides the model that is shown, in the words of `metadata`.
import type { JSX } from "preact";
import { Findings } from "../details/Findings.tsx";
import { Facts, Some } from "../items.tsx";
import { amountText } from "../model.ts";
import type { Bundle, Page } from "../payload.ts";
import { href, type ViewProps } from "../route.ts";
import { Card } from "./Card.tsx";
import { counted } from "./words.ts";

const LONGEST_UNFOLDED = 300;

/** Says whose figures the overview gives, if the file holds more than a model. */
export function scopeNote({ title, members, bundle }: Page, member: number): string {
  if (members.length < 2) {
    if (bundle) return "The only model of a bundle. The file size and findings are the bundle's.";
    if (members[0].name === title) return "";
    return "A model inside the file. All that follows, the file size too, is of this model alone.";
  }
  return bundle?.main === member
    ? `The main one of ${members.length} models. As in the summary command, the file size and findings are the bundle's, and any embedder counts in the LLM's figures and the parameters. The rest is of this model alone.`
    : `One of ${members.length} models in the file. All that follows is of this model alone.`;
}

function Value({ text }: { text: string }): JSX.Element {
  if (text.length <= LONGEST_UNFOLDED) return <span class="verbatim">{text}</span>;
  return (
    <details>
      <summary>{counted(text.length, "character")}</summary>
      <pre class="pasted">{text}</pre>
    </details>
  );
}

/** Where nothing can be said of the whole, its models are still known. */
function modelsOf({ members }: Page): Bundle["contents"] {
  return members.map(({ name, bytes }, member) => ({ name, bytes, notes: "", member }));
}

export function BundleCard({
  view,
  page,
  shown,
}: {
  view: ViewProps;
  page: Page;
  shown: number;
}): JSX.Element | null {
  const { bundle, members } = page;
  if (!bundle && members.length < 2) return null;
  return (
    <Card name="Bundle" isWide>
      {bundle && (
        <>
          <Facts rows={bundle.facts.map(([label, text]) => [label, <Value text={text} />])} />
          <h4>{bundle.title}</h4>
        </>
      )}
      <div class="listing members">
        <Some of={bundle?.contents ?? modelsOf(page)} first={16}>
          {({ name, bytes, notes, member }) => {
            const error = member === null ? null : members[member].error;
            return (
              <div>
                {member === null || member === shown || error ? (
                  <span>{name}</span>
                ) : (
                  <a href={href({ member, subgraph: 0, selection: null })}>{name}</a>
                )}
                <span class="number">{amountText(bytes, "bytes")}</span>
                <span class={error ? "error" : "muted"}>{error ?? notes}</span>
              </div>
            );
          }}
        </Some>
      </div>
      {bundle && <Findings view={view} findings={bundle.findings} />}
    </Card>
  );
}
