// What the page carries. The C++ core writes it, and the viewer computes no analysis of its own.
//
//   <script type="application/json" id="page">      a Page
//   <script type="application/json" id="model-0">   a Model for each member that has no error
//   <script type="application/json" id="metadata-0">   and its Metadata, which Python writes
//
// Tensors and ops are stored by column, since there may be hundreds of thousands. Any index
// that comes from the model may be out of range, and -1 is an absent operand.
// The types of the answers that it holds are in answers.ts, which `npm run lint` generates.

import type { Finding, FormatCount, Summary } from "./answers.ts";

export type { Finding, InputOrOutput as End, Llm, RecipePart, Summary } from "./answers.ts";
export type WeightFormat = Pick<FormatCount, "type" | "granularity" | "block_size">;

export interface Page {
  title: string;
  members: Member[];
  bundle: Bundle | null;
  run: Run | null;
}

/** What `metadata` and `summary` say of a file that holds more than a model. */
export interface Bundle {
  title: string;
  /** Its LLM metadata, tokenizer and attributes. */
  facts: [label: string, text: string][];
  /** `member` is the position in `Page.members` of a model. */
  contents: { name: string; bytes: number; notes: string; member: number | null }[];
  /** Those that `summary` lacks. */
  findings: Finding[];
  /** The main member, and the figures of the whole that stand in place of its own. */
  main: number | null;
  summary: Partial<Summary> | null;
}

/** The head of the screen of `activations`. */
export interface Run {
  facts: [label: string, text: string][];
  /** A table of the outputs, worst first. */
  head: string[];
  outputs: string[][];
  /** `rules` is JSON for ai-edge-quantizer's recipe, or empty. */
  findings: (Finding & { rules: string })[];
  notes: string[];
}

export interface Member {
  name: string;
  bytes: number;
  /** Why it cannot be shown. */
  error: string | null;
  /** Those that do not come from the model alone, such as measured time. */
  overlays: Overlay[];
  /** The command that runs `fix` on it, without a target. */
  fixCommand: string;
}

/** An index into `Model.texts`, where each distinct text stands once. 0 is the empty text. */
type TextId = number;

export interface Model {
  version: number;
  description: string;
  texts: string[];
  opCodes: OpCode[];
  /** The size of each. */
  buffers: number[];
  subgraphs: Subgraph[];
  overlays: Overlay[];
  summary: Summary;
  /** By signature, the rows into which `summary` folds its inputs and outputs. */
  signatureRows: Record<"inputs" | "outputs", EndRow[]>[];
  /** The file's bytes by label, as a tree whose leaves add up to the file. */
  size: SizeNode;
  memory: Memory;
  targets: Verdict[];
  metadata: Metadata;
}

export interface EndRow {
  positions: number[];
  /** Of several, with * for the numbers that vary. */
  name?: string;
}

/** The words of `tflite-analyzer metadata`. */
export interface Metadata {
  /** By position in Subgraph#0: sentences on what to feed, and on how to read the result. */
  inputs: string[][];
  outputs: string[][];
  /** Of Subgraph#0 as a whole. Unlike the summary's here, all these draw on the packed files. */
  usage: string[];
  sections: [title: string, lines: string[]][];
}

/** A row of `tflite-analyzer check --target all`. */
export interface Verdict {
  target: string;
  /** The name of its overlay, if it has one. */
  overlay: string | null;
  about: string;
  verdict:
    | "no known blocker"
    | "falls back to the CPU"
    | "wrong values"
    | "fails when invoked"
    | "invalid model"
    | "blocked";
  headline: string;
  firstCause: string | null;
  findings: Finding[];
  /** Whether `check` may list more. */
  areFindingsCut: boolean;
  /** Without and with `--inexact`, each only if it is better than what came before. */
  wins: Win[];
  /** Whether `fix` was tried to its end. If not, the lack of a win says nothing. */
  isTrialSettled: boolean;
  delegated?: { ops: number; partitions: number; macShare: number | null; causes: Cause[] };
}

/** What `fix` makes of the model for one target. */
export interface Win extends Pick<Verdict, "verdict" | "headline" | "firstCause"> {
  isInexact: boolean;
  /** The trial stopped here, and the command goes on. */
  isCutShort: boolean;
  rewrites: string[];
  partitions: number;
  macShare: number | null;
}

/** Ops of one type that a delegate refuses for one reason. `subgraph` and `op` are the first. */
export interface Cause {
  type: string;
  reason: string;
  count: number;
  subgraph: number;
  op: number;
  macShareGain: number | null;
}

type Category =
  "layer" | "activation" | "math" | "reduction" | "movement" | "conversion" | "control" | "opaque";

export interface OpCode {
  /** "CONV_2D", or a custom op's own name. */
  name: string;
  code: number;
  isCustom: boolean;
  version: number;
  category: Category;
  /** The names of its first inputs. */
  operands: string[];
}

export interface Subgraph {
  name: string;
  inputs: number[];
  outputs: number[];
  tensors: Tensors;
  ops: Ops;
  groups: Groups;
}

export const CONSTANT = 1;
export const VARIABLE = 2;
export const SPARSE = 4;
/** Made from constants alone by DEQUANTIZE, DENSIFY or the like: drawn as a weight of its reader. */
export const FROM_CONSTANT = 8;

export interface Tensors {
  /** Stored without the start that it shares with the previous one, until `completeNames`. */
  name: string[];
  nameShared: number[];
  /** By tensor, for names that are too long to show whole. */
  shortName: Record<number, string>;
  /** "INT8" */
  type: TextId[];
  /** "1, 32, 32, 3"; empty for a scalar. */
  shape: TextId[];
  /** "-1, 32, 32, 3"; empty where the file has none. */
  signature: TextId[];
  buffer: number[];
  /** Stored, for a constant; else in memory. null where unknown. */
  bytes: (number | null)[];
  flags: number[];
  /** By tensor, for those FROM_CONSTANT: the constant that the file holds. */
  storedAs: Record<number, number>;
  /** By tensor, for those whose data is outside the model. */
  externalBytes: Record<number, number>;
  /** "0.5 * (q + 128)", or empty. */
  quantization: string[];
  /** "[1, 2, 3, ...]", or empty. */
  preview: string[];
}

export interface Ops {
  code: number[];
  inputs: number[][];
  outputs: number[][];
  /** JSON of an object, or empty. */
  options: TextId[];
  /** The fused activation, or empty. */
  activation: TextId[];
  /** The innermost group that holds it. */
  group: number[];
  /** By op index, for an op that only unpacks a weight: the op in whose box it is drawn. */
  hosts: Record<number, number>;
  /** By op index, for the ops that run subgraphs. */
  calls: Record<number, { role: string; subgraph: number }[]>;
}

/** A tree of the ops. Group 0 is the subgraph itself, and a parent comes before its children. */
interface Groups {
  /** -1 for group 0. */
  parent: number[];
  name: string[];
  /** How many siblings, itself included, have the same ops. */
  repeats: number[];
}

/** A figure or a label for each op. `values` is by subgraph, then op. */
export type Overlay = AmountOverlay | LabelOverlay;

export interface AmountOverlay {
  kind: "amount";
  name: string;
  unit: "bytes" | "count" | "microseconds";
  /** null where unknown. A group shows the sum. */
  values: (number | null)[][];
  /** By subgraph: the parts of those values that several ops share, which a sum counts once. */
  shared?: { amount: number; ops: number[] }[][];
  /** Shown with the legend, for instance that the figures are estimates. */
  note?: string;
  /** Where the values are measured times. */
  profile?: {
    /** Of one run, in all subgraphs. */
    total: number;
    isEstimate: boolean[][];
    slowest: { subgraph: number; op: number }[];
  };
}

export interface LabelOverlay {
  kind: "label";
  name: string;
  /** A group shows the share of each. Labels with no tone get distinct colours. */
  labels: { name: string; tone?: "good" | "warning" | "error" }[];
  /** An index into `labels`, or -1 for none. */
  values: number[][];
  /** Why each op has its label. `ids` is by subgraph, then op, and 0 stands for no reason. */
  reasons?: { texts: string[]; ids: number[][] };
  note?: string;
  plot?: Plot;
  /** The figures behind the labels, by op of one subgraph. The table of ops sorts by them. */
  ranking?: { subgraph: number; unit: string; figures: Record<number, number | null> };
}

/** A figure for the ops of one subgraph, which the overview draws as a line. */
export interface Plot {
  title: string;
  subgraph: number;
  /** The axis, from top to bottom. */
  scale: string[];
  /** In order of op. Heights are from 0 to 1. */
  points: [op: number, height: number][];
}

export interface SizeNode {
  name: string;
  /** On leaves. */
  bytes?: number;
  children?: SizeNode[];
  /** On a part whose bytes belong to such items. `held` is by subgraph, and omits last zeros. */
  holder?: "tensor" | "op" | "buffer";
  held?: number[][];
  /** On the weights of one type. */
  type?: string;
  /** On a weight, or on `count` like ones: shorter forms of its name, and "CONV_2D bias". */
  shorter?: string[];
  use?: string;
  count?: number;
  /** The weight, or the first of them. */
  subgraph?: number;
  tensor?: number;
}

export interface Memory {
  /** By subgraph, then op. Empty for a subgraph that the plan does not run. */
  liveBytes: number[][];
  /** The most that is alive at once, in any subgraph. */
  peakBytes: number | null;
  peakSubgraph: number;
  /** null if the peak comes before the first op. */
  peakOp: number | null;
  /** Largest first. */
  peakTensors: { subgraph: number; tensor: number; bytes: number }[];
  /** Why `Summary.arena_bytes` is null, or empty. */
  unknownBecause: string;
  idleBytes: number;
  unsizedTensors: number;
  skippedSubgraphs: number;
  restsOnPlaceholder: boolean;
}
