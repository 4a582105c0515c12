// The graph tab: draws what the route says is open, and ties clicks and keys to the route.
import "./graph.css";
import "../navigation/navigation.css";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Rect } from "../layout/types.ts";
import { Breadcrumb, groupsInView } from "../navigation/Breadcrumb.tsx";
import { HELP, pressKey, ZOOM_STEP } from "../navigation/keys.ts";
import { Minimap } from "../navigation/Minimap.tsx";
import { groupKeys, openedText, parseOpened } from "../navigation/opened.ts";
import { useCamera } from "../navigation/useCamera.ts";
import { handleOf } from "../navigation/walk.ts";
import { amend, enter, go, type Selection, type ViewProps } from "../route.ts";
import { Drawing } from "./Drawing.tsx";
import { ExportMenu } from "./ExportMenu.tsx";
import { keysToReveal, makeFocus, NO_FOCUS } from "./focus.ts";
import { Legend } from "./Legend.tsx";
import { makeOutline } from "./outline.ts";
import { makePalette } from "./paint.ts";
import type { Picture, PlacedNode } from "./picture.ts";
import type { SceneNode } from "./scene.ts";
import { usePicture } from "./usePicture.ts";

const MOST_OPS_TO_EXPAND = 20_000;
const CURSOR_GAP = 5;

function selectionKey(selection: Selection | null): string {
  return selection ? `${selection.kind} ${selection.index}` : "";
}

export function GraphView(props: ViewProps & { title: string }): JSX.Element {
  const { model, overlays, route } = props;
  const { selection } = route;
  const selected = selectionKey(selection);
  const outline = useMemo(() => makeOutline(model, route.subgraph), [model, route.subgraph]);
  const isSeeking = route.view === "";
  const open = useMemo(() => {
    const needed = isSeeking ? keysToReveal(outline, selection) : [];
    return openedText([...parseOpened(outline, route.open), ...needed]);
  }, [outline, route.open, isSeeking, selected]);
  const opened = useMemo(() => parseOpened(outline, open), [outline, open]);
  const { picture, isCurrent, error } = usePicture(outline, opened);
  const svg = useRef<SVGSVGElement>(null);
  const stage = useRef<SVGGElement>(null);
  const { camera, sight } = useCamera(svg, stage);
  /** What the camera does once the picture and the panel are up to date. */
  const move = useRef<(picture: Picture) => void>(null);
  /** The box that the keys act on. It holds until something else is selected. */
  const [pointed, setPointed] = useState({ key: "", selected });
  /** The focus that the graph takes as the page opens needs no frame. */
  const [isQuiet, setQuiet] = useState(true);

  const overlay = overlays.find(({ name }) => name === route.overlay);
  const palette = useMemo(
    () => (picture && overlay ? makePalette(overlay, outline, picture.scene) : null),
    [outline, picture, overlay],
  );
  const focus = useMemo(
    () => (picture ? makeFocus(outline, picture.scene, selection) : NO_FOCUS),
    [outline, picture, selected],
  );
  const target = picture?.nodes.get(focus.target?.key ?? "");
  const cursor = picture?.nodes.get(pointed.selected === selected ? pointed.key : "") ?? target;

  const takeFocus = (): void => svg.current?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    // A notebook keeps the keyboard until the reader enters the frame.
    const isOurs = window === parent || document.hasFocus();
    if (isOurs && document.activeElement === document.body) takeFocus();
  }, [selected, isSeeking]);
  useLayoutEffect(() => {
    const wake = (): void => setQuiet(false);
    addEventListener("keyup", wake, { once: true });
    return () => removeEventListener("keyup", wake);
  }, []);

  useLayoutEffect(() => {
    if (!camera) return;
    camera.picture = isCurrent ? picture : null;
    if (!camera.picture) return;
    if (!isSeeking && !move.current && route.view === camera.saved) return;
    if (isSeeking) {
      if (!camera.saved || !selection) camera.start(camera.picture);
      if (target) camera.reveal(target);
      setPointed({ key: "", selected });
    } else if (route.view === camera.saved || camera.restore(route.view, target)) {
      move.current?.(camera.picture);
    } else return amend({ view: "" });
    move.current = null;
    const isAsAtFirst = open === openedText(parseOpened(outline, ""));
    amend({ open: isAsAtFirst ? "" : open, view: camera.save() });
  });

  /** `held` is the box whose place on the screen the opened or folded one takes. */
  const toggle = (key: string, held = picture?.nodes.get(key)): void => {
    const next = new Set(opened);
    if (!next.delete(key)) next.add(key);
    move.current = ({ nodes }) => {
      const box = nodes.get(key);
      if (!box || !held) return;
      camera?.follow(held, box);
      camera?.keepInView(handleOf(box));
      const first = [...nodes.values()].find(({ node }) => node.parent === box.node);
      if (first) camera?.keepInView(handleOf(first));
    };
    setPointed({ key, selected });
    go({ open: openedText(next) });
  };
  /** What the reader points at is in view already, unless the panel opens over it. */
  const choose = (chosen: Selection, spot: Rect, key = "", step = go): void => {
    move.current = () => camera?.keepInView(spot);
    setPointed({ key, selected: selectionKey(chosen) });
    if (selectionKey(chosen) !== selected) step({ selection: chosen, view: camera?.save() });
  };
  /** A walk is one step in the history, however long it is. */
  const point = (box: PlacedNode, step = selection ? amend : go): void => {
    const { kind, index, key, terminal } = box.node;
    if (kind === "op") choose({ kind, index }, box, key, step);
    else if (terminal?.tensors.length === 1) choose({ kind: "tensor", index }, box, key, step);
    else {
      move.current = () => camera?.keepInView(handleOf(box));
      setPointed({ key, selected });
    }
  };
  const onClick = (event: MouseEvent): void => {
    // The second click of a double click would undo the first, or hit what has moved under it.
    if (event.detail > 1 || !camera) return;
    const at = (name: string): string | undefined =>
      (event.target as Element).closest(`[data-${name}]`)?.getAttribute(`data-${name}`) ??
      undefined;
    const [key, subgraph, tensor] = ["toggle", "subgraph", "tensor"].map(at);
    const box = picture?.nodes.get(at("key") ?? "");
    if (sight?.isFar) camera.dive(event);
    else if (key) toggle(key, box);
    else if (subgraph && box) enter(Number(subgraph), box.node.index);
    else if (box) point(box, go);
    else if (tensor) choose({ kind: "tensor", index: Number(tensor) }, camera.spotOf(event));
    else if (selection) go({ selection: null });
  };
  const home = (): void => {
    if (picture) camera?.start(picture);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!camera || !picture) return;
    if (pressKey(event, { outline, camera, picture, cursor, point, toggle, home })) {
      event.preventDefault();
    }
  };
  const onPick = (group: SceneNode | null): void => {
    const box = picture?.nodes.get(group?.key ?? "");
    if (box) camera?.showGroup(box, handleOf(box));
    else home();
    setPointed({ key: group?.key ?? "", selected });
    takeFocus();
  };

  const hasGroups = outline.opCounts.length > 1;
  const status = isCurrent ? picture?.nodes.size === 0 && "This subgraph is empty." : "Laying out…";
  return (
    <div class="graph-view">
      <Breadcrumb {...{ outline, camera, picture, cursor, onPick }} />
      <section class="graph">
        <svg
          ref={svg}
          role="application"
          aria-label={HELP}
          tabindex={0}
          data-ready={isCurrent && sight && !isSeeking ? "" : undefined}
          data-quiet={isQuiet ? "" : undefined}
          onClick={onClick}
          onKeyDown={onKeyDown}
        >
          <g ref={stage}>
            {picture && sight && <Drawing {...{ outline, picture, palette, focus }} {...sight} />}
            {cursor && <Cursor {...handleOf(cursor)} />}
          </g>
        </svg>
        <Legend {...props} palette={palette} />
        <p class="graph-status" role="status">
          {error ? `The graph could not be laid out: ${error}` : status}
        </p>
        <p class="spoken" aria-live="polite">
          {cursor && `${cursor.card.title} ${cursor.card.tag}`}
        </p>
        {camera && picture && picture.nodes.size > 0 && (
          <Minimap camera={camera} picture={picture} marked={target} />
        )}
        <div class="graph-tools">
          <Tool name="+" hint="Zoom in (+ or Ctrl+wheel)" run={() => camera?.scale(ZOOM_STEP)} />
          <Tool name="−" hint="Zoom out (-)" run={() => camera?.scale(1 / ZOOM_STEP)} />
          <Tool name="Fit" hint="Show the whole graph (F)" run={() => camera?.fitAll()} />
          {hasGroups && outline.host.length <= MOST_OPS_TO_EXPAND && (
            <Tool
              name="Expand all"
              run={() => go({ open: openedText(groupKeys(outline.opCounts.keys())), view: "" })}
            />
          )}
          {(hasGroups || outline.terminals.some(({ tensors }) => tensors.length > 1)) && (
            <Tool name="Collapse all" run={() => go({ open: "none", selection: null, view: "" })} />
          )}
          <ExportMenu
            {...{ outline, opened, overlay, title: props.title }}
            findGroups={() => groupsInView({ camera, picture, cursor })}
          />
        </div>
      </section>
    </div>
  );
}

function Cursor({ x, y, width, height }: Rect): JSX.Element {
  const size = { width: width + 2 * CURSOR_GAP, height: height + 2 * CURSOR_GAP };
  return <rect class="graph-cursor" x={x - CURSOR_GAP} y={y - CURSOR_GAP} {...size} rx={12} />;
}

function Tool({ name, hint, run }: { name: string; hint?: string; run(): void }): JSX.Element {
  return (
    <button type="button" title={hint} onClick={run}>
      {name}
    </button>
  );
}
