// Every number is in the page already. This only chooses which are hidden.
const nodes = [...document.querySelectorAll(".tree button")];
const idOf = (node) => node.getAttribute("aria-controls");
const parentOf = (id) => id.slice(0, id.lastIndexOf("-"));
const depthOf = (node) => idOf(node).split("-").length;

function choose(chosen) {
  for (const node of nodes) {
    node.setAttribute("aria-pressed", node === chosen);
    node.tabIndex = node === chosen ? 0 : -1;
    document.getElementById(idOf(node)).hidden = node !== chosen;
  }
  for (const edge of document.querySelectorAll(".tree path")) {
    edge.classList.toggle("taken", `${idOf(chosen)}-`.startsWith(`${edge.dataset.to}-`));
  }
  chosen.focus();
}

function neighbour(node, key) {
  const column = nodes.filter((other) => depthOf(other) === depthOf(node));
  return {
    ArrowLeft: nodes.find((other) => idOf(other) === parentOf(idOf(node))) ?? node,
    ArrowRight: nodes.find((other) => parentOf(idOf(other)) === idOf(node)) ?? node,
    ArrowUp: column[column.indexOf(node) - 1] ?? node,
    ArrowDown: column[column.indexOf(node) + 1] ?? node,
    Home: nodes[0],
  }[key];
}

for (const node of nodes) {
  node.addEventListener("click", () => choose(node));
  node.addEventListener("keydown", (event) => {
    const next = !event.altKey && !event.metaKey && neighbour(node, event.key);
    if (next) {
      event.preventDefault();
      choose(next);
    }
  });
}

const slider = document.getElementById("eta");
function showRate() {
  for (const part of document.querySelectorAll("[data-rate]")) {
    part.toggleAttribute("hidden", part.dataset.rate !== slider.value);
  }
  slider.setAttribute("aria-valuetext", document.querySelector(".readout:not([hidden]) .eta").textContent);
}
slider.addEventListener("input", showRate);
showRate();
