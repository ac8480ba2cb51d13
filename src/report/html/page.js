const table = document.getElementById("job-table");
const rows = [...table.tBodies[0].rows];
const order = new Intl.Collator("en", { numeric: true }).compare;

document.getElementById("filter").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = [row.cells[0].title, ...[...row.cells].map((cell) => cell.textContent)].join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
});

const headers = [...table.tHead.rows[0].cells];
headers.forEach((header, column) => header.addEventListener("click", () => {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const key = (row) => row.cells[column].textContent;
  rows.sort((a, b) => !key(a) - !key(b) || sign * order(key(a), key(b)));
  rows.forEach((row) => table.tBodies[0].append(row));
}));

addEventListener("hashchange", () => document.getElementById(location.hash.slice(1))?.setAttribute("open", ""));

// Paper cannot be unfolded. Long lists of advice stay closed.
addEventListener("beforeprint", () => {
  document.querySelectorAll(".group[open] .more").forEach((more) => (more.open = true));
});
