// The ways in which a text names an op or a tensor: the runtimes' messages, and our own labels.
// Only the telling part of a message is matched, so a log's prefixes and other lines do no harm.
import type { Item } from "../items.tsx";

/** What a form may capture. A number counts within its subgraph, as the file's do. */
export type Captured = Partial<
  Record<
    | Item["kind"]
    | "subgraph"
    // Of an op.
    | "type"
    | "version"
    // Of a tensor: its name (with a number, only its start), or its position among the first subgraph's inputs or outputs.
    | "name"
    | "input"
    | "output",
    string
  >
>;

export interface Form {
  /** One that captures nothing keeps a number that is no index from the later forms. */
  pattern: RegExp;
  /** It applies only to what follows these words. */
  after?: string;
  /** By an op's type, another that the message may print for it. */
  misnames?: Record<string, string>;
  /** The type may be a mere word of a later line, so it counts only if the model has it. */
  isGuess?: boolean;
  /** Unless the text names another. Without it, any subgraph may be meant. */
  subgraph?: string;
}

export interface Mention extends Captured {
  form: Form;
  position: number;
}

const GPU_LIST = "not supported by GPU delegate:";
const BUILTIN = String.raw`(?<type>\b[A-Z][A-Z\d_]+\b)`;
const IN_SUBGRAPH = String.raw`(?:,? (?:of |in |not found in )?subgraph ?#?(?<subgraph>\d+))?`;

function form(source: string, flags = "", rest: Partial<Form> = {}): Form {
  return { pattern: new RegExp(source, `g${flags}`), ...rest };
}

/** The first form that matches a part of the text takes it. */
const FORMS: Form[] = [
  // The interpreter, also behind Java, Python and CompiledModel.
  form(String.raw`node number (?<op>\d+) \((?<type>[^()]+)[()]`, "i"),
  form(String.raw`builtin opcode '(?<type>\w+)'(?: version '(?<version>\d+)')?`),
  form(String.raw`(?:unresolved|Unsupported) custom op: (?<type>\S+?)\.?(?= |$|See)`),
  form(String.raw`opcode_index (?<code>\d+)`),
  form(String.raw`registration info for op: (?<op>\d+)`),
  form(String.raw`(?:tensor idx:|constant tensor:|tensor \S* \(index) (?<tensor>\d+)`),
  form(String.raw`TensorFlowLite tensor \((?<name>.+?)\) with`),
  form(String.raw`auto-resize tensor (?<name>\S+): `),
  form(String.raw`input (?<tensor>\d+), name: ?(?<name>[^\s,]*)`),
  form(String.raw`but expected \S+ for (?:dimension \d+ of )?input (?<tensor>\d+)`),
  // Micro. Older libraries print an "f" after the number.
  form(String.raw`Node (?<type>\S+) \(number (?<op>\d+)f?\)`, "i"),
  form(
    String.raw`Op#(?<op>\d+) \((?<type>\S+)\) of subgraph (?<subgraph>\d+)(?: has dynamic tensor #(?<tensor>\d+))?`,
  ),
  form(String.raw`registration from op code (?<type>\w+)`),
  form(String.raw`initialize (?:input tensor (?<input>\d+)|output tensor (?<output>\d+))`),
  form(String.raw`Accessing tensor (?<tensor>\d+) but only \d+ tensors found${IN_SUBGRAPH}`),
  // The verifier.
  form(String.raw`\b(?:[Oo]p|[Nn]ode)[ #]*(?<op>\d+) \(${BUILTIN}\)${IN_SUBGRAPH}`),
  // MediaPipe.
  form(String.raw`output tensor at index (?<output>\d+)`),
  // XNNPACK.
  form(String.raw`CUSTOM\((?<type>\S+)\) node #(?<op>\d+)`),
  form(String.raw`unsupported (?:custom )?operator type "?(?<type>[^\s"]+)"? in node #(?<op>\d+)`),
  form(String.raw`${BUILTIN},? (?:op in )?(?:node|operator) #(?<op>\d+)`, "", {
    misnames: {
      CONCATENATION: "CONCATENATE",
      TRANSPOSE_CONV: "TRANSPOSE",
      Convolution2DTransposeBias: "TRANSPOSE_CONV",
    },
  }),
  // NNAPI.
  form(String.raw`Operator (?<type>\w+) \(v(?<version>\d+)\) refused`),
  form("for tensor '(?<name>.+?)'"),
  // The GPU delegates list the types that they refuse, one to a line.
  form(String.raw`(?<=${GPU_LIST} ?)(?:CUSTOM )?(?!ERROR:)(?<type>[\w.-]+): `),
  form(String.raw`(?:\bCUSTOM )?\b(?<type>[\w.-]+): `, "", { after: GPU_LIST, isGuess: true }),
  // These number a builtin code, an operand, a handle, or the nodes of a GPU delegate's own graph.
  form(String.raw`builtin op #\d+|allocate (?:input|ancillary|output) tensor \d+`),
  form(String.raw`(?:active|deferred) buffer \d+|Node \d+ (?:has \d+ outputs|is already)`, "i"),
  // Our labels, and any other text that numbers something.
  form(
    String.raw`(?:Subgraph#(?<subgraph>\d+) )?Op#(?<op>\d+) (?<type>[A-Z][A-Z\d_]+(?![\w.-])|[\w.-]+(?=\((?:T#|\))))`,
  ),
  form(String.raw`\bT ?# ?(?:(?<subgraph>\d+)_)?(?<tensor>\d+)`, "i", { subgraph: "0" }),
  form(String.raw`\bsubgraph[ #=]*(?<subgraph>\d+),? op(?:erator)?[ #=]*(?<op>\d+)`, "i"),
  form(String.raw`\bsubgraph[ #=]*(?<subgraph>\d+),? tensor[ #=]*(?<tensor>\d+)`, "i"),
  form(
    String.raw`\b(?:op|operator|node|node number|node index)[ #=]*(?<op>\d+)\b${IN_SUBGRAPH}`,
    "i",
  ),
  form(String.raw`\btensor(?: index| id)?[ #=]*(?<tensor>\d+)\b${IN_SUBGRAPH}`, "i"),
  form(String.raw`\bbuffer(?: index)?[ #]*(?<buffer>\d+)\b`, "i"),
  form(String.raw`\bcode#(?<code>\d+)`, "i"),
  form(String.raw`^subgraph[ #]*(?<subgraph>\d+)`, "i"),
  form(String.raw`^t ?(?:(?<subgraph>\d+)_)?(?<tensor>\d+)$`, "i"),
  form(String.raw`^#? ?(?<subgraph>\d+)_(?<tensor>\d+)$`),
  // A bare number may be either.
  form(String.raw`^#? ?(?=(?<op>\d+)$)(?<tensor>\d+)`),
];

/** In the order of the text, which has single spaces for white space. */
export function mentionsIn(text: string): Mention[] {
  const mentions: Mention[] = [];
  let rest = text;
  for (const form of FORMS) {
    const start = text.indexOf(form.after ?? "");
    if (start < 0) continue;
    const [before, within] = [rest.slice(0, start), rest.slice(start)];
    for (const { groups, index } of within.matchAll(form.pattern)) {
      if (!groups) continue;
      const subgraph = groups.subgraph ?? form.subgraph;
      mentions.push({ ...groups, subgraph, form, position: start + index });
    }
    rest = before + within.replace(form.pattern, (taken) => "\0".repeat(taken.length));
  }
  return mentions.sort((a, b) => a.position - b.position);
}
