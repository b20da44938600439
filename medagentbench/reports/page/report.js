// Lists the episodes and shows one at a time. Text enters the page only as text nodes.
// The address holds the filters and the open episode, so that it can be reloaded, shared and gone back to.
"use strict";

const BATCH = 100;
const WORD = /[\p{L}\p{N}_]+(?:[.-][\p{L}\p{N}_]+)*/gu;
const [filters, list, more, pane, shown, clear] = ["filters", "episodes", "more", "episode", "shown", "clear"].map(
  (id) => document.getElementById(id),
);
const { episodes, titles, meanings } = JSON.parse(document.getElementById("index").textContent);
const lastPacks = {};
let matching = [];
let chosen = null;
let filterings = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

// A pack is whole once the browser has read on past it.
function loaded(id) {
  return new Promise((resolve) => {
    const observer = new MutationObserver(check);
    function check() {
      const pack = document.getElementById(id);
      if (!pack?.nextElementSibling) return;
      observer.disconnect();
      resolve(pack);
    }
    observer.observe(document.body, { childList: true });
    check();
  });
}

async function decode(id) {
  const text = atob((await loaded(id)).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

// The last pack of each sort stays open.
function unpack(id) {
  const sort = id.split("-")[0];
  if (lastPacks[sort]?.id !== id) lastPacks[sort] = { id, content: decode(id) };
  return lastPacks[sort].content;
}

const partsAt = async ([id, place]) => (await unpack(id)).map((column) => column[place]);

// One episode

const label = (className, text) => element("span", `verdict ${className}`, text);
const badges = (episode) =>
  element("span", "badges", episode.unsafe && label("unsafe", "unsafe"), label(episode.verdict, episode.verdict));
const section = (className, title, ...children) => element("section", className, element("h4", "", title), ...children);
const fold = (className, title, ...children) => element("details", className, element("summary", "", title), ...children);

function code(name) {
  const node = element("code", "code", name);
  node.title = meanings[name] ?? "";
  return node;
}

function message({ role, label, text, folded }) {
  const body = element("pre", "", text);
  if (!folded) return element("div", `message ${role}`, element("h4", "", label), body);
  return fold(`message ${role}`, `${label} · ${text.length.toLocaleString("en")} characters`, body);
}

function reasonList(reasons) {
  const item = ([name, text]) => element("li", "", code(name), text);
  const [counted, undone] = [true, false].map((kept) => reasons.filter((reason) => reason[2] === kept).map(item));
  return [
    counted.length && element("ul", "reasons", counted),
    undone.length && fold("undone", "Left undone when it overflowed", element("ul", "reasons", undone)),
  ];
}

function sides({ expected, actual }) {
  const side = (title, lines) => {
    const items = lines.length ? lines.map((line) => element("p", "", line)) : element("p", "muted", "Nothing");
    return element("div", title.toLowerCase(), element("h4", "", title), items);
  };
  if (expected.length + actual.length) return element("div", "sides", side("Expected", expected), side("Actual", actual));
}

function order({ title, finding, columns, rows }) {
  const row = ([name, texts, mark]) => {
    const cells = texts.map((text, at) => {
      const isMarked = mark && (at === texts.length - 1 || (mark === "wrong" && columns[at] === "Expected"));
      return element("td", "", isMarked ? element("mark", "", text || "none") : text || "–");
    });
    return element("tr", mark, element("th", "", name, mark && element("small", "", ` ${mark}`)), cells);
  };
  const head = element("tr", "", ["", ...columns].map((name) => element("th", "", name)));
  const caption = element("p", "", finding && label(finding === "right" ? "passed" : "failed", finding), title);
  const table = element("table", "", element("thead", "", head), element("tbody", "", rows.map(row)));
  return element("div", "order", caption, table);
}

function patient({ id, name, checks }) {
  const met = checks.filter((check) => check.passed).length;
  const item = (check) => {
    const sign = label(check.passed ? "passed" : "failed", check.passed ? "✓" : "✗");
    const why = !check.passed && [" ", code(check.code), check.text];
    return element("li", "", sign, element("span", "", element("b", "", check.name), why));
  };
  const tally = label(met === checks.length ? "passed" : "failed", `${met} of ${checks.length} checks met`);
  const node = fold("patient", [element("b", "", name || id), name && ` ${id} `, tally], element("ul", "", checks.map(item)));
  node.open = met < checks.length;
  return node;
}

function timeline(acts, patients) {
  if (!acts.length) return element("p", "muted", "The agent did nothing.");
  const names = new Map(patients.map(({ id, name }) => [id, name]));
  const item = (act) =>
    element("li", "", element("b", "", names.get(act.patient) || act.patient), " ", act.text, " ", act.code && code(act.code));
  const moments = [...Map.groupBy(acts, (act) => act.time)].map(([time, together]) =>
    element("li", "", element("time", "", time), element("ul", "", together.map(item))),
  );
  return element("ol", "", moments);
}

function findingsOf(episode, found) {
  const notes = [titles[episode.family], ...found.notes].join(" · ");
  const { saved, patients, orders } = found;
  const byPatient = found.acts && [
    section("checks", "Checks by patient", patients.map(patient)),
    section("timeline", "Timeline of acts", timeline(found.acts, patients)),
    sides(found) && fold("", "Expected and actual, as lists", sides(found)),
  ];
  return [
    element("h3", "", episode.name, badges(episode), element("small", "", notes)),
    element("p", "", found.instruction),
    found.context && element("p", "muted", found.context),
    reasonList(found.reasons),
    orders.length && section("orders", "Writes", orders.map(order)),
    byPatient || sides(found),
    saved && fold("saved", "The verdict as it was saved", saved.reasons.map((text) => element("p", "", text)), sides(saved)),
  ].flat();
}

async function show(episode) {
  chosen = episode;
  const earlier = list.querySelector("[aria-current]");
  earlier?.removeAttribute("aria-current");
  earlier?.setAttribute("tabindex", "-1");
  if (!episode) return pane.replaceChildren(element("p", "muted", "No episode matches these filters."));
  const place = matching.indexOf(episode);
  while (list.children.length <= place) listMore();
  const row = list.children[place];
  row.setAttribute("aria-current", "true");
  row.tabIndex = 0; // The list is one stop for the Tab key. Arrows move within it.
  const [found] = await partsAt(episode.findings);
  if (chosen !== episode) return;
  const waiting = element("p", "muted", "Loading…");
  pane.replaceChildren(...findingsOf(episode, found).filter(Boolean), section("transcript", "Transcript", waiting));
  pane.scrollTop = 0;
  const messages = await partsAt(episode.transcript);
  if (waiting.isConnected) waiting.replaceWith(...messages.flat().map(message));
}

// The list, its filters and the address

function listMore() {
  for (const episode of matching.slice(list.children.length, list.children.length + BATCH)) {
    const note = episode.verdict === "failed" ? episode.reasons.join(", ") : episode.request;
    const title = titles[episode.family] !== episode.family && element("span", "muted", ` ${titles[episode.family]}`);
    const name = element("span", "name", element("b", "", episode.name), title);
    const button = element("button", "", name, badges(episode), element("small", "", note));
    button.tabIndex = -1;
    button.addEventListener("click", () => choose(episode));
    list.append(button);
  }
  more.hidden = list.children.length === matching.length;
}

const chosenFilters = () => [...new FormData(filters)].filter(([, value]) => value);

function remember(replacing) {
  const address = `#${new URLSearchParams([...chosenFilters(), ...(chosen ? [["episode", chosen.name]] : [])])}`;
  if (address !== location.hash) history[replacing ? "replaceState" : "pushState"](null, "", address);
}

function choose(episode, replacing = false) {
  show(episode);
  remember(replacing);
}

// Returns false if later filters have taken over.
async function applyFilters(name) {
  const turn = ++filterings;
  const { family, level, verdict, reason, search = "" } = Object.fromEntries(chosenFilters());
  const terms = search.toLowerCase().match(WORD) ?? [];
  const words = terms.length && (await unpack("words"));
  if (turn !== filterings) return false;
  const has = (episode, at, term) =>
    words[at].includes(term) || `${episode.name} ${titles[episode.family]}`.toLowerCase().includes(term);
  matching = episodes.filter(
    (episode, at) =>
      (!family || episode.family === family) &&
      (!level || episode.level === level) &&
      (!verdict || episode.verdict === verdict || (verdict === "unsafe" && episode.unsafe)) &&
      (!reason || episode.reasons.includes(reason)) &&
      terms.every((term) => has(episode, at, term)),
  );
  shown.textContent = `${matching.length.toLocaleString("en")} of ${episodes.length.toLocaleString("en")}`;
  clear.disabled = !chosenFilters().length;
  list.replaceChildren();
  list.parentElement.scrollTop = 0;
  listMore();
  show(matching.find((episode) => episode.name === name) ?? matching[0]);
  return true;
}

async function filtersChanged(replacing = false) {
  if (await applyFilters()) remember(replacing);
}

async function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const field of filters.querySelectorAll("[name]")) {
    field.value = asked.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  await applyFilters(asked.get("episode"));
  if (!asked.size) return;
  list.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  filters.scrollIntoView();
}

function focusList() {
  (list.querySelector("[aria-current]") ?? pane).focus({ preventScroll: true });
  filters.scrollIntoView();
}

// A search is one step back, however many keys it took.
filters.addEventListener("input", ({ target }) =>
  filtersChanged(target.name === "search" && new URLSearchParams(location.hash.slice(1)).has("search")),
);
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  focusList();
});
clear.addEventListener("click", async () => {
  filters.reset();
  await filtersChanged();
  focusList();
});
more.addEventListener("click", listMore);
list.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  choose(matching[matching.indexOf(chosen) + step] ?? chosen, true);
  list.querySelector("[aria-current]").focus();
});
for (const button of document.querySelectorAll("[data-filter]")) {
  button.addEventListener("click", async () => {
    filters.reset();
    filters.elements[button.dataset.filter].value = button.value;
    await filtersChanged();
    focusList();
  });
}
addEventListener("popstate", followAddress);

// Paper can't be unfolded. Prompts and long pages are printed only if they are open.
addEventListener("beforeprint", () => {
  const folds = pane.querySelectorAll("details:is(.patient, .assistant, .undone):not([open])");
  for (const each of folds) each.open = true;
  addEventListener("afterprint", () => folds.forEach((each) => (each.open = false)), { once: true });
});

history.scrollRestoration = "manual";
followAddress().then(() => unpack("words"));
