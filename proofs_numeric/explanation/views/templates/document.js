// Every number is in the page already. This only chooses which are hidden.
const nodes = [...document.querySelectorAll(".tree button")];
const slider = document.getElementById("eta");
const idOf = (node) => node.getAttribute("aria-controls");
const parentOf = (id) => id.slice(0, id.lastIndexOf("-"));
const depthOf = (node) => idOf(node).split("-").length;
const chosenNode = () => nodes.find((node) => node.getAttribute("aria-pressed") === "true");

function choose(chosen) {
  for (const node of nodes) {
    node.setAttribute("aria-pressed", node === chosen);
    node.tabIndex = node === chosen ? 0 : -1;
    document.getElementById(idOf(node)).hidden = node !== chosen;
  }
  for (const edge of document.querySelectorAll(".tree path")) {
    edge.classList.toggle("taken", `${idOf(chosen)}-`.startsWith(`${edge.dataset.to}-`));
  }
  chosen.focus({ preventScroll: true });
  chosen.scrollIntoView({ block: "nearest", inline: "nearest" });
  const explorer = chosen.closest(".explorer");
  if (explorer.offsetHeight <= innerHeight) explorer.scrollIntoView({ block: "nearest" });
}

function neighbour(node, key) {
  const column = nodes.filter((other) => depthOf(other) === depthOf(node));
  return {
    ArrowLeft: nodes.find((other) => idOf(other) === parentOf(idOf(node))),
    ArrowRight: nodes.find((other) => parentOf(idOf(other)) === idOf(node)),
    ArrowUp: column[column.indexOf(node) - 1],
    ArrowDown: column[column.indexOf(node) + 1],
  }[key];
}

function showRate() {
  for (const part of document.querySelectorAll("[data-rate]")) {
    part.toggleAttribute("hidden", part.dataset.rate !== slider.value);
  }
  slider.setAttribute("aria-valuetext", document.querySelector(".readout:not([hidden]) .eta").textContent);
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top < 0.7 * innerHeight && bottom > 0.3 * innerHeight;
}

// The arrow keys act on whichever of the tree and the slider is in view. A key that has nowhere to go scrolls.
document.addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || event.ctrlKey || event.shiftKey || !slider) return;
  const next = isInView(document.querySelector(".explorer")) && neighbour(chosenNode(), event.key);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (next) {
    event.preventDefault();
    choose(next);
  } else if (step && isInView(slider.closest("section"))) {
    event.preventDefault();
    slider.stepUp(step);
    showRate();
  }
});

// A link may lead to a node of the tree, or into a proof that is folded away.
function follow(anchor) {
  const node = nodes.find((each) => idOf(each) === anchor);
  if (node) choose(node);
  document.getElementById(anchor)?.closest("details")?.setAttribute("open", "");
  return node;
}
for (const link of document.links) {
  link.addEventListener("click", (event) => follow(link.hash.slice(1)) && event.preventDefault());
}
for (const node of nodes) node.addEventListener("click", () => choose(node));
if (slider) {
  const frame = chosenNode().closest(".scrolls");
  frame.scrollLeft = chosenNode().offsetLeft - frame.clientWidth / 2;
  slider.addEventListener("input", showRate);
  showRate();
}
