// The Export button, which offers the whole graph and each open group around the reader's place.
import "./export.css";
import type { JSX, TargetedMouseEvent } from "preact";
import { useRef, useState } from "preact/hooks";
import { exportSvg } from "./export.tsx";
import { narrowTo } from "./outline.ts";
import { type ExportRequest, READABLE } from "./paper.ts";
import type { SceneNode } from "./scene.ts";

interface Props extends Omit<ExportRequest, "isSlide"> {
  findGroups(): SceneNode[];
}

export function ExportMenu({ findGroups, ...request }: Props): JSX.Element {
  const { outline } = request;
  const menu = useRef<HTMLDivElement>(null);
  const [groups, setGroups] = useState<number[]>([]);
  const [note, setNote] = useState("");
  const open = ({ currentTarget }: TargetedMouseEvent<HTMLElement>): void => {
    setGroups(findGroups().map(({ index }) => index));
    setNote("");
    const { top } = currentTarget.getBoundingClientRect();
    menu.current?.style.setProperty("bottom", `${innerHeight - top + 6}px`);
  };
  const save = (group: number, isSlide: boolean): void => {
    exportSvg({ ...request, outline: group ? narrowTo(outline, group) : outline, isSlide }).then(
      (size) => {
        if (size >= READABLE) return menu.current?.hidePopover();
        setNote(
          `Saved, but its text is only ${size.toFixed(1)} px high. For larger text, fold some groups, export a smaller one, or choose SVG.`,
        );
      },
      (error: Error) => setNote(`The graph could not be exported: ${error.message}`),
    );
  };
  return (
    <>
      <button type="button" popovertarget="export-menu" onClick={open}>
        Export
      </button>
      <div ref={menu} id="export-menu" popover="auto">
        {[0, ...groups].map((group) => {
          const name = group ? outline.graph.groups.name[group] : "Whole graph";
          return (
            <fieldset aria-label={name}>
              <span title={name}>{name}</span>
              <button type="button" onClick={() => save(group, false)}>
                SVG
              </button>
              <button type="button" title="An SVG of 16:9" onClick={() => save(group, true)}>
                Slide
              </button>
            </fieldset>
          );
        })}
        {note && <p role="alert">{note}</p>}
      </div>
    </>
  );
}
