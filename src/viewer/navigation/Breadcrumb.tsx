// Says where the reader is: the subgraph, then the open groups around what is in view.
import type { JSX } from "preact";
import type { Camera } from "../graph/camera.ts";
import type { Outline } from "../graph/outline.ts";
import type { Picture, PlacedNode } from "../graph/picture.ts";
import type { SceneNode } from "../graph/scene.ts";
import { overlaps } from "./rects.ts";
import { subgraphName } from "./SubgraphPicker.tsx";
import { boxesIn, nearest } from "./walk.ts";

interface Props {
  outline: Outline;
  camera: Camera | null;
  picture: Picture | null;
  /** Counts ahead of the middle of the view, while it can be seen. */
  cursor: PlacedNode | undefined;
  /** Called with null for the subgraph itself. */
  onPick(group: SceneNode | null): void;
}

export function groupsInView({
  camera,
  picture,
  cursor,
}: Omit<Props, "outline" | "onPick">): SceneNode[] {
  if (!camera || !picture) return [];
  const { view } = camera;
  const inner = boxesIn(picture, view).filter(({ node }) => !node.terminal);
  const box = cursor && overlaps(view, cursor) ? cursor : nearest(inner, view);
  const groups = [];
  for (let at = box?.node ?? null; at; at = at.parent) if (at.isOpen) groups.push(at);
  return groups.reverse();
}

export function Breadcrumb(props: Props): JSX.Element {
  const { model, subgraph, graph } = props.outline;
  return (
    <nav class="breadcrumb" aria-label="Breadcrumb">
      {[null, ...groupsInView(props)].map((group) => {
        const name = group ? graph.groups.name[group.index] : subgraphName(model, subgraph);
        return (
          <button type="button" title={name} onClick={() => props.onPick(group)}>
            {name}
          </button>
        );
      })}
    </nav>
  );
}
