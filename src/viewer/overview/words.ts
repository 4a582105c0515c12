// Wording that several cards share.

import { countText } from "../model.ts";
import type { WeightFormat } from "../payload.ts";

export function counted(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatText({ type, granularity, block_size }: WeightFormat): string {
  const name = type.toLowerCase();
  if (block_size) return `${name} in blocks of ${block_size}`;
  return granularity === "none" ? name : `${name} ${granularity}`;
}

/** Leaves out the parts that are empty or false. */
export function joined(separator: string, ...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join(separator);
}
