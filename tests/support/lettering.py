"""Measures whether the words of a drawing can be read, on the page or in a saved picture."""

_FAULTS = """(root) => {
  const inside = (a, b) =>
    a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const overlap = (a, b, slack = 0) =>
    a.left < b.right + slack && b.left < a.right + slack &&
    a.top < b.bottom + slack && b.top < a.bottom + slack;
  const follows = (a, b) => b.compareDocumentPosition(a) & Node.DOCUMENT_POSITION_FOLLOWING;
  const onScreen = (element, x, y, width, height) => {
    const { a: scale, e, f } = element.getScreenCTM();
    return new DOMRect(e + scale * x, f + scale * y, scale * width, scale * height);
  };
  // The ink, which is less tall than the line.
  const texts = [...root.querySelectorAll("text")].filter((text) => text.getNumberOfChars() > 0);
  const words = texts.map((text) => {
    const { x, width } = text.getBBox();
    const size = parseFloat(getComputedStyle(text).fontSize);
    const top = text.getStartPositionOfChar(0).y - 0.78 * size;
    return { text, svg: text.ownerSVGElement, ink: onScreen(text, x, top, width, size) };
  });
  const marks = Array.from(
    root.querySelectorAll(".wire, .arrow, .frame, .ring, .halo, .body, .graph-cursor"),
    (mark) => {
      const { fill, stroke } = getComputedStyle(mark);
      const toLocal = mark.getScreenCTM().inverse();
      const paints = (point) =>
        (fill !== "none" && mark.isPointInFill(point.matrixTransform(toLocal))) ||
        (stroke !== "none" && mark.isPointInStroke(point.matrixTransform(toLocal)));
      return { mark, paints, around: mark.getBoundingClientRect() };
    },
  );
  const faults = [];
  words.forEach(({ text, svg, ink }, i) => {
    const say = (what) => faults.push(`${text.textContent}: ${what}`);
    if (root.matches(".sheet")) {
      for (const frame of [svg, root]) {
        const { x, y, width, height } = frame.viewBox.baseVal;
        if (!inside(ink, onScreen(frame, x, y, width, height))) say("cut");
      }
    }
    for (const other of words.slice(0, i)) {
      if (overlap(ink, other.ink)) say(`on ${other.text.textContent}`);
    }
    const box = text.closest(".box");
    const isInBox = box && !text.matches(".figure");
    if (isInBox && !inside(ink, box.querySelector(".body:not([x])").getBoundingClientRect())) {
      say("outside its box");
    }
    const plates = svg.querySelector(".plates");
    const hasPlate = () => {
      const toPlates = plates.getScreenCTM().inverse();
      return [[ink.left, ink.top], [ink.right, ink.bottom]].every(([x, y]) =>
        plates.isPointInFill(new DOMPoint(x, y).matrixTransform(toPlates)));
    };
    const isPlated = !isInBox && plates && hasPlate();
    for (const { mark, paints, around } of marks) {
      if (!overlap(ink, around, 2) || mark.ownerSVGElement !== svg) continue;
      if (isInBox && (box.contains(mark) || follows(box, mark))) continue;
      // Only a line may pass behind the plate under a word.
      if (isPlated && mark.matches(".wire, .frame") && follows(plates, mark)) continue;
      const step = ink.height / 10;
      let isCovered = false;
      for (let x = ink.left + step / 2; x < ink.right && !isCovered; x += step) {
        for (let y = ink.top + step / 2; y < ink.bottom; y += step) {
          isCovered ||= paints(new DOMPoint(x, y));
        }
      }
      if (isCovered) say(`under ${mark.getAttribute("class")}`);
    }
  });
  return faults;
}"""


def illegible(svg):
    """The words in the locator `svg` that are cut, overlap, or meet a line, box or selection."""
    return svg.evaluate(_FAULTS)
