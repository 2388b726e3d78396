// A directed graph as one column of boxes, with its arrows in lanes beside them. The browser wraps
// the labels, so they are whole and of one size at any width, and no arrow can cross a box.
function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Depth first, so that most arrows lead to the next box. */
function columnOrder(count, edges) {
  const order = new Set();
  const visit = box => {
    if (order.has(box)) return;
    order.add(box);
    edges.filter(edge => edge.from === box).forEach(edge => visit(edge.to));
  };
  for (let box = 0; box < count; ++box) visit(box);
  return [...order];
}

/** The arrows to one box share a lane, and so do those whose stretches do not meet. */
function assignLanes(order, edges) {
  const stretches = [...new Set(edges.map(edge => edge.to))].map(to => {
    const rows = [to, ...edges.filter(edge => edge.to === to).map(edge => edge.from)].map(box => order.indexOf(box));
    return {to, top: Math.min(...rows), bottom: Math.max(...rows)};
  }).sort((a, b) => (a.bottom - a.top) - (b.bottom - b.top));
  const lanes = [], laneOf = new Map();
  for (const stretch of stretches) {
    let lane = 0;
    while (lanes[lane]?.some(other => other.top <= stretch.bottom && stretch.top <= other.bottom)) ++lane;
    (lanes[lane] ??= []).push(stretch);
    laneOf.set(stretch.to, lane);
  }
  return {count: lanes.length, laneOf};
}

/** `boxes` are elements, and each edge is {from, to, classes}. */
function graphView(boxes, edges) {
  const order = columnOrder(boxes.length, edges), {count, laneOf} = assignLanes(order, edges);
  const arrows = shape("svg", {"aria-hidden": "true"}), column = element("div", order.map(box => boxes[box]));
  const view = element("div.graph", column, arrows);
  view.drawArrows = () => {
    const spacing = Math.min(18, 0.3 * view.clientWidth / count), side = Math.ceil(14 + count * spacing);
    column.style.marginLeft = `${side}px`;
    arrows.replaceChildren(...edges.map(({from, to, classes}) => {
      const x = side - 14 - (laneOf.get(to) + 0.5) * spacing;
      const start = boxes[from].offsetTop + boxes[from].offsetHeight - 16, end = boxes[to].offsetTop + 16;
      return shape("g", {class: `edge ${classes}`},
        shape("path", {d: `M${side},${start} H${x} V${end} H${side - 8}`}),
        shape("circle", {class: "solid", cx: x, cy: start, r: Math.min(3, spacing / 2)}),
        shape("path", {class: "solid", d: `M${side},${end} l-9,-5 v10 z`}));
    }));
  };
  addEventListener("resize", view.drawArrows);
  return view;
}
