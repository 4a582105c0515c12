// Each step of the history remembers how its page was scrolled, for Back and reload.

const SCROLLERS = "main :is(.overview, .card, .table-scroller, aside)";
/** What is unfolded decides where the rest lies. */
const FOLDS = ".overview details";
/** Browsers limit how often a page may rewrite its history. */
const REST_MS = 300;

interface Scroll {
  offsets: [left: number, top: number][];
  unfolded: boolean[];
}

function measure(): Scroll {
  return {
    offsets: Array.from(document.querySelectorAll(SCROLLERS), (it) => [
      it.scrollLeft,
      it.scrollTop,
    ]),
    unfolded: Array.from(document.querySelectorAll(FOLDS), (it) => it.hasAttribute("open")),
  };
}

function restore({ offsets, unfolded }: Scroll): void {
  document.querySelectorAll(FOLDS).forEach((it, i) => {
    it.toggleAttribute("open", unfolded[i] === true);
  });
  document.querySelectorAll(SCROLLERS).forEach((it, i) => {
    it.scrollTo(...(offsets[i] ?? [0, 0]));
  });
}

export function keepScroll(): void {
  let timer = 0;
  const save = (): void => {
    clearTimeout(timer);
    const scroll = measure();
    if (JSON.stringify(scroll) === JSON.stringify(history.state)) return;
    try {
      history.replaceState(scroll, "");
    } catch {
      // The browser has had too many, so this step will open at its top.
    }
  };
  const saveSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(save, REST_MS);
  };
  // The view is drawn, and has scrolled to its selection, by the next frame.
  const arrive = (): void => {
    clearTimeout(timer);
    requestAnimationFrame(() => history.state && restore(history.state));
  };
  addEventListener("scroll", saveSoon, { capture: true });
  addEventListener("leave", save);
  addEventListener("popstate", arrive);
  arrive();
}
