"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const dialog = document.getElementById("cell");
const scroller = document.getElementById("scroller");
const table = scroller.querySelector("table");
const byLetter = Object.fromEntries(Object.entries(data.statuses).map(([name, s]) => [s.letter, name]));
let openCell = null;

// Strings become text nodes: nothing from a result is ever parsed as HTML.
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const mark = (status) => element(`span.mark.${status}`, data.statuses[status].glyph);
const section = (heading, content) => content.length > 0 && [element("h3", heading), ...content];
const facts = (pairs) =>
  element("dl", pairs.filter(([, value]) => value).map(([name, value]) => [element("dt", name), element("dd", value)]));

// One cell's details

function diagnostic(d) {
  const place = [d.file && (d.line ? `${d.file}:${d.line}` : d.file), d.context].filter(Boolean).join(", in ");
  return element(
    `div.diagnostic${d.severity === "warning" ? ".warning" : ""}`,
    element("p", element("b", `${d.severity === "warning" ? "Warning" : "Error"}: ${d.summary}`)),
    place && element("p.quiet", place),
    d.code && element("pre", d.line && element("span.quiet", `${d.line} │ `), d.code),
    d.detail && element("p", d.detail),
  );
}

function strip(letters) {
  const marks = [...letters].map((letter, index) => {
    const status = byLetter[letter];
    const node = status ? mark(status) : element("span.mark.plain");
    node.title = `${data.runs[index]}: ${status ? data.statuses[status].words : "not in this run"}`;
    node.setAttribute("role", "img");
    node.setAttribute("aria-label", node.title);
    return node;
  });
  return element("div.strip", marks);
}

function build(b) {
  const origin = { builtin: "built in", "schema-only": "recorded schema only" }[b.mode] ?? b.source ?? "no build";
  return element(
    "p",
    element("b", `${b.name} ${b.version ?? ""} `),
    element("span.quiet", origin),
    b.sha256 && [element("br"), element("code.quiet", `sha256 ${b.sha256}`)],
  );
}

function repeat(command) {
  const text = element("pre", command);
  const button = navigator.clipboard && element("button", "Copy");
  button?.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command);
    button.textContent = "Copied";
  });
  return element("div.repeat", text, button);
}

function details(cell) {
  const title = element("h2", cell.name);
  title.id = "cell-title";
  const listing = (values, show) =>
    Object.entries(values ?? {}).map(([name, value]) => element("pre", `${name}${show(value)}`));
  return element(
    "article",
    title,
    element("p.quiet", cell.toolchain),
    element("p.verdict", mark(cell.status), data.statuses[cell.status].words),
    cell.olderRun && element("p.alarm", `This run left the cell out. The result is from run ${cell.olderRun}.`),
    cell.schemaOnly && element("p.alarm", "Schema only: a recorded schema stood in for a provider, whose own code did not run."),
    facts([
      ["Expected", cell.expected],
      ["Observed", cell.observed ?? "No result was recorded: the run was interrupted, or a shard is missing."],
      ["Mismatch", cell.mismatches?.join("\n")],
      ["Note", cell.note],
      ["Before", cell.was],
      ["Context", cell.causes?.join("\n")],
      ["Stubbed", cell.stubs?.join("\n")],
    ]),
    section("Diagnostics", (cell.diagnostics ?? []).map(diagnostic)),
    cell.moreDiagnostics && element("p.quiet", `and ${cell.moreDiagnostics} more, in report.json`),
    section("Planned outputs", listing(cell.outputs, (value) => ` = ${JSON.stringify(value)}`)),
    section("Planned actions", listing(cell.actions, (action) => `: ${action}`)),
    section("History, oldest first", [strip(cell.strip)]),
    section("Builds", (cell.builds ?? []).map(build)),
    cell.runtime && element("p.quiet", `Runtime: ${cell.runtime}, ${(cell.seconds ?? 0).toFixed(2)} s`),
    section("Repeat it", cell.repeat ? [repeat(cell.repeat)] : []),
    section("Commands", (cell.commands ?? []).map((c) => element("pre", `$ ${c.command}\n${c.output}`.trim()))),
  );
}

function show(cell) {
  openCell = cell ?? null;
  if (!cell) return dialog.close();
  dialog.querySelector("article").replaceWith(details(cell));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// Filters, which live in the address with the open cell

function applyFilters() {
  const { q, tag, surprises, differ } = filters.elements;
  const words = q.value.toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  let total = 0;
  for (const body of table.tBodies) {
    const tagged = !tag.value || JSON.parse(body.dataset.tags).includes(tag.value);
    const rows = [...body.querySelectorAll(".row")];
    for (const row of rows) {
      const text = `${body.dataset.text} ${row.cells[0].textContent}`.toLowerCase();
      row.hidden = !(
        tagged &&
        words.every((word) => text.includes(word)) &&
        (!surprises.checked || "surprises" in row.dataset) &&
        (!differ.checked || "differ" in row.dataset)
      );
    }
    const visible = rows.filter((row) => !row.hidden).length;
    body.hidden = !visible;
    shown += visible;
    total += rows.length;
  }
  document.getElementById("shown").value = `${shown < total ? `${shown} of ` : ""}${total} row${total === 1 ? "" : "s"}`;
  document.getElementById("empty").hidden = shown > 0;
  makeTabStop(table.querySelector(".row:not([hidden]) button"));
}

function writeAddress() {
  const state = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  if (openCell) state.set("cell", openCell.id);
  history.replaceState(null, "", state.size ? `#${state}` : location.pathname + location.search);
}

function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of filters.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = state.has(field.name);
    else field.value = state.get(field.name) ?? "";
  }
  if (filters.elements.tag.selectedIndex < 0) filters.elements.tag.value = "";
  applyFilters();
  show(data.cells.find((cell) => cell.id === state.get("cell")));
}

// The grid is one stop for Tab; the arrow keys move within it.

function makeTabStop(button) {
  table.querySelector('button[tabindex="0"]')?.setAttribute("tabindex", "-1");
  button?.setAttribute("tabindex", "0");
}

function neighbour(button, key) {
  const row = button.closest("tr");
  const buttons = [...row.querySelectorAll("button")];
  const index = buttons.indexOf(button);
  const step = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!step) return buttons[{ ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: buttons.length - 1 }[key]];
  const rows = [...table.querySelectorAll(".row:not([hidden])")];
  const distance = (other) => Math.abs(other.parentNode.cellIndex - button.parentNode.cellIndex);
  const candidates = [...(rows[rows.indexOf(row) + step]?.querySelectorAll("button") ?? [])];
  return candidates.sort((a, b) => distance(a) - distance(b))[0];
}

table.addEventListener("keydown", (event) => {
  const target = event.target.matches("button") && !event.altKey && neighbour(event.target, event.key);
  if (!target) return;
  event.preventDefault();
  target.focus();
});
table.addEventListener("focusin", (event) => event.target.matches("button") && makeTabStop(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target === filters.elements.q) return;
  event.preventDefault();
  filters.elements.q.focus();
});
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-cell]");
  if (event.target === dialog) dialog.close();
  if (!button) return;
  show(data.cells[button.dataset.cell]);
  writeAddress();
});
dialog.addEventListener("close", () => {
  if (!dialog.open) openCell = null;
  writeAddress();
});
filters.addEventListener("input", () => {
  applyFilters();
  writeAddress();
});
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", readAddress);
// A grid that fits scrolls with the page. A wider one needs its own scrolling for the headers to stay in view.
new ResizeObserver(() => scroller.classList.toggle("scrolls", table.offsetWidth > scroller.offsetWidth)).observe(document.body);
readAddress();
