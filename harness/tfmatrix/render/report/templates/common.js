"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const cases = new Map(data.cases.map((entry) => [entry.name, { ...entry, cells: [] }]));
const cells = data.cells.map(([story, toolchain, seconds], number) => {
  const cell = { ...data.pool[story], ...data.pool[toolchain], seconds, number };
  cell.id = `${cell.case}/${cell.variant}/${cell.own}`;
  if (!cell.module) cases.get(cell.case).cells.push(cell);
  return cell;
});
const cellsOf = (button) => button.dataset.cells.trim().split(" ").map((number) => cells[number]);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes: nothing from a result is ever parsed as HTML.
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}
const mark = ({ name, symbol }) => element(`span.mark.${name}`, symbol);
const reportLink = (entry) =>
  entry?.link && Object.assign(element("a", "The\u00a0report\u00a0↗"), { href: entry.link, rel: "noreferrer" });
