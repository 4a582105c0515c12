// A layout's question and answer. It knows boxes and links, and nothing of models.

/** The children of one open group, in execution order. */
export interface Level {
  boxes: Box[];
  /** Indices into `boxes`. Cycles may occur, and there is at most one link for each ordered pair. */
  links: { from: number; to: number }[];
}

export interface Box {
  /** For an open group, the least that its header needs. */
  width: number;
  height: number;
  /** For an open group: the index of its level, which is later than this one. */
  level?: number;
  /** Keeps it in the first or last row, as for the points where edges enter and leave a group. */
  pin?: "top" | "bottom";
}

export interface Spacing {
  boxGap: number;
  /** The least gap between two rows. */
  rowGap: number;
  /** A gap grows with the sideways travel in it, so that a wide fan does not lie flat. */
  gapPerTravel: number;
}

/** Has room between rows for a shape and an overlay's figure. */
export const ROOMY: Spacing = { boxGap: 28, rowGap: 36, gapPerTravel: 0.12 };
/** Has room for a shape alone. */
export const TIGHT: Spacing = { boxGap: 12, rowGap: 28, gapPerTravel: 0.06 };

/** `levels[0]` is the outermost. */
export interface LayoutRequest {
  levels: Level[];
  spacing?: Spacing;
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Indexed like its Level. All coordinates are the whole drawing's, running top to bottom. */
export interface PlacedLevel {
  boxes: Rect[];
  /** x0, y0, x1, y1, ... from the source box's edge to the target's, to be drawn as a smooth curve. */
  links: number[][];
}

export interface LayoutResult {
  width: number;
  height: number;
  spacing: Spacing;
  levels: PlacedLevel[];
}

/** Room at the top of an open group for its name. */
export const GROUP_HEADER = 30;
