// The list of cases: its filters, and moving about in its tables.
const filters = byId("filters");
const OPEN_UP_TO = 12;
const buttons = new Map();
for (const button of document.querySelectorAll("td button")) cellsOf(button).forEach((cell) => buttons.set(cell, button));
const buttonOf = (cell) => buttons.get(cell);
document.querySelectorAll(".case").forEach((node, index) => (cases.get(data.cases[index].name).node = node));

// Whatever the page calls a cell finds it.
function searchText(cell, entry) {
  const builds = (cell.builds ?? []).map((build) => build.name);
  cell.text ??= [cell.id, cell.toolchain, cell.mark.words, entry.title, ...entry.tags, ...builds].join(" ").toLowerCase();
  return cell.text;
}

function applyFilters() {
  const { q, tag, differ } = filters.elements;
  const words = q.value.toLowerCase().split(/\s+/).filter(Boolean);
  const flags = ["surprises", "new", "unrun"].filter((name) => filters.elements[name].checked);
  for (const entry of cases.values()) {
    const wanted = (cell) =>
      (!tag.value || entry.tags.includes(tag.value)) &&
      (!differ.checked || entry.differing.includes(cell.variant)) &&
      flags.every((name) => cell[name]) &&
      words.every((word) => searchText(cell, entry).includes(word));
    const shown = new Set(entry.cells.filter(wanted).map((cell) => buttonOf(cell).closest("tr")));
    entry.node.hidden = !shown.size;
    for (const table of entry.node.querySelectorAll("table")) showRows(table, shown);
  }
  const visible = [...cases.values()].filter((entry) => !entry.node.hidden);
  for (const entry of visible) entry.node.open = visible.length <= OPEN_UP_TO;
  byId("shown").value = `${visible.length < cases.size ? `${visible.length} of ` : ""}${cases.size}`;
  byId("empty").hidden = visible.length > 0;
}

// A column goes when no row that is shown has a cell in it.
function showRows(table, shown) {
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) row.hidden = !shown.has(row);
  const visible = rows.filter((row) => !row.hidden);
  table.hidden = !visible.length;
  for (let column = 1; column < table.rows[0].cells.length; column++) {
    const empty = !visible.some((row) => row.cells[column].firstChild);
    for (const row of table.rows) row.cells[column].hidden = empty;
  }
  makeTabStop(table, visible[0]?.querySelector("button"));
}

function reveal(node) {
  if (node.closest("[hidden]")) {
    filters.reset();
    applyFilters();
  }
  node.closest("details").open = true;
}

function revealCase(entry) {
  reveal(entry.node);
  // Back then returns to the answer.
  history.pushState(null, "", location.href);
  writeAddress();
  entry.node.scrollIntoView();
  entry.node.querySelector("summary").focus({ preventScroll: true });
}

// Each table is one stop for Tab; the arrow keys move within it.
function makeTabStop(table, button) {
  table.querySelector('button[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button?.setAttribute("tabindex", "0");
}

function neighbour(button, key) {
  const row = button.closest("tr");
  const own = [...row.querySelectorAll("button")];
  const index = own.indexOf(button);
  const step = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!step) return own[{ ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: own.length - 1 }[key]];
  const rows = [...row.parentNode.querySelectorAll(".row:not([hidden])")];
  const distance = (other) => Math.abs(other.parentNode.cellIndex - button.parentNode.cellIndex);
  const candidates = [...(rows[rows.indexOf(row) + step]?.querySelectorAll("button") ?? [])];
  return candidates.sort((a, b) => distance(a) - distance(b))[0];
}

document.addEventListener("keydown", (event) => {
  const slash = event.key === "/" && !dialog.open && event.target !== filters.elements.q;
  const inTable = event.target.matches("td button") && !event.altKey;
  const target = slash ? filters.elements.q : inTable && neighbour(event.target, event.key);
  if (!target) return;
  event.preventDefault();
  target.focus();
});
document.addEventListener("focusin", ({ target }) => target.matches("td button") && makeTabStop(target.closest("table"), target));
for (const table of document.querySelectorAll(".module table")) makeTabStop(table, table.querySelector("button"));

const narrow = matchMedia("(max-width: 56rem)");
const fitting = document.querySelectorAll("table:not(.flowing)");
const fitTables = () => fitting.forEach((table) => table.classList.toggle("flowing", narrow.matches));
narrow.addEventListener("change", fitTables);
fitTables();
byId("legend").open = !narrow.matches;
