// Lists the episodes and shows one at a time. Text enters the page only as text nodes.
// Transcripts stay compressed in their packs, and long messages stay out of the page, until they are opened.
"use strict";

const BATCH = 100;
const [filters, list, more, pane, shown] = ["filters", "episodes", "more", "episode", "shown"].map((id) =>
  document.getElementById(id),
);
const episodes = JSON.parse(document.getElementById("index").textContent);
let matching = [];
let chosen = null;
let lastPack = { number: null, content: null };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const badge = (episode) => element("span", `verdict ${episode.verdict}`, episode.verdict);

function unpack(number) {
  if (lastPack.number !== number) {
    const bytes = Uint8Array.from(atob(document.getElementById(`pack-${number}`).textContent), (c) => c.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    lastPack = { number, content: new Response(stream).json() };
  }
  return lastPack.content;
}

function message({ role, label, text, folded }) {
  if (!folded) return element("div", `message ${role}`, element("h4", "", label), element("pre", "", text));
  const size = `${text.length.toLocaleString("en")} characters`;
  const details = element("details", `message ${role}`, element("summary", "", `${label} · ${size}`));
  details.addEventListener("toggle", () => details.append(element("pre", "", text)), { once: true });
  return details;
}

function side(title, lines) {
  const items = lines.length ? lines.map((line) => element("p", "", line)) : [element("p", "muted", "Nothing")];
  return element("div", title.toLowerCase(), element("h4", "", title), ...items);
}

async function show(episode) {
  chosen = episode;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  list.children[matching.indexOf(episode)]?.setAttribute("aria-current", "true");
  if (!episode) return pane.replaceChildren(element("p", "muted", "No episode matches these filters."));
  const pack = await unpack(episode.pack);
  if (chosen !== episode) return;
  const detail = pack.details[episode.place];
  const reasons = detail.reasons.map(([code, text]) => element("li", "", element("code", "", code), text));
  const parts = [
    element("h3", "", episode.name, badge(episode), element("small", "", detail.notes.join(" · "))),
    element("p", "", episode.instruction),
    detail.context && element("p", "muted", detail.context),
    reasons.length && element("ul", "reasons", ...reasons),
    detail.expected.length + detail.actual.length &&
      element("div", "sides", side("Expected", detail.expected), side("Actual", detail.actual)),
    ...[...pack.prompts[episode.place], ...detail.messages].map(message),
  ];
  pane.replaceChildren(...parts.filter(Boolean));
  pane.scrollTop = 0;
}

function listMore() {
  for (const episode of matching.slice(list.children.length, list.children.length + BATCH)) {
    const note = episode.verdict === "failed" ? episode.reasons.join(", ") : episode.instruction;
    const button = element("button", "", element("b", "", episode.name), badge(episode), element("small", "", note));
    button.addEventListener("click", () => show(episode));
    list.append(button);
  }
  more.hidden = list.children.length === matching.length;
}

function applyFilters() {
  const { family, verdict, reason, search } = Object.fromEntries(new FormData(filters));
  const words = search.trim().toLowerCase();
  matching = episodes.filter(
    (episode) =>
      (!family || episode.family === family) &&
      (!verdict || episode.verdict === verdict || (verdict === "unsafe" && episode.unsafe)) &&
      (!reason || episode.reasons.includes(reason)) &&
      `${episode.name} ${episode.instruction}`.toLowerCase().includes(words),
  );
  shown.textContent = `${matching.length.toLocaleString("en")} of ${episodes.length.toLocaleString("en")}`;
  list.replaceChildren();
  list.parentElement.scrollTop = 0;
  listMore();
  show(matching[0]);
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", listMore);
list.addEventListener("keydown", (event) => {
  const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  if (!step) return;
  event.preventDefault();
  if (!event.target.nextElementSibling) listMore();
  event.target[step]?.focus();
  event.target[step]?.click();
});
for (const button of document.querySelectorAll("[data-filter]")) {
  button.addEventListener("click", () => {
    filters.reset();
    filters.elements[button.dataset.filter].value = button.value;
    applyFilters();
    filters.scrollIntoView();
  });
}
applyFilters();
