// The line that an edge takes through its points.
import type { Point } from "./picture.ts";

export function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, i) => {
    if (i === 0) return `M${x} ${y}`;
    const last = points[i - 1];
    const middle = (last.y + y) / 2;
    return last.x === x ? `V${y}` : `C${last.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return steps.join("");
}

/** The x at which the curve from one point to the next passes a height. */
export function onCurve(start: Point, end: Point, y: number): number {
  const wanted = (y - start.y) / (end.y - start.y);
  let t = 0.5;
  for (let step = 0.25; step > 1e-4; step /= 2) {
    t += 1.5 * t * (1 - t) + t ** 3 < wanted ? step : -step;
  }
  return start.x + (end.x - start.x) * t * t * (3 - 2 * t);
}
