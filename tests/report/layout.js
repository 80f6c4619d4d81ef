// Measure a page: what sticks out, what overlaps, and how its first matrix can be read.
() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const ink = (element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getBoundingClientRect();
  };
  const within = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const faults = [];

  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const chart of all(".chart")) {
    const texts = all("svg text", chart).filter((text) => text.textContent && text.getAttribute("opacity") !== "0");
    for (const text of texts) if (!within(box(text), box(chart))) faults.push(`out of its card: ${text.textContent}`);
    const legend = all(".role-legend-label text", chart);
    for (const [at, one] of legend.entries())
      if (legend.slice(at + 1).some((other) => overlap(box(one), box(other)))) faults.push("a legend overlaps");
    const names = legend.map((text) => text.textContent);
    if (new Set(names).size < names.length) faults.push(`a legend repeats ${names[0]}`);
  }
  for (const cell of all(".matrix :is(tbody td, th[scope])"))
    if (!within(ink(cell), box(cell))) faults.push(`out of its cell: ${cell.textContent}`);
  for (const scroller of all(".scroll"))
    if (getComputedStyle(scroller).overflowX === "visible" && !within(box(scroller.firstElementChild), box(scroller)))
      faults.push(`cut off: ${scroller.querySelector("th").textContent}`);

  const matrix = document.querySelector(".matrix");
  if (!matrix) return { faults };
  const scroller = matrix.parentElement;
  const hint = matrix.closest(".card").querySelector(".hint");
  const fits = all("tbody td", matrix).every((cell) => within(box(cell), box(scroller)));
  scroller.scrollLeft = scroller.scrollWidth;
  const readsDown = (heading) => {
    const [first, last] = [0, heading.firstChild.length - 1].map((at) => {
      const range = document.createRange();
      range.setStart(heading.firstChild, at);
      range.setEnd(heading.firstChild, at + 1);
      return range.getBoundingClientRect();
    });
    return first.top <= last.top + 1;
  };
  return {
    faults,
    fits,
    hinted: Boolean(hint) && box(hint).height > 10,
    named: all("tbody th", matrix).every((name) => within(box(name), box(scroller))),
    reachesTheEnd: within(box(matrix.querySelector("tbody td:last-child")), box(scroller)),
    upsideDown: all("thead span", matrix).filter((heading) => !readsDown(heading)).map((heading) => heading.textContent),
  };
}
