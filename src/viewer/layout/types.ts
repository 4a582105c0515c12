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

/** `levels[0]` is the outermost. */
export interface LayoutRequest {
  id: number;
  levels: Level[];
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
  id: number;
  width: number;
  height: number;
  levels: PlacedLevel[];
}

/** Room at the top of an open group for its name. */
export const GROUP_HEADER = 30;
