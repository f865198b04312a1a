// Every table with a <thead> can be downloaded, sorted, and if it is long filtered. No table needs to ask for it.
const { element, button, wordsOf, download, digits } = globalThis.reportgen;

const FEWEST_TO_SORT = 3;
const FEWEST_TO_FILTER = 11;
const FIRST_ROWS = 20;
const collator = new Intl.Collator("en", { numeric: true });

const bare = (text) => text.replaceAll("−", "-").replace(/(\d),(?=\d{3})/g, "$1");
const asNumber = (text) => (/^[−+]?[\d,.]+%?$/.test(text) ? bare(text) : text);
const isPlot = (cell) => cell.matches(".plot");

/** A cell's text, and apart from it the ends of the interval that a figure has in small print. */
function partsOf(cell) {
  if (cell.dataset.value) return [cell.dataset.value];
  if (cell.matches(".grid tbody td")) return [wordsOf(cell) || "0"];
  const [text, small] = [wordsOf(cell), wordsOf(cell.querySelector("small"))];
  if (!cell.matches(".n") || cell.closest("thead")) return [text];
  const ends = small.split(/–| to /);
  return (ends.length === 2 ? [text.slice(0, -small.length).trim(), ...ends] : [text]).map(asNumber);
}

function csvField(text) {
  if (/^[+-]?[\d.]+%?$/.test(text)) return text;
  // A spreadsheet would calculate these.
  return `"${(/^[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function csvOf(heads, rows) {
  const cells = rows.map((row) => [...row.cells].map(partsOf));
  const lines = [[], ...rows.map(() => [])];
  heads.forEach((head, at) => {
    if (isPlot(head)) return;
    const ends = cells.some((row) => row[at]?.length > 1) ? ["", " low", " high"] : [""];
    ends.forEach((end, part) => {
      lines[0].push(wordsOf(head) + end);
      for (const [line, row] of cells.entries()) lines[line + 1].push(row[at]?.[part] ?? "");
    });
  });
  // The mark at the start makes Excel read UTF-8.
  return `\ufeff${lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join("")}`;
}

/** In a column of figures, cells with none come last in both directions. */
function sorted(rows, column, direction) {
  const texts = rows.map((row) => partsOf(row.cells[column])[0]);
  const figures = rows[0].cells[column].matches(".n") || texts.every((text) => /^[−+-]?\d/.test(text));
  const numberIn = (text) => (figures ? Number(bare(text).match(/-?\d+(\.\d+)?(e[+-]?\d+)?/)?.[0]) : 0);
  const keyed = rows.map((row, at) => ({ row, text: texts[at], number: numberIn(texts[at]) }));
  keyed.sort(
    (a, b) =>
      Number.isNaN(a.number) - Number.isNaN(b.number) ||
      direction * (a.number - b.number || collator.compare(a.text, b.text)),
  );
  return keyed.map(({ row }) => row);
}

function addSorting(heads, rows, reorder) {
  heads.forEach((head, column) => {
    if (isPlot(head) || !wordsOf(head)) return;
    const sorter = button("", () => {
      const order = { null: "ascending", ascending: "descending" }[head.getAttribute("aria-sort")];
      for (const other of heads) other.removeAttribute("aria-sort");
      if (order) head.setAttribute("aria-sort", order);
      reorder(order ? sorted(rows, column, order === "ascending" ? 1 : -1) : rows);
    });
    sorter.append(...head.childNodes);
    head.append(sorter);
  });
}

function equip(table, frame, file) {
  const [heads, body] = [[...table.tHead.rows[0].cells], table.tBodies[0]];
  const rows = [...body.rows];
  const isList = !table.matches(".grid") && table.tBodies.length === 1 && !table.querySelector("[colspan], [rowspan]");
  const name = wordsOf(heads[0]);
  const filter = element("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": `Filter the table “${name}”`,
  });
  const texts = new Map(rows.map((row) => [row, [...row.cells].map(wordsOf).join(" ").toLowerCase()]));
  const matching = () => [...body.rows].filter((row) => texts.get(row).includes(filter.value.trim().toLowerCase()));
  const status = element("span", { role: "status" });
  let most = rows.length > 1.5 * FIRST_ROWS ? FIRST_ROWS : rows.length;
  const more = button("Show all", () => {
    most = rows.length;
    show();
    frame.focus({ preventScroll: true });
  });

  function show() {
    const found = matching();
    const shown = new Set(found.slice(0, most));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = shown.size === found.length;
    const matches = found.length < rows.length ? `${digits(found.length, 0)} matching, of ` : "";
    const part = more.hidden ? "" : `The first ${shown.size} of `;
    status.textContent = shown.size < rows.length ? `${part}${matches}${digits(rows.length, 0)} rows` : "";
  }

  const save = () => download(`${file}.csv`, "text/csv", csvOf(heads, matching()));
  const saver = button("Download CSV", save, { "aria-label": `Download CSV of the table “${name}”` });
  frame.after(element("p", { class: "tools" }, status, more, saver));
  more.hidden = true;
  if (!isList || rows.length < FEWEST_TO_SORT) return;
  addSorting(heads, rows, (order) => {
    body.append(...order);
    show();
  });
  if (rows.length >= FEWEST_TO_FILTER) {
    filter.addEventListener("input", show);
    frame.before(element("p", { class: "tools" }, filter));
  }
  show();
}

for (const section of document.querySelectorAll("main > section:not(#summary)")) {
  section.querySelectorAll("table:has(> thead):has(> tbody):not(.situations)").forEach((table, place) => {
    let frame = table.closest(".scrolls");
    if (!frame) {
      frame = element("div", { class: "scrolls" });
      table.before(frame);
      frame.append(table);
    }
    equip(table, frame, place ? `${section.id}-${place + 1}` : section.id);
  });
}

// The keyboard must reach a table that scrolls, and need not stop at one that fits.
const reach = new ResizeObserver((changes) => {
  for (const { target } of changes) target.tabIndex = target.scrollWidth > target.clientWidth ? 0 : -1;
});
for (const frame of document.querySelectorAll(".scrolls")) reach.observe(frame);
