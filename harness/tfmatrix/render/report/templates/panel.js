// The panel of one cell.
const dialog = byId("cell");
let openCell = null;

const section = (heading, content) => content.length > 0 && [element("h3", heading), ...content];
const facts = (pairs) =>
  element("dl", pairs.filter(([, value]) => value).map(([name, value]) => [element("dt", name), element("dd", value)]));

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
    const status = data.statuses[letter];
    const node = status ? mark(status) : element("span.mark.plain");
    node.title = `${data.runs[index]}: ${status ? status.words : "not in this run"}`;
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
  const button = element("button", "Copy");
  const said = element("p.quiet");
  said.setAttribute("role", "status");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      said.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(text);
      said.textContent = "The browser refused to copy. The command is selected, so copy it yourself.";
    }
  });
  return [element("div.repeat", text, button), said];
}

// A mark may stand for a range of releases, and each of them has its own result.
function toolchainOf(cell) {
  const alike = cellsOf(buttonOf(cell));
  if (alike.length === 1) return element("p.quiet", cell.toolchain);
  const options = alike.map((other) => new Option(other.toolchain, other.number, false, other === cell));
  const select = element("select", options.reverse());
  select.setAttribute("aria-label", "Release");
  select.addEventListener("change", () => {
    showCell(cells[select.value]);
    writeAddress();
    dialog.querySelector("select").focus();
  });
  return element("p", select);
}

function details(cell) {
  const entry = cell.module ? null : cases.get(cell.case);
  const name = `${cell.module ? `${cell.module}: ` : ""}${cell.case}/${cell.variant}`;
  const title = element("h2", entry?.title || name);
  title.id = "cell-title";
  const listing = (values, show) =>
    Object.entries(values ?? {}).map(([key, value]) => element("pre", `${key}${show(value)}`));
  return element(
    "article",
    title,
    element("p.quiet", entry?.title && `${name} `, reportLink(entry)),
    toolchainOf(cell),
    element("p.verdict", mark(cell.mark), cell.mark.words),
    cell.olderRun && element("p.alarm", `This run left the cell out. The result is from run ${cell.olderRun}.`),
    cell.schemaOnly && element("p.alarm", "Schema only: a recorded schema stood in for a provider, whose own code did not run."),
    facts([
      ["Expected", cell.expected],
      ["Observed", cell.observed ?? "No result was recorded: the run was interrupted, or a shard is missing."],
      ["Mismatch", cell.mismatches?.join("\n")],
      ["Note", cell.note],
      ["Steps", cell.steps],
      ["Stand-ins", cell.standIns?.join("\n")],
      ["Refused", cell.refused?.join("\n")],
      ["Before", cell.was],
      ["Context", cell.causes?.join("\n")],
    ]),
    section("Diagnostics", (cell.diagnostics ?? []).map(diagnostic)),
    cell.moreDiagnostics && element("p.quiet", `and ${cell.moreDiagnostics} more, in report.json`),
    section("Outputs", listing(cell.outputs, (value) => ` = ${JSON.stringify(value)}`)),
    section("Actions", listing(cell.actions, (action) => `: ${action}`)),
    section("Tests", listing(cell.tests, (status) => `: ${status}`)),
    section("Printed", cell.printed ? [element("pre", cell.printed)] : []),
    entry?.node.querySelector(".reproduction")?.cloneNode(true),
    section("Repeat it", cell.repeat ? repeat(cell.repeat.join(cell.own)) : []),
    section("History, oldest first", cell.strip ? [strip(cell.strip)] : []),
    section("Builds", (cell.builds ?? []).map(build)),
    cell.runtime && element("p.quiet", `Runtime: ${cell.runtime}, ${cell.seconds.toFixed(2)} s`),
    section("Commands", (cell.commands ?? []).map((c) => element("pre", `$ ${c.command}\n${c.output}`.trim()))),
  );
}

function showCell(cell) {
  openCell = cell ?? null;
  if (!cell) return dialog.close();
  dialog.querySelector("article").replaceWith(details(cell));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// A drag that selects text also ends in a click, so both its ends must lie outside the panel.
let pressedOutside = false;
dialog.addEventListener("pointerdown", (event) => (pressedOutside = event.target === dialog));
dialog.addEventListener("pointerup", (event) => (pressedOutside &&= event.target === dialog));
dialog.addEventListener("click", () => pressedOutside && dialog.close());
