import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import Flatbush from "flatbush";

// The worker is bundled as it is for the page, and spoken to by messages.
const entry = fileURLToPath(new URL("worker.ts", import.meta.url));
const [bundle] = buildSync({ entryPoints: [entry], bundle: true, write: false }).outputFiles;
let answer;
const self = { postMessage: (message) => (answer = message) };
new Function("self", bundle.text)(self);

const range = (n) => [...Array(n).keys()];
const chain = (n) => range(n - 1).map((i) => [i, i + 1]);
const centre = (box) => box.x + box.width / 2;
const bottom = (box) => box.y + box.height;
const level = (n, pairs, extra = {}) => ({
  boxes: range(n).map((i) => ({ width: 80 + (i % 5) * 13, height: 30 + (i % 3) * 9, ...extra[i] })),
  links: [...new Map(pairs.map(([from, to]) => [`${from} ${to}`, { from, to }])).values()],
});
const holds = (box, x, y, slack = 1e-6) =>
  Math.abs(x - centre(box)) <= box.width / 2 + slack &&
  Math.abs(y - box.y - box.height / 2) <= box.height / 2 + slack;

/** Lays the levels out, checks what must hold of any drawing, and returns the outermost level. */
function place(levels, { cycles = false, spacing } = {}) {
  self.onmessage({ data: { levels, spacing } });
  const frames = [{ x: 0, y: 0, width: answer.width, height: answer.height }];
  levels.forEach((asked, l) => {
    const { boxes, links } = answer.levels[l];
    assert.deepEqual([boxes.length, links.length], [asked.boxes.length, asked.links.length]);
    if (!boxes.length) return;
    const index = new Flatbush(boxes.length);
    for (const b of boxes)
      index.add(b.x + 0.01, b.y + 0.01, b.x + b.width - 0.01, bottom(b) - 0.01);
    index.finish();
    boxes.forEach((b, i) => {
      const { width, height, level } = asked.boxes[i];
      assert(b.width >= width && b.height >= height, "a box keeps its size");
      assert(holds(frames[l], b.x, b.y) && holds(frames[l], b.x + b.width, bottom(b)), "inside");
      assert.equal(index.search(b.x, b.y, b.x + b.width, bottom(b)).length, 1, "no overlap");
      if (level) frames[level] = { ...b, y: b.y + 30, height: b.height - 30 };
    });
    links.forEach((p, i) => {
      const { from, to } = asked.links[i];
      assert(p.length >= 4 && p.length <= 12, "few points");
      assert(holds(boxes[from], p[0], p[1]) && holds(boxes[to], p.at(-2), p.at(-1)), "attached");
      for (let k = 0; k + 2 < p.length; k += 2) {
        const [x0, y0, x1, y1] = p.slice(k, k + 4);
        assert(holds(frames[l], x1, y1), "a link stays in its group");
        assert(cycles || y1 > y0, "a link runs downward");
        // The whole rectangle is clear, so any curve between the two points is too.
        const hits = index.search(
          Math.min(x0, x1),
          Math.min(y0, y1),
          Math.max(x0, x1),
          Math.max(y0, y1),
        );
        assert.equal(hits.length, 0, "a link avoids boxes");
      }
    });
  });
  return answer.levels[0];
}

test("empty levels and lone boxes", () => {
  place([]);
  place([level(0, [])]);
  place([level(3, [], { 1: { level: 1 } }), level(0, [])]);
});

test("a main chain is straight, with its residual links beside it", () => {
  const skips = range(10).map((i) => [4 * i, 4 * i + 4]);
  const { boxes, links } = place([level(41, [...chain(41), ...skips])]);
  assert.equal(new Set(boxes.map(centre)).size, 1);
  for (const points of links.slice(0, 40)) assert.equal(points.length, 4);
  links.slice(40).forEach((points, i) => {
    assert.notEqual(points[0], links[4 * i][0]);
  });
});

test("a mask's links to every layer share one trunk", () => {
  const fan = range(30).map((i) => [300, 10 * i + 5]);
  const { boxes, links } = place([level(301, [...chain(300), ...fan])]);
  assert.equal(new Set(boxes.slice(0, 300).map(centre)).size, 1);
  assert.equal(new Set(links.slice(300).map((points) => points.at(-4))).size, 1);
  assert(answer.width < 400);
});

test("every layer's link to one cache shares one trunk", () => {
  const { links } = place([level(31, [...range(28).map((i) => [i, 30]), ...chain(31)])]);
  assert.equal(new Set(links.slice(0, 28).map((points) => points[2])).size, 1);
});

test("sources sit just above their readers, unless pinned", () => {
  const pairs = [...chain(6), [6, 7], [7, 5], [8, 4], [0, 9]];
  const { boxes } = place([level(10, pairs, { 8: { pin: "top" }, 9: { pin: "bottom" } })]);
  assert(boxes[6].y > bottom(boxes[2]));
  assert(bottom(boxes[8]) < boxes[0].y && boxes[9].y > bottom(boxes[5]));
});

test("crossings that can be undone are", () => {
  const { boxes } = place([
    level(
      12,
      range(6).map((i) => [i, 11 - i]),
    ),
  ]);
  for (const i of range(6)) assert.equal(centre(boxes[i]), centre(boxes[11 - i]));
});

test("a cycle is drawn in execution order", () => {
  const { boxes } = place([level(5, [...chain(5), [3, 1], [2, 1], [4, 0], [2, 2]])], {
    cycles: true,
  });
  for (const [a, b] of chain(5)) assert(boxes[b].y - bottom(boxes[a]) >= 36);
});

test("100,000 boxes in a chain with a fan, and side by side", () => {
  const fan = range(10_000).map((i) => [0, 10 * i + 2]);
  place([level(100_000, [...chain(100_000), ...fan])]);
  place([
    level(
      100_000,
      range(99_999).map((i) => [0, i + 1]),
    ),
  ]);
});

test("more long links than there is room for trunks", () => {
  place([level(6000, [...chain(6000), ...range(2990).map((i) => [i, 5999 - i])])]);
});

test("groups nested 10,000 deep", () => {
  place(range(10_000).map((i) => level(2, chain(2), i < 9999 ? { 1: { level: i + 1 } } : {})));
});

test("seeded random graphs", () => {
  let state = 1;
  const below = (n) => {
    state = (state * 48271) % 2147483647;
    return state % n;
  };
  for (const round of range(300)) {
    const cycles = round % 2 === 1;
    const levels = range(3).map((l) => {
      const n = 3 + below(40);
      const shuffled = range(n)
        .map((i) => [below(1000), i])
        .sort((a, b) => a[0] - b[0]);
      const order = shuffled.map(([, i]) => i);
      const pairs = range(below(3 * n)).map(() => [below(n), below(n)]);
      const kept = pairs.filter(([a, b]) => cycles || a < b).map(([a, b]) => [order[a], order[b]]);
      const extra = { [order[1]]: l < 2 ? { level: l + 1 } : {} };
      if (below(2)) extra[order[0]] = { pin: "top" };
      if (below(2)) extra[order[n - 1]] = { pin: "bottom" };
      return level(n, kept, extra);
    });
    const tight = { boxGap: 12, rowGap: 28, gapPerTravel: 0.06 };
    place(levels, { cycles, spacing: round % 3 ? undefined : tight });
  }
});
