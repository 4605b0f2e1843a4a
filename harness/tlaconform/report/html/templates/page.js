"use strict";
const all = (root, selector) => [...root.querySelectorAll(selector)];

// The item that a key moves to, or nothing if it is not such a key.
function moved(items, current, key) {
  const at = items.indexOf(current), last = items.length - 1;
  const next = Math.min(at + 1, last), previous = Math.max(at - 1, 0);
  const to = { ArrowDown: next, ArrowRight: next, ArrowUp: previous, ArrowLeft: previous, Home: 0, End: last };
  return items[to[key]];
}

function onMove(element, items, current, go) {
  element.addEventListener("keydown", (event) => {
    const item = event.altKey || event.metaKey ? null : moved(items, current(), event.key);
    if (item) {
      event.preventDefault();
      go(item);
    }
  });
}

function chooseState(graph, node) {
  for (const each of all(graph, ".node")) each.classList.toggle("chosen", each === node);
  for (const edge of all(graph, ".edge")) {
    edge.classList.toggle("chosen", edge.dataset.from === node?.dataset.state);
  }
  graph.querySelector("output").textContent = node?.querySelector("title").textContent ?? "";
  if (node) centre(graph.querySelector(".canvas"), node);
}

function centre(pane, item) {
  const outer = pane.getBoundingClientRect(), inner = item.getBoundingClientRect();
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += inner.left - outer.left - outer.width / 2;
  }
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

function chooseStep(tabs, tab) {
  for (const each of tabs) {
    each.setAttribute("aria-selected", each === tab);
    each.tabIndex = each === tab ? 0 : -1;
    document.getElementById(each.getAttribute("aria-controls")).hidden = each !== tab;
  }
  tab.focus();
  const graph = tab.closest(".card").querySelector(".graph");
  if (graph) chooseState(graph, graph.querySelector(`[data-steps~="${tab.dataset.step}"]`));
}

for (const list of all(document, "[role=tablist]")) {
  const tabs = all(list, "[role=tab]");
  for (const tab of tabs) tab.addEventListener("click", () => chooseStep(tabs, tab));
  onMove(list, tabs, () => document.activeElement, (tab) => chooseStep(tabs, tab));
}

for (const graph of all(document, ".graph")) {
  const nodes = all(graph, ".node"), choose = (node) => chooseState(graph, node);
  for (const node of nodes) node.addEventListener("click", () => choose(node));
  onMove(graph, nodes, () => graph.querySelector(".node.chosen"), choose);
}

// A long trace and a wide graph open at the failure.
for (const card of all(document, ".card")) {
  const reveal = () => {
    for (const item of all(card, "[aria-selected=true], .edge.fails.trace, .node.faulty")) {
      centre(item.closest(".steps, .canvas"), item);
    }
  };
  card.addEventListener("toggle", reveal);
  if (card.open) reveal();
}

document.getElementById("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
