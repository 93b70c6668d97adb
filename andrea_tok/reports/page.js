"use strict";
// The table of segments: search, filter and sort. A row is [id, text, uses, note].
const [ID, TEXT, USES, NOTE] = [0, 1, 2, 3];
const FIRST_ROWS = 100;
const MORE_ROWS = 1000;
const element = (id) => document.getElementById(id);
const tokenizers = JSON.parse(element("data").textContent);
const filters = {
  all: () => true,
  unused: (row) => row[USES] === 0,
  used: (row) => row[USES] > 0,
  junk: (row) => row[NOTE].startsWith("junk"),
  single: (row) => row[NOTE].includes("only in"),
};
let column = ID; // that the rows are sorted by
let direction = 1; // or -1 for descending
let shown = FIRST_ROWS;

function draw() {
  const wanted = element("search").value.toLowerCase();
  const [, all] = tokenizers[element("tokenizer").selectedIndex];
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
  shown = FIRST_ROWS;
  draw();
}

const headings = [...document.querySelectorAll("#segments th")];
headings.forEach((heading, place) =>
  heading.addEventListener("click", () => {
    direction = place === column ? -direction : 1;
    column = place;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    restart();
  }),
);
for (const id of ["search", "tokenizer", "filter"]) element(id).addEventListener("input", restart);
element("more").addEventListener("click", () => {
  shown += MORE_ROWS;
  draw();
});
draw();
