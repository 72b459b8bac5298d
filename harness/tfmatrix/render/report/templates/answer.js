// Which known bugs hit the versions that the reader picked.
const versions = byId("versions");

// A pick maps "engine", and the names of providers, to releases as a cell's id has them.
const releasesOf = (cell) =>
  cell.releases.map(([name, version], index) => (index ? [name, version] : ["engine", `${name}-${version}`]));
const fits = (cell, pick, only) =>
  releasesOf(cell).every(([name, own]) => (only && !only.includes(name)) || (pick.get(name) ?? own) === own);
const withEvidence = (found, ...kinds) => found.findLast((cell) => kinds.includes(cell.evidence));

// A cell without the bug speaks for other toolchains only if its own has the bug with other deciding releases.
function clears(cell, all, deciding) {
  const rest = new Map(releasesOf(cell).filter(([name]) => !deciding.includes(name)));
  return cell.evidence === "free" && all.some((other) => other.evidence === "bug" && fits(other, rest));
}

// "hit", "depends", "unknown", "lacks" or "free" for one variant, with the cell that shows it.
function ofVariant(all, deciding, pick) {
  const here = all.filter((cell) => fits(cell, pick) && cell.evidence !== "skipped");
  const open = deciding.filter((name) => !pick.has(name));
  const bug = withEvidence(here, "bug");
  const seen = withEvidence(all, "bug");
  const depends = { state: "depends", remark: `Pick your ${open.join(" and ")} release to know.` };
  if (bug) return open.length ? { ...depends, cell: bug } : { state: "hit", cell: bug };
  const unsure = withEvidence(here, "unclear", "unrun");
  if (unsure) return { state: "unknown", cell: unsure, remark: `${unsure.toolchain}: ${unsure.mark.words}.` };
  if (here.length) {
    // Free of it only if the releases that have the bug elsewhere were tried here too.
    const tried = (cell) => here.some((own) => fits(own, new Map(releasesOf(cell)), open));
    const untried = open.length > 0 && all.find((cell) => cell.evidence === "bug" && !tried(cell));
    const cell = withEvidence(here, "free") ?? here.at(-1);
    if (untried && fits(untried, pick, deciding)) return { ...depends, cell: untried };
    return cell.evidence === "free" ? { state: "free", cell } : { state: "lacks", cell, remark: `${cell.toolchain} lacks the feature.` };
  }
  const near = open.length ? [] : all.filter((cell) => fits(cell, pick, deciding));
  const nearBug = withEvidence(near, "bug");
  if (nearBug && !withEvidence(near, "free")) {
    return { state: "hit", cell: nearBug, remark: `Not run on exactly your versions; seen on ${nearBug.toolchain}.` };
  }
  const skipped = all.find((cell) => fits(cell, pick));
  const freeOn = !nearBug && !skipped && near.findLast((cell) => clears(cell, all, deciding));
  if (freeOn) return { state: "unknown", freeOn, remark: `Not run on exactly your versions; it does not show on ${freeOn.toolchain}.` };
  const remark = skipped ? `Not run: ${skipped.observed}` : "Not run on your versions.";
  return open.length && seen && !skipped ? { ...depends, cell: seen } : { state: "unknown", cell: skipped, remark };
}

function ofCase(entry, pick) {
  const variants = [...Map.groupBy(entry.cells, (cell) => cell.variant)].map(([name, all]) => ({
    ...ofVariant(all, entry.deciding[name], pick),
    // A variant that is nowhere in doubt is a control: it cannot clear a release, nor need it run on all.
    telling: Boolean(withEvidence(all, "bug", "unclear", "unrun")),
  }));
  const telling = variants.some((variant) => variant.telling) ? variants.filter((v) => v.telling) : variants;
  // A variant with no sign either way comes before one that was free of the bug on another toolchain.
  telling.sort((a, b) => Boolean(a.freeOn) - Boolean(b.freeOn));
  return ["hit", "depends", "unknown", "lacks", "free"].map((state) => telling.find((v) => v.state === state)).find(Boolean);
}

// Each group's heading, and whether it starts open.
const GROUPS = {
  brought: ["The upgrade brings", true],
  likelyBrought: ["The upgrade probably brings", true],
  lost: ["The upgrade loses a feature", true],
  mended: ["The upgrade mends", true],
  likelyMended: ["The upgrade probably mends", true],
  ahead: ["Hit you after the upgrade, and not known before it", true],
  unproven: ["Hit you now, and not known after the upgrade", true],
  stays: ["Hit you before and after", false],
  hit: ["Known bugs that hit you", true],
  depends: ["Depend on a release that you have not picked", false],
  unknown: ["Not known: not run on your versions, or not clear", false],
  lacks: ["Need a feature that the release does not have", false],
  free: ["Do not hit you", false],
};

function ofUpgrade(before, after) {
  if (after.state === "hit") {
    if (before.freeOn) return { ...after, state: "likelyBrought", remark: after.remark ?? before.remark };
    return { ...after, state: { hit: "stays", free: "brought", lacks: "brought" }[before.state] ?? "ahead" };
  }
  if (after.state === "lacks") return before.state === "free" ? { ...after, state: "lost" } : after;
  if (before.state === "depends" && after.state === "free") return { ...before, remark: "If it hits you now, the upgrade mends it." };
  if (before.state !== "hit") return after;
  if (after.freeOn) return { ...after, cell: after.freeOn, state: "likelyMended" };
  return after.state === "free" ? { ...after, state: "mended" } : { ...after, state: "unproven" };
}

function finding(entry, { cell, remark }, engines) {
  const title = element("button.link", entry.title || entry.name);
  title.addEventListener("click", () => revealCase(entry));
  const sign = cell ? element(`button.mark.${cell.mark.name}`, cell.mark.symbol) : element("span.mark.plain");
  if (cell) {
    sign.dataset.cells = cell.number;
    sign.title = sign.ariaLabel = `${cell.toolchain}: ${cell.mark.words}`;
  }
  const own = entry.ranges.filter(([, , names]) => names.some((name) => engines.includes(name)));
  const ranges = (own.length ? own : entry.ranges).map(([variants, text]) =>
    element("p.ranges", variants && element("i", `${variants}: `), text),
  );
  const remarks = [remark, cell?.schemaOnly && "Schema only.", cell?.emulated && "Against an emulated cloud."];
  return element("li", sign, element("div", element("p", title), ranges, element("p.ranges.quiet", remarks.filter(Boolean).join(" "))));
}

function picks() {
  const [before, after] = [new Map(), new Map()];
  for (const pair of versions.querySelectorAll(".pair")) {
    const [from, to] = pair.querySelectorAll("select");
    const name = pair.dataset.provider ?? "engine";
    if (from.value) before.set(name, from.value);
    if (from.value) after.set(name, to.value || from.value);
    to.disabled = !from.value;
  }
  return [before, after];
}

function gist(count, upgrading) {
  const size = (...names) => names.reduce((sum, name) => sum + (count[name]?.length ?? 0), 0);
  const open = size("depends", "unknown", "unproven");
  const rest = open ? ` For ${counted(open, "more case")}, it is not known.` : "";
  if (!upgrading) return [element("b", `${counted(size("hit"), "known bug")} ${size("hit") === 1 ? "hits" : "hit"} you.`), rest];
  const others = size("stays", "ahead");
  const first = `The upgrade mends ${counted(size("mended"), "known bug")} and brings ${size("brought")}.`;
  return [
    element("b", first),
    size("likelyMended", "likelyBrought") > 0 &&
      ` Going by runs on other versions, it probably mends ${size("likelyMended")} more and brings ${size("likelyBrought")} more.`,
    size("lost") > 0 && ` It loses ${counted(size("lost"), "feature")}.`,
    others > 0 && ` After it, ${others} more ${others === 1 ? "hits" : "hit"} you.`,
    rest,
  ];
}

function answer() {
  const [before, after] = picks();
  if (!before.size) return byId("answer").replaceChildren();
  const upgrading = [...before].some(([name, release]) => after.get(name) !== release);
  const engines = [before, after].map((pick) => pick.get("engine")?.split("-")[0]);
  const found = {};
  for (const entry of cases.values()) {
    const now = ofCase(entry, before);
    const result = upgrading ? ofUpgrade(now, ofCase(entry, after)) : now;
    (found[result.state] ??= []).push(finding(entry, result, engines));
  }
  const groups = Object.entries(GROUPS).filter(([name]) => found[name]).map(([name, [heading, open]]) => {
    const summary = element("summary", `${heading} `, element("span.count", String(found[name].length)));
    const group = Object.assign(element("details", summary, element("ul", found[name])), { open });
    group.dataset.group = name;
    return group;
  });
  byId("answer").replaceChildren(element("p.gist", gist(found, upgrading)), ...groups);
}

function addProvider(name) {
  const field = (label, key, empty) => {
    const select = element("select", new Option(empty, ""), data.providers[name].map((text) => new Option(text)));
    return element("label", label, Object.assign(select, { name: key }));
  };
  if (!versions.elements[`from.${name}`]) {
    const pair = element("div.pair", field(name, `from.${name}`, "Pick a release"), field(`${name} upgrading to`, `to.${name}`, "No change"));
    pair.dataset.provider = name;
    byId("providers").append(pair);
  }
  return versions.elements[`from.${name}`];
}

byId("add").addEventListener("change", ({ target }) => {
  if (target.value) addProvider(target.value).focus();
  target.value = "";
});
