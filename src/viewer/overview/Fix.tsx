// What `fix` would win for a target, with the command that does it.
import type { JSX } from "preact";
import { percentText } from "../model.ts";
import type { Verdict, Win } from "../payload.ts";
import { counted, joined } from "./words.ts";

function outcomeText({ headline, partitions, macShare }: Win, before: Verdict): string {
  const share = macShare !== null && `${percentText(macShare, 1)} of the counted MACs in`;
  return joined(
    ", ",
    headline === before.headline ? `still ${headline}` : headline,
    partitions > 0 && joined(" ", share, counted(partitions, "partition")),
  );
}

export function Wins({
  verdict,
  fixCommand,
}: {
  verdict: Verdict;
  fixCommand: string;
}): JSX.Element {
  return (
    <>
      {verdict.wins.map((win) => (
        <div class="win">
          {win.isInexact ? "After fix, with changed rounding: " : "After fix: "}
          <b>{outcomeText(win, verdict)}</b>
          <span class="muted">
            {joined(
              " ",
              `. By ${win.rewrites.join(", ")}.`,
              win.isCutShort
                ? "The trial stopped there, and the command may win more."
                : win.firstCause && `What remains first: ${win.firstCause}`,
            )}
          </span>
          <pre class="pasted">
            {joined(" ", fixCommand, "--target", verdict.target, win.isInexact && "--inexact")}
          </pre>
        </div>
      ))}
    </>
  );
}

/** So that the lack of a win is not taken for an answer. */
export function Untried({
  targets,
  fixCommand,
}: {
  targets: Verdict[];
  fixCommand: string;
}): JSX.Element | null {
  const names = targets
    .filter((each) => each.verdict !== "no known blocker" && !each.isTrialSettled)
    .filter(({ wins }) => wins.length === 0)
    .map(({ target }) => target);
  if (names.length === 0) return null;
  return (
    <>
      <p>{`What fix would win is unknown for ${names.join(", ")}. To find out:`}</p>
      <pre class="pasted">{`${fixCommand} --target ${names.length > 1 ? "TARGET" : names[0]}`}</pre>
    </>
  );
}
