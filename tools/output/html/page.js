// What both pages share. Strings become text nodes, never markup.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity))
    if (child || child === 0) node.append(child);
  return node;
}

/** element("div.card.error", child, ...). Children may be arrays; false and "" are dropped. */
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  return fill(document.createElement(tag), classes.length ? {class: classes.join(" ")} : {}, children);
}

function add(...children) { fill(main, {}, children); }

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function table(headings, rows) {
  return element("table",
    element("thead", element("tr", headings.map(heading => element("th", heading)))),
    element("tbody", rows.map(row => element("tr", row.map(cell => element("td", cell))))));
}

/** Draws the first items, and more on request: thousands at once would stall the browser. */
function paged(items, pageSize, draw, container = element("div")) {
  let shown = 0;
  const more = element("button");
  const showMore = () => {
    more.remove();
    fill(container, {}, items.slice(shown, shown + pageSize).map((item, i) => draw(item, shown + i)));
    shown += pageSize;
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown < items.length) container.append(more);
  };
  more.onclick = showMore;
  showMore();
  return container;
}

/** Whether the page holds the source of that place, as it was when it ran. */
function hasSource(place) { return place.line > 0 && Object.hasOwn(data.sources, place.file); }

/** The lines around the marks, each {line, text, fault}, with a mark's text under its line. */
function sourceView(file, marks, context) {
  const lines = Object.hasOwn(data.sources, file) ? data.sources[file] : {};
  const numbers = new Set();
  for (const mark of marks)
    for (let n = mark.line - context; n <= mark.line + context; ++n)
      if (n in lines || n === mark.line) numbers.add(n);
  const rows = [...numbers].sort((a, b) => a - b).map((n, index) => {
    const here = marks.filter(mark => mark.line === n);
    const row = fill(element("div.row", lines[n] ?? "(source not available)"), {"data-line": n}, []);
    row.classList.toggle("marked", here.length > 0);
    row.classList.toggle("fault", here.some(mark => mark.fault));
    row.classList.toggle("gap", index > 0 && !numbers.has(n - 1));
    return [row, here.map(mark => mark.text && element(mark.fault ? "div.step.fault" : "div.step", mark.text))];
  });
  return element("div.source", element("div.name", file), element("div.scroll", rows));
}
