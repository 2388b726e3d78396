// The page of `mpi-lint report` and `mpi-lint status`. Ranks that behave alike arrive as one group.
const placeText = frame => frame.line ? `${frame.file.split("/").at(-1)}:${frame.line}` : frame.file;
const placeView = frame => fill(element("span.faint", placeText(frame)), {title: frame.file}, []);
const unqualified = frame => frame.function.split("::").at(-1);
const shorten = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;

function partyView(party) {
  const frames = party.stack.map(frame =>
    element("tr", element("td", frame.function || "?"), element("td", placeView(frame))));
  const call = party.stack.find(frame => frame.line && Object.hasOwn(data.sources, frame.file));
  return element("div.card", element("h3", party.ranks.text), element("p.code", party.activity),
    party.details.map(detail => element("p.faint", detail)),
    element("table.frames", element("tbody", frames)),
    call && sourceView(call.file, [{line: call.line, fault: true}], 1));
}

function remarkView({text, depth, place}) {
  return element(depth ? "div.indented" : "div", element("p", text),
    Object.hasOwn(data.sources, place.file) && sourceView(place.file, [{line: place.line}], 2));
}

function problemView(problem) {
  return element(`div.card.problem.${problem.severity}`,
    element("h3", `${problem.severity}: ${problem.message} `, element(`span.tag.${problem.severity}`, problem.check)),
    paged(problem.parties, 4, partyView, element("div.parties")),
    paged(problem.remarks, 20, remarkView),
    problem.hint && element("p.hint", `Hint: ${problem.hint}`));
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Rows of vertices. Those who wait stand above those they wait for, as far as cycles allow. */
function graphRows({vertices, edges}) {
  const depths = new Map();
  const waitersOf = vertex => edges.filter(edge => edge.to === vertex).map(edge => edge.from);
  const blocked = vertex => edges.some(edge => edge.from === vertex && edge.to !== vertex);
  const all = [...vertices.keys()];
  const spread = roots => {
    roots.forEach(root => depths.set(root, 0));
    for (const vertex of roots)
      for (const waiter of waitersOf(vertex).filter(other => !depths.has(other))) {
        depths.set(waiter, depths.get(vertex) + 1);
        if (!roots.includes(waiter)) roots.push(waiter);
      }
  };
  spread(all.filter(vertex => !blocked(vertex)));
  for (const vertex of all)
    if (!depths.has(vertex)) spread([vertex]);
  const rows = [];
  for (let depth = Math.max(...depths.values()); depth >= 0; --depth) {
    const level = all.filter(vertex => depths.get(vertex) === depth);
    while (level.length) rows.push(level.splice(0, 3));
  }
  return rows;
}

function graphView(graph) {
  const box = {width: 320, height: 62}, step = {x: 370, y: 120}, width = 3 * step.x;
  const rows = graphRows(graph), centres = [];
  rows.forEach((row, y) => row.forEach((vertex, x) => {
    centres[vertex] = {x: width / 2 + (x - (row.length - 1) / 2) * step.x, y: (y + 0.5) * step.y};
  }));
  const border = (centre, toward) => {
    const dx = toward.x - centre.x, dy = toward.y - centre.y;
    const scale = Math.min((box.width / 2 + 2) / Math.abs(dx), (box.height / 2 + 2) / Math.abs(dy));
    return {x: centre.x + dx * scale, y: centre.y + dy * scale};
  };
  const edgeView = (edge, index) => {
    const a = centres[edge.from], b = centres[edge.to];
    let start, bend, end;
    if (edge.from === edge.to) {
      start = {x: a.x + 100, y: a.y - box.height / 2};
      bend = {x: a.x + 125, y: start.y - 44};
      end = {x: a.x + 150, y: start.y - 2};
    } else {
      // Bending to one side parts the two edges of a cycle, and takes long edges around boxes.
      const length = Math.hypot(b.x - a.x, b.y - a.y);
      const swing = a.x === b.x && length > step.y ? 440 : a.y === b.y ? 100 : a.x === b.x ? 40 : 14;
      bend = {x: (a.x + b.x) / 2 + (b.y - a.y) / length * swing, y: (a.y + b.y) / 2 - (b.x - a.x) / length * swing};
      [start, end] = [border(a, bend), border(b, bend)];
    }
    const stuck = graph.vertices[edge.from].deadlocked && graph.vertices[edge.to].deadlocked;
    return shape("g", {class: `edge ${stuck ? "deadlocked" : ""} ${edge.anyOf ? "any" : ""}`},
      shape("title", {}, edge.reason),
      shape("path", {d: `M${start.x},${start.y} Q${bend.x},${bend.y} ${end.x},${end.y}`}),
      shape("text", {x: (start.x + end.x + 2 * bend.x) / 4, y: (start.y + end.y + 2 * bend.y) / 4 + 4,
                     "text-anchor": "middle"}, index + 1));
  };
  const vertexView = (vertex, index) => {
    const lines = [vertex.ranks.text, vertex.activity, `${placeText(vertex.place)} ${unqualified(vertex.place)}`];
    const {x, y} = centres[index];
    return shape("g", {class: `vertex ${vertex.deadlocked ? "deadlocked" : vertex.waiting ? "waiting" : ""}`,
                       transform: `translate(${x - box.width / 2} ${y - box.height / 2})`},
      shape("title", {}, lines.join("\n")), shape("rect", {...box, rx: 6}),
      lines.map((line, i) => shape("text", {x: 10, y: 19 + 17 * i, class: ["title", "", "faint"][i]}, shorten(line, 41))));
  };
  const reasonView = (edge, index) => element("p", element("b", `${index + 1}. `),
    `${graph.vertices[edge.from].ranks.text} → ${graph.vertices[edge.to].ranks.text}`,
    edge.reason && element("span.faint", `: ${edge.reason}`));
  return element("div.card",
    element("p.faint", "An arrow leads from ranks that wait to those they wait for; of dashed ones, any " +
      "one is enough. Red groups are deadlocked, and green ones wait for nobody."),
    shape("svg", {viewBox: `0 0 ${width} ${rows.length * step.y}`, role: "img", "aria-label": "Wait-for graph"},
      shape("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"},
        shape("path", {d: "M0,0 L8,4 L0,8 z"})),
      graph.vertices.map(vertexView), graph.edges.map(edgeView)),
    paged(graph.edges, 8, reasonView));
}

/** One table for a communicator: a column for each collective's number, a row for each group. */
function timelineView(communicator) {
  const rows = data.timeline
    .map(row => ({ranks: row.ranks, events: row.events.filter(event => event.communicator === communicator)}))
    .filter(row => row.events.length);
  const events = rows.flatMap(row => row.events);
  const numbers = [...new Set(events.map(event => event.number))].sort((a, b) => a - b);
  // Ranks that met again, as after the two sides of a broadcast, had not parted for good.
  const differs = numbers.map(number => events.some(event => event.number === number && event.differs));
  const behind = (row, number) => number > row.events.at(-1).number;
  const parted = differs.includes(true)
    ? numbers[differs.lastIndexOf(false, differs.lastIndexOf(true)) + 1]
    : numbers.find(number => rows.some(row => behind(row, number)));
  const cell = (row, number) => {
    const event = row.events.find(other => other.number === number);
    const view = event ? element("td", event.call.split("(")[0], element("div", shorten(unqualified(event.place), 24)),
                                 placeView(event.place))
                       : element("td.faint", behind(row, number) && "not reached");
    view.title = event?.call ?? "";
    view.classList.toggle("differs", Boolean(event?.differs));
    view.classList.toggle("parted", number === parted);
    return view;
  };
  return element("div.card", element("h3", communicator), element("div.scroll", element("table.timeline",
    element("thead", element("tr", element("th"), numbers.map(number =>
      number === parted ? element("th.parted", `#${number}: parted here`) : element("th", `#${number}`)))),
    element("tbody", rows.map(row =>
      element("tr", element("th", row.ranks.text), numbers.map(number => cell(row, number))))))));
}

/** A run of frames with the same ranks is one block. */
function treeView(tree, index) {
  const chain = [tree];
  while (chain.at(-1).children.length === 1 && chain.at(-1).children[0].ranks.count === tree.ranks.count)
    chain.push(chain.at(-1).children[0]);
  const view = element("details.branch", element("summary", element("span.tag", tree.ranks.text)),
    chain.map(({frame, children}) => element(children.length ? "div.chain" : "div.chain.leaf",
      frame.function || "?", "  ", placeView(frame))),
    paged(chain.at(-1).children, 8, treeView));
  view.open = index < 8;
  return view;
}

function requestsView() {
  return element("div.card", table(["Ranks", "Count", "Request", "Started at", "Awaited"],
    data.requests.slice(0, 200).map(group => [group.ranks.text, group.count, element("code", group.description),
      element("code", `${group.startedAt.function} `, placeView(group.startedAt)), group.awaited ? "yes" : "no"])),
    data.requests.length > 200 && element("p.faint", `${data.requests.length - 200} more groups are in the JSON output.`));
}

function settingsView() {
  const differing = data.settings.filter(setting => setting.values.length > 1).length;
  const view = element("details.card",
    element("summary", `${counted(data.settings.length, "setting")}, ${differing} differing between ranks`),
    table(["Name", "Value"], data.settings.map(({name, values}) => [element("code", name),
      paged(values, 5, value => element("div.code", value.text, " ",
        values.length > 1 && element("span.tag.warning", value.ranks.text)))])));
  view.open = differing > 0;
  return view;
}

const section = (title, items, draw) => items.length > 0 && [element("h2", title), draw()];
const job = data.job, allEvents = data.timeline.flatMap(row => row.events);
const communicators = [...new Set([...allEvents.filter(event => event.differs), ...allEvents]
  .map(event => event.communicator))];
document.title = `mpi-lint: ${job.program.split("/").at(-1)}`;
add(element("h1", `${document.title}, ${counted(job.ranks, "rank")} on ${counted(job.nodes, "node")}`),
  element("p.faint", `Job ${job.id}, started ${new Date(job.startedAt * 1000).toLocaleString()}. ${job.library}`),
  element("p", job.state),
  data.gaps.length > 0 && element("div.card.warning", element("h3", "The record is incomplete"),
    paged(data.gaps, 5, gap => element("p", gap))),
  paged(data.problems, 10, problemView),
  section("Who waits for whom", data.waits.edges, () => graphView(data.waits)),
  section("The last collectives", communicators, () => paged(communicators, 4, timelineView)),
  section("Stacks", data.stacks, () => element("div.card.tree", paged(data.stacks, 8, treeView))),
  section("Pending requests", data.requests, requestsView),
  section("MPI and fabric settings", data.settings, settingsView));
for (const timeline of document.querySelectorAll(".timeline")) {
  const parted = timeline.querySelector("th.parted");
  timeline.parentElement.scrollLeft = parted ? parted.offsetLeft - 450 : timeline.offsetWidth;
}
