// What a reader sees on a page of `mpi-lint report`, and what is wrong with its layout.
function look(page) {
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const texts = (selector, root) => all(selector, root).map(node => node.textContent);
  const box = node => node.getBoundingClientRect();
  const width = page.documentElement.clientWidth, faults = [];
  const expect = (holds, fault) => holds || faults.push(fault);

  expect(page.documentElement.scrollWidth <= width, "the page scrolls sideways");
  for (const name of all(".party > .frame > :first-child"))
    expect(box(name).width >= 6 * Math.min(name.textContent.length, 20), `${name.textContent} is squeezed`);
  const vertices = all(".vertex"), edges = all(".edge");
  for (const vertex of vertices) {
    expect(vertex.scrollWidth <= vertex.clientWidth && box(vertex).width > width / 2, "a label is cut");
    expect(box(vertex.querySelector(".activity")).height >= 14, "a label is too small");
  }
  for (const edge of edges) {
    const frame = box(page.querySelector(".graph")), arrow = box(edge), tip = box(edge.lastChild);
    expect(arrow.top >= frame.top && arrow.bottom <= frame.bottom && arrow.left >= frame.left,
      "an arrow leaves the picture");
    expect(vertices.every(vertex => arrow.right <= box(vertex).left + 1), "an arrow crosses a box");
    edge.target = vertices.find(vertex => box(vertex).top < tip.top && tip.bottom < box(vertex).bottom);
    const start = box(edge.querySelector("circle"));
    edge.source = vertices.find(vertex => box(vertex).top < start.top && start.bottom < box(vertex).bottom);
  }
  const label = vertex => vertex && texts("b, .activity", vertex).join(": ");
  return {
    faults,
    heading: page.querySelector("h1").textContent,
    problems: all(".problem").map(problem => ({
      title: problem.querySelector("h3").textContent,
      parties: all(".party", problem).map(party => texts(":scope > h3, .activity, .detail", party)),
      remarks: texts(".remark > p", problem),
      hint: problem.querySelector(".hint")?.textContent ?? "",
    })),
    quoted: texts(".source .marked"),
    failed: texts(".party.failed > h3, .vertex.failed b"),
    vertices: vertices.map(label),
    arrows: edges.map(edge => [label(edge.source), label(edge.target)]),
    legend: texts(".legend").join(),
    timelines: all(".communicator").map(card => ({
      name: card.querySelector("h3").textContent,
      groups: texts("thead th", card).slice(1),
      steps: all("tbody tr", card).map(row => ({
        number: row.firstChild.firstChild.textContent, marks: texts(".mark", row), cells: texts("td", row)})),
    })),
    requests: all(".requests tbody tr").map(row => texts("td", row)),
  };
}
