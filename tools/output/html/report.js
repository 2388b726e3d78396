// The page of `mpi-lint report` and `mpi-lint status`. It shows the diagnosis, and concludes nothing.
const placeText = frame => frame.line
  ? `${frame.lastCall ? "after " : ""}${frame.file.split("/").at(-1)}:${frame.line}` : frame.file;
const placeView = frame => fill(element("span.faint", placeText(frame)), {title: frame.file}, []);
const frameLine = frame => element("div", frame.function, " ", placeView(frame));

/** A long run of a library's frames is folded, all but the function that the user's code called. */
function stackView(stack) {
  const runs = [];
  for (const frame of stack)
    if (frame.library && runs.at(-1)?.[0].library) runs.at(-1).push(frame); else runs.push([frame]);
  const frameView = frame =>
    element(frame.library ? "div.frame.library" : "div.frame", element("span", frame.function || "?"), placeView(frame));
  return runs.map(run => run.length <= 4 ? run.map(frameView) : [
    element("details", element("summary.faint", `${run.length - 1} frames inside a library`), run.slice(0, -1).map(frameView)),
    frameView(run.at(-1))]);
}

function partyView({ranks, activity, details, stack, place, failed}) {
  return element(failed ? "div.card.party.failed" : "div.card.party",
    element("h3", ranks.text), element("p.code.activity", activity),
    details.map(detail => element("p.faint.detail", detail)), stackView(stack),
    hasSource(place) && sourceView(place.file, [{line: place.line, fault: true}], 1));
}

function remarkView({text, depth, place, kind}) {
  return element(`div.remark.${kind}${depth ? ".indented" : ""}`, element("p", text),
    hasSource(place) && sourceView(place.file, [{line: place.line}], 2));
}

function problemView(problem) {
  return element(`div.card.problem.${problem.severity}`,
    element("h3", `${problem.severity}: ${problem.message} `, element(`span.tag.${problem.severity}`, problem.check)),
    paged(problem.parties, 8, partyView, element("div.parties")),
    problem.remarks.map(remarkView),
    problem.hint && element("p.hint", `Hint: ${problem.hint}`));
}

function vertexView({ranks, activity, place, details, waiting, deadlocked, failed}) {
  const state = failed ? "failed" : deadlocked ? "deadlocked" : waiting ? "waiting" : "free";
  return element(`div.vertex.${state}`,
    element("div", element("b", ranks.text), " ",
      element(failed || deadlocked ? "span.tag.error" : "span.tag", state === "free" ? "no wait known" : state)),
    element("div.code", element("div.activity", activity), frameLine(place)),
    details.map(detail => element("div.faint", detail)));
}

function waitsView({vertices, edges, omitted}) {
  return element("div.card",
    element("p.faint", "An arrow leads from ranks that wait to those they wait for. Lines join only at dots. " +
      "Of dashed arrows, any one is enough."),
    graphView(vertices.map(vertexView), edges.map(({from, to, anyOf}) => ({from, to,
      classes: `${vertices[from].deadlocked && vertices[to].deadlocked ? "deadlocked" : ""} ${anyOf ? "any" : ""}`}))),
    omitted > 0 && element("p.faint", `${counted(omitted, "more group")} of ranks are only under Stacks.`));
}

/** One table for a communicator: a line for each collective, a column for each group of ranks. */
function timelineView({name, steps, omitted}, index) {
  const groups = data.timeline.filter(row => row.communicator === index);
  const cell = (group, number) => {
    const event = group.events.find(other => other.number === number);
    if (!event) return element("td.faint", number > group.started ? "not reached" : "too old to show");
    return element(event.differs ? "td.differs" : "td",
      element("b", event.call), event.current && [" ", element("span.tag", "not finished")],
      (event.path.length ? event.path : [event.place]).map(frameLine));
  };
  const line = ({number, marks}, at) => [
    at > 0 && steps[at - 1].number + 1 < number && element("tr", element("th.faint", "…")),
    element(marks.length ? "tr.marked" : "tr",
      element("th", `#${number}`, marks.map(mark => element("div.mark", mark))),
      groups.map(group => cell(group, number)))];
  return element("div.card.communicator", element("h3", name), element("div.scroll", element("table.timeline",
    element("thead", element("tr", element("th"), groups.map(group => element("th", group.ranks.text)))),
    element("tbody", steps.map(line)))),
    omitted > 0 && element("p.faint", `${counted(omitted, "more group")} of ranks are left out.`));
}

function timelinesView() {
  return [element("p.faint.legend", "Each communicator numbers its collectives from 1. In a ",
      element("span.differs", "shaded cell"), " the call or its callers differ from another group's. " +
      "Different callers alone are legal; only a red mark is a finding."),
    paged(data.communicators, 3, timelineView)];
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
  const view = table(["Ranks", "Count", "Request", "Started at", "State"],
    data.requests.slice(0, 200).map(group => [group.ranks.text, group.count, element("code", group.description),
      element("code", frameLine(group.startedAt)), group.failed ? "failed" : group.awaited ? "awaited" : "pending"]));
  [...view.tBodies[0].rows].forEach((row, index) => row.classList.toggle("failed", data.requests[index].failed));
  return element("div.card.requests", element("div.scroll", view),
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
const job = data.job;
document.title = `mpi-lint: ${job.program.split("/").at(-1)}`;
add(element("h1", `${document.title}, ${counted(job.ranks, "rank")} on ${counted(job.nodes, "node")}`),
  element("p.faint", `Job ${job.id}`, job.path && `, ${job.path}`,
    job.startedAt > 0 && `, started ${new Date(job.startedAt * 1000).toLocaleString()}`, `. ${job.library}`),
  element("p", job.state),
  data.gaps.length > 0 && element("div.card.warning.gaps", element("h3", "About this record"),
    paged(data.gaps, 5, gap => element("p", gap))),
  paged(data.problems, 10, problemView),
  section("Who waits for whom", data.waits.edges, () => waitsView(data.waits)),
  section("Absent ranks", data.absent, () => element("div.card", paged(data.absent, 8,
    ({rank, process, host}) => element("p", `Rank ${rank} is process ${process} on ${host}.`)))),
  section("The last collectives", data.communicators, timelinesView),
  section("Stacks", data.stacks, () => element("div.card.tree", paged(data.stacks, 8, treeView))),
  section("Pending requests", data.requests, requestsView),
  section("MPI and fabric settings", data.settings, settingsView));
document.querySelector(".graph")?.drawArrows();
