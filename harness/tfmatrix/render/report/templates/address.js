// The address holds the picked versions, the filters and the open cell, so that a view can be shared.
const fieldsOf = (form) => [...new FormData(form)].filter(([, value]) => value);

function address(cell) {
  const state = new URLSearchParams([...fieldsOf(versions), ...fieldsOf(filters)]);
  if (cell?.module) state.set("module", cell.module);
  if (cell) state.set("cell", cell.id);
  return state.size ? `#${state}` : location.pathname + location.search;
}
const writeAddress = () => history.replaceState(history.state, "", address(openCell));

// An open cell is a step of its own in the browser's history, so that Back closes it.
function visitCell(cell) {
  history.pushState({ panel: true }, "", address(cell));
  showCell(cell);
}

// Returns whether any field changed, and adds to `missing` each value that the report no longer has.
function fill(form, state, missing) {
  const before = String(fieldsOf(form));
  for (const field of form.querySelectorAll("[name]")) {
    const value = state.get(field.name) ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else field.value = value;
    if (field.selectedIndex < 0) {
      missing.push(value);
      field.value = "";
    }
  }
  return before !== String(fieldsOf(form));
}

function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  const missing = [];
  for (const key of [...state.keys()].filter((name) => name.startsWith("from."))) {
    const name = key.slice("from.".length);
    if (Object.hasOwn(data.providers, name)) addProvider(name);
    else missing.push(name);
  }
  if (fill(versions, state, missing)) answer();
  const filtered = fill(filters, state, missing);
  if (filtered) applyFilters();
  const id = state.get("cell");
  const cell = id && cells.find((other) => other.id === id && other.module === (state.get("module") ?? ""));
  if (id && !cell) missing.push(id);
  byId("gone").hidden = !missing.length;
  byId("gone").textContent = `The address names ${missing.join(" and ")}, which this report does not have.`;
  if (cell && !history.state?.panel) {
    reveal(buttonOf(cell));
    buttonOf(cell).scrollIntoView({ block: "center" });
    buttonOf(cell).focus();
    history.replaceState(null, "", address(null));
    visitCell(cell);
  } else showCell(cell || null);
  if (missing.length) scrollTo(0, 0);
  else if (filtered && !cell && !fieldsOf(versions).length) byId("matrix").scrollIntoView();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-cells]");
  if (button) visitCell(cellsOf(button).at(-1));
});
dialog.addEventListener("close", () => {
  if (dialog.open || !openCell) return;
  openCell = null;
  history.back();
});
for (const [form, update] of [[versions, answer], [filters, applyFilters]]) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    update();
    writeAddress();
  });
}
addEventListener("popstate", readAddress);
applyFilters();
answer();
readAddress();
