"use strict";
// The table of segments: search, filter and sort. A row is [id, text, uses, note].
const ID = 0, TEXT = 1, USES = 2, NOTE = 3, PAGE = 100;
const element = (id) => document.getElementById(id);
const tokenizers = JSON.parse(element("data").textContent);
const filters = {
  all: () => true,
  unused: (row) => row[USES] === 0,
  used: (row) => row[USES] > 0,
  junk: (row) => row[NOTE].startsWith("junk"),
  single: (row) => row[NOTE].includes("only in"),
};
let column = ID, direction = 1, shown = PAGE;

function draw() {
  const wanted = element("search").value.toLowerCase();
  const all = tokenizers[element("tokenizer").selectedIndex][1];
  const rows = all.filter(filters[element("filter").value]).filter((row) => row[TEXT].toLowerCase().includes(wanted));
  rows.sort((one, other) => direction * ((one[column] > other[column]) - (one[column] < other[column])));
  element("rows").replaceChildren();
  for (const row of rows.slice(0, shown)) {
    const line = element("rows").insertRow();
    for (const value of [row[ID], `"${row[TEXT]}"`, row[USES].toLocaleString("en"), row[NOTE]]) {
      line.insertCell().textContent = value;
    }
  }
  element("found").textContent = `${rows.length.toLocaleString("en")} of ${all.length.toLocaleString("en")} segments`;
  element("more").hidden = rows.length <= shown;
}

function restart() {
  shown = PAGE;
  draw();
}

const headings = [...document.querySelectorAll("#segments th")];
headings.forEach((heading, place) =>
  heading.addEventListener("click", () => {
    [column, direction] = [place, place === column ? -direction : 1];
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    restart();
  }),
);
for (const id of ["search", "tokenizer", "filter"]) element(id).addEventListener("input", restart);
element("more").addEventListener("click", () => {
  shown += 10 * PAGE;
  draw();
});
draw();
