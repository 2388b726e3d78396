// The page of `mpi-lint check`.
const placeText = place => place.line ? `${place.file}:${place.line}:${place.column}` : place.file;

/** From the rank to the branch to the collective: the notes backwards, numbered, in their source. */
function pathView(finding) {
  const blocks = [];
  [...finding.notes].reverse().concat(finding).forEach((step, index) => {
    if (blocks.at(-1)?.file !== step.place.file) blocks.push({file: step.place.file, marks: []});
    blocks.at(-1).marks.push(
      {line: step.place.line, text: `${index + 1}. ${step.message}`, fault: step === finding});
  });
  return blocks.map(block => sourceView(block.file, block.marks, 2));
}

function findingView(finding) {
  const view = element("details.card.warning.finding", element("summary",
    element("b", finding.message), " ", element("span.tag.warning", finding.check),
    element("div.code.faint", placeText(finding.place), finding.function && ` in ${finding.function}`)));
  const draw = () => view.children.length === 1 &&
    fill(view, {}, [pathView(finding), finding.hint && element("p.hint", `Hint: ${finding.hint}`)]);
  view.ontoggle = draw;
  if (data.findings.length <= 3) {
    view.open = true;
    draw();
  }
  return view;
}

function functionView(listed) {
  return element("div.card.finding", element("b.code", listed.name), " ",
    element("span.tag", kindOf(listed)), ` reaches ${listed.collective}`,
    element("div.code.faint", placeText(listed.place)));
}

function kindOf(item) { return item.check ?? (item.always ? "always" : "sometimes"); }

function searchText(item) {
  const notes = (item.notes ?? []).map(note => `${placeText(note.place)} ${note.message}`);
  return [placeText(item.place), item.message, item.function, item.name, item.collective, ...notes]
    .join(" ").toLowerCase();
}

function filteredList(items, draw) {
  const search = fill(element("input"),
    {type: "search", placeholder: "Filter by file, function or text", "aria-label": "Filter"}, []);
  const boxes = new Map();
  const labels = [...new Set(items.map(kindOf))].sort().map(kind => {
    boxes.set(kind, fill(element("input"), {type: "checkbox", checked: ""}, []));
    return element("label", boxes.get(kind), ` ${kind} (${items.filter(i => kindOf(i) === kind).length})`);
  });
  const count = element("span.faint.shown"), list = element("div");
  const filters = element("div.filters", search, labels, count);
  const texts = items.map(searchText);
  filters.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const kept = items.filter((item, i) =>
      boxes.get(kindOf(item)).checked && words.every(word => texts[i].includes(word)));
    count.textContent = `${kept.length} of ${items.length}`;
    list.replaceChildren(paged(kept, 200, draw));
  };
  filters.oninput();
  return [filters, list];
}

const noteView = note => element("p", element("code", placeText(note.place)), `: ${note.message}`);
const items = data.functions ?? data.findings;
document.title = `mpi-lint: ${counted(items.length, data.functions ? "collective function" : "finding")}`;
add(element("h1", document.title),
  element("p.faint", data.evidence
      ? `${counted(data.evidence.guards, "guard")} seen in ${counted(data.evidence.runs, "run")}`
      : `${counted(data.filesChecked, "file")} checked`,
    data.hiddenByBaseline > 0 && `; ${data.hiddenByBaseline} more findings in the baseline`,
    `. Paths start from ${data.root}.`),
  data.failures.length > 0 &&
    element("div.card.error", element("h3", "This check is incomplete"), paged(data.failures, 10, noteView)),
  data.leftOut.length > 0 && element("details.card",
    element("summary", `${counted(data.leftOut.length, "file")} left out`), paged(data.leftOut, 50, noteView)),
  data.evidence?.evenGuards.length > 0 && element("details.card",
    element("summary", `${counted(data.evidence.evenGuards.length, "guard")} never seen on uneven data`),
    paged(data.evidence.evenGuards, 50, noteView)),
  items.length > 0 && filteredList(items, data.functions ? functionView : findingView));
