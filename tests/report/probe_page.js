// Runs inside a page, after its own script, and leaves what it finds in the title.
const faults = [];

for (const svg of document.querySelectorAll("svg")) {
  const frame = svg.getBoundingClientRect();
  const boxes = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  const markers = [...svg.querySelectorAll("circle")].map((mark) => ["a marker", mark.getBoundingClientRect()]);
  boxes.forEach(([name, a], index) => {
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
      faults.push(`"${name}" leaves its chart`);
    for (const [other, b] of [...boxes.slice(index + 1), ...markers])
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        faults.push(`"${name}" overlaps "${other}"`);
  });
  const colours = [...svg.querySelectorAll(".mark")].map((mark) => getComputedStyle(mark).fill);
  if (new Set(colours).size < colours.length) faults.push("two systems share a colour");
}

function orderAfterClick(title) {
  title.querySelector("button").click();
  const cells = [...title.closest("table").tBodies[0].rows].map((row) => row.cells[title.cellIndex]);
  return cells.filter((cell) => cell.textContent).map((cell) => Number(cell.dataset.order));
}

let sorted = 0;
for (const title of document.querySelectorAll("thead th.figure")) {
  for (const sign of [1, -1]) {
    const order = orderAfterClick(title);
    if (order.some((value, i) => i > 0 && !(sign * (value - order[i - 1]) >= 0)))
      faults.push(`"${title.textContent}" does not sort`);
    sorted += 1;
  }
}
if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");

document.title = JSON.stringify({
  faults,
  sorted,
  charts: [...new Set([...document.querySelectorAll("h3")].map((title) => title.textContent))],
  names: [...document.querySelectorAll("tbody th")].map((cell) => cell.textContent),
  elements: [...new Set([...document.querySelectorAll("main *")].map((element) => element.localName))],
  fetched: performance.getEntriesByType("resource").length,
  background: getComputedStyle(document.body).backgroundColor,
});
