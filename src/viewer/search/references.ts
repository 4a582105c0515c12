// The items of this model that a text means: a runtime's error, a line of `dump`, or "T#3".
import { exists, type Item, uses } from "../items.tsx";
import { opCode } from "../model.ts";
import type { Model, OpCode } from "../payload.ts";
import { type Mention, mentionsIn } from "./messages.ts";

/** More than anyone reads of a pasted log. */
const MOST_MENTIONS = 40;
/** What the interpreter prints in place of a type. */
const DELEGATE = /delegate|^LITERT_|^ML_DRIFT/i;

export interface Referenced {
  items: Item[];
  /** Why these may not be what the text means, or why there are none. */
  cautions: string[];
}

interface Reading {
  items: Item[];
  caution?: string;
  /** The text is about some other model, so none of its numbers can be trusted. */
  isForeign?: boolean;
}

function foreign(reason: string): Reading {
  return { items: [], caution: `${reason} The text may be about another model.`, isForeign: true };
}

function hasType(code: OpCode, { type = "", version, form }: Mention): boolean {
  if (version !== undefined && code.version !== Number(version)) return false;
  if (type === "CUSTOM") return code.isCustom;
  return code.name === type || form.misnames?.[code.name] === type;
}

function numbered(model: Model, kind: Item["kind"], index: string, subgraphs: number[]): Item[] {
  return subgraphs
    .map((subgraph) => ({ kind, index: Number(index), subgraph }))
    .filter((item) => exists(model, item));
}

function readOps(model: Model, mention: Mention, subgraphs: number[]): Reading {
  const { op, type, version, form } = mention;
  const codeOf = ({ subgraph, index }: Item): OpCode =>
    opCode(model, model.subgraphs[subgraph], index);
  const ofType = model.opCodes.flatMap((code, i) =>
    type && hasType(code, mention) ? (uses(model).code[i] ?? []) : [],
  );
  if (type && ofType.length === 0) {
    if (form.isGuess) return { items: [] };
    if (!DELEGATE.test(type))
      return foreign(`This model has no ${type}${version ? ` of version ${version}` : ""}.`);
    const caution = `${type} is a delegate's node, and no op of the model. Look for an earlier message, or at that delegate's overlay.`;
    return { items: [], caution };
  }
  if (op === undefined)
    return {
      items: ofType,
      caution: "The text gives no op's number, so all of its type are listed.",
    };
  const candidates = numbered(model, "op", op, subgraphs);
  const items = candidates.filter((item) => !type || hasType(codeOf(item), mention));
  if (type && items.length > 1)
    return { items, caution: `The text names no subgraph, and ${items.length} have such an op.` };
  if (items.length > 0) return { items };
  const meant = candidates.find(({ subgraph }) => subgraph === Number(mention.subgraph ?? 0));
  if (meant) return foreign(`Op#${op} is ${codeOf(meant).name}, not ${type}.`);
  // A bare number may still be a tensor's.
  if (mention.tensor !== undefined) return { items };
  const caution = `There is no Op#${op}${type ? ` that is ${type}` : ""}. A runtime numbers a delegate's nodes, and ops that it copies out of composites, after the model's own.`;
  return { items, caution };
}

function readTensors(model: Model, mention: Mention, subgraphs: number[]): Reading {
  const { tensor, name, input, output } = mention;
  if (tensor !== undefined) {
    const items = numbered(model, "tensor", tensor, subgraphs).filter(({ subgraph, index }) => {
      const own = model.subgraphs[subgraph].tensors.name[index];
      return !own || own.startsWith(name ?? "");
    });
    return name && items.length === 0 ? foreign(`No T#${tensor} is named ${name}.`) : { items };
  }
  if (name !== undefined) {
    const items = subgraphs.flatMap((subgraph) => {
      const index = model.subgraphs[subgraph].tensors.name.indexOf(name);
      return index < 0 ? [] : [{ kind: "tensor" as const, index, subgraph }];
    });
    return items.length > 0 ? { items } : foreign(`This model has no tensor named ${name}.`);
  }
  const end = model.subgraphs[0]?.[input ? "inputs" : "outputs"][Number(input ?? output)];
  return { items: numbered(model, "tensor", String(end), [0]) };
}

function read(model: Model, mention: Mention, subgraphs: number[]): Reading[] {
  const { op, type, tensor, name, input, output, buffer, code } = mention;
  if (buffer) return [{ items: numbered(model, "buffer", buffer, subgraphs.slice(0, 1)) }];
  if (code) return [{ items: numbered(model, "code", code, subgraphs.slice(0, 1)) }];
  const readings = [];
  if (op ?? type) readings.push(readOps(model, mention, subgraphs));
  if (tensor ?? name ?? input ?? output) readings.push(readTensors(model, mention, subgraphs));
  // A subgraph alone leads to its start.
  return readings.length > 0 ? readings : [{ items: numbered(model, "op", "0", subgraphs) }];
}

/** The subgraphs that a mention may be in, by its own words or by those of the next. */
function subgraphsOf(model: Model, order: number[], mention: Mention, next?: Mention): number[] {
  // In a line of `dump`, only the tensors' labels hold the subgraph.
  const stated =
    mention.subgraph ?? (mention.op && next?.form.subgraph ? next.subgraph : undefined);
  if (stated !== undefined) return order.filter((subgraph) => subgraph === Number(stated));
  if (!next?.op || !next.type) return order;
  // The next op is the one that holds this tensor, or the caller that fails after this op.
  const near = readOps(model, next, order).items.flatMap(({ subgraph, index }) =>
    mention.op
      ? (model.subgraphs[subgraph].ops.calls[index] ?? []).map((call) => call.subgraph)
      : subgraph,
  );
  const narrowed = order.filter((subgraph) => near.includes(subgraph));
  return read(model, mention, narrowed).some(({ items }) => items.length > 0) ? narrowed : order;
}

/** A runtime's error seldom names a subgraph, and then each one in `order` is a candidate. */
export function referenced(model: Model, order: number[], text: string): Referenced {
  const mentions = mentionsIn(text).slice(0, MOST_MENTIONS);
  const readings = mentions.flatMap((mention, i) =>
    read(model, mention, subgraphsOf(model, order, mention, mentions[i + 1])),
  );
  const misfits = readings.filter(({ isForeign }) => isForeign);
  const kept = misfits.length > 0 ? misfits : readings;
  return {
    items: kept.flatMap(({ items }) => items),
    cautions: [...new Set(kept.flatMap(({ caution }) => caution ?? []))],
  };
}
