// What a tile of the treemap has room to say. A name is shown in a form that fits, or not at all.

import { textWidth } from "../graph/card.ts";
import { amountText, countText } from "../model.ts";
import type { SizeNode } from "../payload.ts";

/** These follow `.tile` in overview.css. */
const FONT_SIZE = "11.5px";
const LINE_HEIGHT = 15;
const PADDING = 10;

function fits(text: string, width: number): boolean {
  return textWidth(text, FONT_SIZE) <= width - PADDING;
}

/** Broken after a "/", "_" or space. Null if some part is wider than a line. */
function wrapped(text: string, width: number): string[] | null {
  const lines: string[] = [];
  for (const part of text.match(/[^/_ ]+[/_ ]*|[/_ ]+/g) ?? []) {
    if (lines.length > 0 && fits(lines.at(-1) + part, width)) lines[lines.length - 1] += part;
    else if (fits(part, width)) lines.push(part);
    else return null;
  }
  return lines;
}

export function timesText({ count = 1 }: SizeNode): string {
  return count > 1 ? ` ×${countText(count)}` : "";
}

/** Longest first. */
function namesOf(node: SizeNode): string[] {
  return [node.name, ...(node.shorter ?? [])].map((name) => name + timesText(node));
}

export interface TileText {
  name: string;
  facts: string;
}

/** One line, for a tile that holds others. */
export function headerText(node: SizeNode, bytes: number, width: number): TileText | null {
  const name = namesOf(node).find((each) => fits(each, width));
  if (name === undefined) return null;
  const size = amountText(bytes, "bytes");
  const choices = node.use ? [`${node.use}, ${size}`, size] : [size];
  return { name, facts: choices.find((each) => fits(name + each, width - PADDING)) ?? "" };
}

export function leafText(
  node: SizeNode,
  bytes: number,
  width: number,
  height: number,
): TileText | null {
  const room = Math.floor((height - 2) / LINE_HEIGHT);
  const forms = namesOf(node).flatMap((each) => {
    const lines = wrapped(each, width);
    return lines && lines.length <= room ? [lines] : [];
  });
  const name = forms.find((lines) => lines.length < room) ?? forms[0];
  if (!name) return null;
  const facts = [amountText(bytes, "bytes"), node.use ?? ""].filter(
    (each) => each && fits(each, width),
  );
  return { name: name.join("\n"), facts: facts.slice(0, room - name.length).join("\n") };
}
