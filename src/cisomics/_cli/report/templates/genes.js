// The table of genes. Only one page of rows is ever in the document, and users' text only goes into textContent.
"use strict";
(() => {
  const PAGE = 25;
  const SHADES = new Map([
    ["hyper", "up"], ["positive", "up"], ["worse", "up"], ["hypo", "down"], ["negative", "down"], ["better", "down"],
    ["dual", "both"], ["wrong direction", "odd"],
  ]);
  const short = (value) => (Math.abs(value) < 10 ? value.toPrecision(2) : String(Number(value.toPrecision(3))));
  const TEXTS = {
    count: (value) => value.toLocaleString("en"),
    share: (value) => `${Math.round(100 * value)}%`,
    effect: (value, label) => (label === "no effect" ? "–" : (value > 0 ? "+" : "") + short(value) + (label === "wrong direction" ? " (not called)" : "")),
    ratio: (value) => short(value),
    sets: (value, label) => label ?? "–",
    gene: (value, label) => label,
    label: (value, label) => label,
  };
  const byId = (id) => document.getElementById(id);
  const columns = JSON.parse(byId("gene-columns").textContent);
  const names = columns.find((column) => column.form === "gene").labels.map((name) => name.toLowerCase());
  const collator = new Intl.Collator("en", { numeric: true });
  const isNumber = (column) => ["count", "share", "effect", "ratio"].includes(column.form);
  const startsGroup = (place) => place > 0 && columns[place].group !== columns[place - 1].group;
  let order = names.map((_, row) => row), matching = order, first = 0;

  function add(parent, tag, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    return element;
  }

  function align(cell, place) {
    cell.classList.toggle("number", isNumber(columns[place]));
    cell.classList.toggle("first", startsGroup(place));
  }

  function draw() {
    const body = byId("evidence").tBodies[0], rows = matching.slice(first, first + PAGE);
    body.replaceChildren();
    for (const row of rows) {
      const line = add(body, "tr");
      columns.forEach((column, place) => {
        const value = column.values?.[row], label = column.labels?.[row];
        const isTested = (column.values ?? column.labels)[row] !== null;
        const cell = add(line, "td", isTested ? TEXTS[column.form](value, label) : "");
        align(cell, place);
        if (column.form === "gene") cell.classList.add("gene");
        else if (column.form !== "sets") {
          if (SHADES.has(label)) cell.classList.add(SHADES.get(label));
          cell.title = isTested ? (label ?? "") : "not tested";
        }
      });
    }
    const [from, to, total] = [first + 1, first + rows.length, matching.length].map(TEXTS.count);
    byId("shown").textContent = rows.length ? `${from} to ${to} of ${total}` : "No gene matches";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= matching.length;
  }

  // One word may be part of a name, and an exact match comes first. Several words are a list of whole names.
  function search() {
    const text = byId("search").value.trim().toLowerCase();
    const words = new Set([text, ...text.split(/[\s,;]+/)]);
    const exact = order.filter((row) => words.has(names[row]));
    matching = exact.concat(order.filter((row) => !words.has(names[row]) && names[row].includes(text)));
    first = 0;
    draw();
  }

  // Untested genes come last in either direction, and ties keep their rank.
  function sort(column, heading) {
    const keys = column.values ?? column.labels, current = heading.getAttribute("aria-sort");
    const isRising = current ? current === "descending" : !column.values || column.form === "count";
    const compare = column.values ? (a, b) => a - b : collator.compare;
    order = names.map((_, row) => row).sort((a, b) => {
      if (keys[a] === null || keys[b] === null) return (keys[a] === null) - (keys[b] === null);
      return (isRising ? 1 : -1) * compare(keys[a], keys[b]);
    });
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
    search();
  }

  const groups = add(byId("evidence").tHead, "tr"), titles = add(byId("evidence").tHead, "tr");
  columns.forEach((column, place) => {
    if (place === 0 || startsGroup(place)) {
      const group = add(groups, "th", column.group);
      group.colSpan = columns.filter((other) => other.group === column.group).length;
      group.classList.toggle("first", place > 0);
    }
    const heading = add(titles, "th");
    heading.scope = "col";
    align(heading, place);
    add(heading, "button", column.title).type = "button";
    heading.addEventListener("click", () => sort(column, heading));
  });
  titles.firstChild.setAttribute("aria-sort", "ascending");
  byId("search").addEventListener("input", search);
  for (const [id, step] of [["previous", -PAGE], ["next", PAGE]]) {
    byId(id).addEventListener("click", () => {
      first += step;
      draw();
    });
  }
  search();
})();
