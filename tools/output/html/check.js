// The page of `mpi-lint check`.
const placeText = place => place.line ? `${place.file}:${place.line}:${place.column}` : place.file;

/** From the rank to the branch to the collective: the notes backwards, numbered, in their source. */
function pathView(finding) {
  const blocks = [];
  [...finding.notes].reverse().concat(finding).forEach(({place, message}, index, steps) => {
    // A block is read downwards, so a step that goes back starts another.
    if (blocks.at(-1)?.file !== place.file || blocks.at(-1).marks.at(-1).line > place.line)
      blocks.push({file: place.file, marks: []});
    blocks.at(-1).marks.push({line: place.line, text: `${index + 1}. ${message}`, fault: index === steps.length - 1});
  });
  return blocks.map(block => sourceView(block.file, block.marks, 2));
}

/** The filter and the open finding are kept in the address, so that it can be passed on. */
const address = new URLSearchParams(location.hash.slice(1));

function setAddress(name, value) {
  if (value) address.set(name, value); else address.delete(name);
  history.replaceState(null, "", `#${address}`);
}

function findingView(finding) {
  const summary = element("summary",
    element("b", finding.message), " ", element("span.tag.warning", finding.check),
    element("div.code.faint", placeText(finding.place), finding.function && ` in ${finding.function}`));
  const view = element("details.card.warning.finding", summary);
  const isLinked = () => address.get("finding") === finding.fingerprint;
  const draw = () => view.children.length === 1 &&
    fill(view, {}, [pathView(finding), finding.hint && element("p.hint", `Hint: ${finding.hint}`)]);
  view.ontoggle = draw;
  summary.onclick = () => (!view.open || isLinked()) && setAddress("finding", !view.open && finding.fingerprint);
  view.classList.toggle("linked", isLinked());
  if (data.findings.length <= 3 || isLinked()) {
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
  return [placeText(item.place), kindOf(item), item.message, item.function, item.name, item.collective, ...notes]
    .join(" ").toLowerCase();
}

/** A word with a dot is a file's name: `io.c` finds no `mpio.c`, and `io.cpp` only if no file is `io.c`. */
function patternOf(word, texts) {
  const literal = word.replace(/[^\w]/g, "\\$&");
  if (!/^\w.*\./.test(word)) return new RegExp(literal);
  const start = `(?<![\\w.-])${literal}`, whole = new RegExp(`${start}(?!\\w)`);
  return texts.some(text => whole.test(text)) ? whole : new RegExp(start);
}

function filteredList(items, draw) {
  const search = fill(element("input"),
    {type: "search", placeholder: "Filter by file, function, check or text", "aria-label": "Filter"}, []);
  search.value = address.get("filter") ?? "";
  const boxes = new Map();
  const labels = [...new Set(items.map(kindOf))].sort().map(kind => {
    boxes.set(kind, fill(element("input"), {type: "checkbox"}, []));
    boxes.get(kind).checked = !address.get("hide")?.split(",").includes(kind);
    return element("label", boxes.get(kind), ` ${kind} (${items.filter(i => kindOf(i) === kind).length})`);
  });
  const count = element("span.faint.shown"), list = element("div");
  const filters = element("div.filters", search, labels, count);
  const texts = items.map(searchText);
  const show = () => {
    const patterns = search.value.toLowerCase().split(/\s+/).map(word => patternOf(word, texts));
    const kept = items.filter((item, i) =>
      boxes.get(kindOf(item)).checked && patterns.every(pattern => pattern.test(texts[i])));
    const linked = kept.findIndex(item => item.fingerprint === address.get("finding"));
    count.textContent = `${kept.length} of ${items.length}`;
    list.replaceChildren(paged(kept, Math.max(200, linked + 1), draw));
  };
  filters.oninput = () => {
    setAddress("filter", search.value);
    setAddress("hide", [...boxes.keys()].filter(kind => !boxes.get(kind).checked).join());
    show();
  };
  show();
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
document.querySelector(".linked")?.scrollIntoView();
onhashchange = () => location.reload();
