// Pan and zoom. It moves one SVG group itself, and asks for a new drawing only now and then.
import { pointer, select } from "d3-selection";
import { type D3ZoomEvent, type ZoomTransform, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Rect } from "../layout/types.ts";
import { clamp, contains, grown, middle, overlaps } from "../navigation/rects.ts";
import { RIM, scrollStep, stepToBox } from "../navigation/scroll.ts";
import { boxesIn, nearest } from "../navigation/walk.ts";
import type { Picture, Point } from "./picture.ts";

/** What to draw: the view with a margin around it. */
export interface Sight {
  area: Rect;
  isFar: boolean;
}

const FAR_SCALE = 0.3;
const READABLE_SCALE = 0.8;
/** Small print is worth it if all of the graph then shows. */
const SMALLEST_FIT = 0.65;
const LARGEST_FIT = 1.15;
const MARGIN = 28;
const MOST_SCALE = 4;
const LINE_HEIGHT = 16;
/** What may lie on top of the drawing. */
const COVERS = ".graph-legend > *, .minimap, aside";
/** Where to try a box along each side of the screen, best first. */
const SPOTS = [0.5, 0.35, 0.65, 0.2, 0.8, 0, 1];
/** Where to try the top of the picture: at the margin, or below the controls in the corner. */
const TOPS = [1, 1.5, 3, 7].map((margins) => margins * MARGIN);
const SHRINKS = [1, 0.93, 0.8, 0.65];

export class Camera {
  /** What it looks at; null while that is being laid out. */
  picture: Picture | null = null;
  /** The place that the route has. */
  saved = "";
  /** Called after each move. */
  readonly watchers = new Set<() => void>();
  private readonly zoom = zoom<SVGSVGElement, unknown>();
  private readonly resizes = new ResizeObserver(() => this.visit(middle(this.view)));
  private sight: Sight | null = null;

  constructor(
    private readonly svg: SVGSVGElement,
    stage: SVGGElement,
    private readonly onSight: (sight: Sight) => void,
  ) {
    this.zoom
      .constrain((transform) => this.tethered(transform))
      .clickDistance(4)
      .wheelDelta((event) => -Math.max(-25, Math.min(25, event.deltaY)) / 70)
      .filter((event) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
      .on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
        stage.setAttribute("transform", transform.toString());
        this.look();
      });
    select(svg)
      .call(this.zoom)
      .on("dblclick.zoom", null)
      .on("wheel.pan", (event: WheelEvent) => this.turn(event), { passive: false });
    this.resizes.observe(svg);
  }

  stop(): void {
    this.resizes.disconnect();
  }

  /** The middle of the view, the scale and the screen's size, for a window of any size. */
  get place(): string {
    const { x, y } = middle(this.view);
    const { width, height } = this.screen;
    const k = Number(this.transform.k.toPrecision(4));
    return [Math.round(x), Math.round(y), k, width, height].join("_");
  }

  save(): string {
    this.saved = this.place;
    return this.saved;
  }

  /**
   * Returns false if that is no place on the picture, as after the model has changed. If `selected`
   * showed there, it shows on a smaller screen too.
   */
  restore(place: string, selected: Rect | undefined): boolean {
    const { picture, screen } = this;
    const [x, y, k, width = screen.width, height = screen.height] = place.split("_").map(Number);
    const [across, down] = [width / k, height / k];
    const seen = { x: x - across / 2, y: y - down / 2, width: across, height: down };
    if (!picture || !(k > 0 && k <= MOST_SCALE) || !overlaps(seen, picture)) return false;
    this.visit({ x, y }, Math.max(k, this.leastScale));
    const isSmaller = screen.width < width || screen.height < height;
    if (isSmaller && selected && overlaps(seen, selected)) {
      const scale = Math.min(this.transform.k, this.scaleToFit(selected));
      if (!this.isClear(this.onScreen(selected), 0)) this.bring(selected, scale);
    }
    this.saved = "";
    return true;
  }

  /** Moves the view by screen pixels, as far as there is something to see. */
  scroll(dx: number, dy: number): void {
    if (!this.picture) return;
    const { x, y, k } = this.transform;
    const step = scrollStep(this.picture, this.view, dx / k, dy / k);
    this.set(x - k * step.x, y - k * step.y, k);
  }

  /** Centres on a point, or on the nearest box if there is none around it. */
  visit(point: Point, k = this.transform.k): void {
    const { picture } = this;
    this.centre({ ...point, width: 0, height: 0 }, k);
    if (!picture || boxesIn(picture, grown(this.view, -RIM)).length > 0) return;
    const box = nearest(boxesIn(picture, picture), this.view);
    if (box) this.centre(box, k);
  }

  /** Where the mouse is in the picture. */
  spotOf(event: MouseEvent): Rect {
    const [x, y] = this.transform.invert(pointer(event, this.svg));
    return { x, y, width: 0, height: 0 };
  }

  scale(factor: number): void {
    this.zoom.scaleBy(select(this.svg), factor);
  }

  /** Zooms to a readable scale around the mouse, or else to the box nearest to it. */
  dive(event: MouseEvent): void {
    const { picture } = this;
    const box = picture && nearest(boxesIn(picture, picture), this.spotOf(event));
    this.zoom.scaleTo(select(this.svg), 1, pointer(event, this.svg));
    if (box) this.reveal(box);
  }

  fitAll(): void {
    if (this.picture?.nodes.size) this.fit(this.picture);
  }

  fit(whole: Rect): void {
    this.centre(whole, this.scaleToFit(whole));
  }

  /** All of the picture if that can be read, or else its top, with as many inputs as can show. */
  start(picture: Picture): void {
    const boxes = boxesIn(picture, picture);
    if (boxes.length === 0) return;
    const { width, height } = this.screen;
    const first = boxes.find(({ node }) => !node.terminal) ?? boxes[0];
    if (this.scaleToFit(picture) >= SMALLEST_FIT) {
      this.fit(picture);
      if (this.uncover(boxes)) return;
    } else {
      const k = Math.min(1, Math.max(READABLE_SCALE, width / picture.width));
      const isSmall = picture.width * k <= width + 1 && picture.height * k <= 2 * height;
      this.set(width / 2 - k * middle(isSmall ? picture : first).x, MARGIN, k);
    }
    const inputs = boxes.filter(({ node }) => node.kind === "input");
    const upper = boxesIn(picture, { ...picture, height });
    const choices = [inputs, inputs.filter((box) => upper.includes(box)), inputs.slice(0, 1)];
    choices.some((wanted) => this.uncover([first, ...wanted]));
  }

  /** Makes the box readable. Leaves the view alone if it is already. */
  reveal(box: Rect): void {
    const { k } = this.transform;
    const widest = (this.screen.width - MARGIN / 2) / Math.max(1, box.width);
    const readable = Math.min(k < READABLE_SCALE ? 1 : k, Math.max(FAR_SCALE, widest));
    if (readable !== k || !this.isClear(this.onScreen(box), MARGIN)) this.bring(box, readable);
  }

  /** Moves as little as shows the box, so that the reader keeps their bearings. */
  keepInView(box: Rect): void {
    const { x, y, k } = this.transform;
    const at = this.onScreen(box);
    if (k < FAR_SCALE) this.reveal(box);
    if (k < FAR_SCALE || this.isClear(at, 0)) return;
    const { width, height } = this.screen;
    const left = clamp(at.x, MARGIN, width - MARGIN - at.width);
    const top = clamp(at.y, 3 * MARGIN, height - 3 * MARGIN - at.height);
    if (this.isClear({ ...at, x: left, y: top }, 0)) this.set(x + left - at.x, y + top - at.y, k);
    else this.bring(box, k);
  }

  /** All of an open group if that can be read, or else its top. */
  showGroup(frame: Rect, header: Rect): void {
    const k = Math.max(READABLE_SCALE, Math.min(1, this.scaleToFit(frame)));
    this.set(this.screen.width / 2 - k * middle(frame).x, 2 * MARGIN - k * frame.y, k);
    this.keepInView(header);
  }

  /** Keeps the top middle of a box still on the screen while a new layout moves it. */
  follow(before: Rect, after: Rect): void {
    const { x, y, k } = this.transform;
    this.set(x + k * (middle(before).x - middle(after).x), y + k * (before.y - after.y), k);
  }

  private get transform(): ZoomTransform {
    return zoomTransform(this.svg);
  }

  private get screen(): { width: number; height: number } {
    return { width: this.svg.clientWidth, height: this.svg.clientHeight };
  }

  get view(): Rect {
    return this.viewAt(this.transform);
  }

  private viewAt({ x, y, k }: ZoomTransform): Rect {
    const { width, height } = this.screen;
    return { x: -x / k, y: -y / k, width: width / k, height: height / k };
  }

  /** Any smaller, and the picture would shrink to a dot. */
  private get leastScale(): number {
    return this.picture ? this.scaleToFit(this.picture) / 4 : 0;
  }

  private scaleToFit(whole: Rect): number {
    const { width, height } = this.screen;
    const room = (length: number): number => Math.max(1, length - MARGIN);
    return Math.min(LARGEST_FIT, room(width) / whole.width, room(height) / whole.height);
  }

  private centre(box: Rect, k: number): void {
    const { width, height } = this.screen;
    const { x, y } = middle(box);
    this.set(width / 2 - k * x, height / 2 - k * y, k);
  }

  private set(x: number, y: number, k: number): void {
    this.zoom.transform(select(this.svg), zoomIdentity.translate(x, y).scale(k));
  }

  private onScreen({ x, y, width, height }: Rect, transform = this.transform): Rect {
    const { k } = transform;
    return { x: transform.applyX(x), y: transform.applyY(y), width: k * width, height: k * height };
  }

  /** Whether this part of the screen is inside it by a margin, and under nothing. */
  private isClear(part: Rect, margin: number): boolean {
    const { x, y, width, height } = this.svg.getBoundingClientRect();
    const inner = { x: margin, y: margin, width: width - 2 * margin, height: height - 2 * margin };
    const onPage = { ...part, x: x + part.x, y: y + part.y };
    const isOver = (cover: Element): boolean => overlaps(cover.getBoundingClientRect(), onPage);
    return contains(inner, part) && ![...document.querySelectorAll(COVERS)].some(isOver);
  }

  /** Shifts and shrinks the picture until all these boxes are clear. False if it cannot be done. */
  private uncover(boxes: Rect[]): boolean {
    const now = this.transform;
    const left = boxes.reduce((least, box) => Math.min(least, box.x), Infinity);
    const right = boxes.reduce((most, box) => Math.max(most, box.x + box.width), 0);
    const scales = SHRINKS.map((by) => by * now.k).filter((k) => k >= 0.9 * SMALLEST_FIT);
    const tries = scales.flatMap((k) => {
      const room = this.screen.width - MARGIN - k * (right - left);
      return TOPS.flatMap((y) =>
        SPOTS.map((spot) =>
          zoomIdentity.translate(MARGIN / 2 + spot * room - k * left, y).scale(k),
        ),
      );
    });
    const found = [now, ...tries].find((transform) =>
      boxes.every((box) => this.isClear(this.onScreen(box, transform), 0)),
    );
    if (found) this.set(found.x, found.y, found.k);
    return found !== undefined;
  }

  /** Puts the box as near the middle as it is under nothing. */
  private bring(box: Rect, k: number): void {
    const [width, height] = [k * box.width, k * box.height];
    const [across, down] = [this.screen.width - width, this.screen.height - height];
    const spots = SPOTS.flatMap((x) =>
      SPOTS.map((y) => ({ x: x * across, y: y * down, width, height })),
    );
    const spot = spots.find((each) => this.isClear(each, 0)) ?? spots[0];
    this.set(spot.x - k * box.x, spot.y - k * box.y, k);
  }

  /** A drag or a zoom cannot push every box off the screen. */
  private tethered(transform: ZoomTransform): ZoomTransform {
    if (!this.picture) return transform;
    const { x, y } = stepToBox(this.picture, this.viewAt(transform));
    return transform.translate(-x, -y);
  }

  private turn(event: WheelEvent): void {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_HEIGHT;
    const [dx, dy] = [unit * event.deltaX, unit * event.deltaY];
    if (event.shiftKey) this.scroll(dx || dy, 0);
    else this.scroll(dx, dy);
  }

  private look(): void {
    this.zoom.scaleExtent([this.leastScale, MOST_SCALE]);
    for (const watcher of this.watchers) watcher();
    const { view, sight } = this;
    const isFar = this.transform.k < FAR_SCALE;
    const isCovered = sight && contains(sight.area, view) && sight.area.width < 4 * view.width;
    if (isCovered && sight.isFar === isFar) return;
    this.sight = { area: grown(view, 0.4), isFar };
    this.onSight(this.sight);
  }
}
