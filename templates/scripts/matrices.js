// Each cell of a confusion matrix tells its row, its column and its exact count. Arrow keys move between cells.
const { wordsOf, digits, percent, tips } = globalThis.reportgen;

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const sizeOf = (cell) => Number(cell.dataset.value ?? 0);

function tell(table, cell) {
  const [name, ...cells] = cell.parentElement.cells;
  const row = [table.dataset.rows, wordsOf(name).replace(/^#\d+ /, "")];
  const column = [table.dataset.columns, wordsOf(table.rows[0].cells[cell.cellIndex])];
  const total = cells.reduce((sum, other) => sum + sizeOf(other), 0);
  const share = total ? ` · ${percent(sizeOf(cell) / total)} of the row` : "";
  const counted = "value" in cell.dataset || !wordsOf(cell);
  const { left, width, top } = cell.getBoundingClientRect();
  const place = [row, column].map((words) => words.join(" ").trim()).join(", ");
  tips.show([place, counted ? digits(sizeOf(cell), 0, 6) + share : wordsOf(cell)], left + width / 2, top + 8);
}

for (const table of document.querySelectorAll("table.grid, table.outcomes")) {
  const grid = [...table.rows].slice(1).map((row) => [...row.cells].slice(1));
  const cells = grid.flat();
  for (const cell of cells) {
    cell.removeAttribute("title");
    cell.tabIndex = cell === cells[0] ? 0 : -1;
  }
  for (const name of ["pointermove", "click", "focusin"]) {
    table.addEventListener(name, (event) => {
      const cell = event.target.closest("td");
      if (cells.includes(cell)) tell(table, cell);
    });
  }
  table.addEventListener("keydown", (event) => {
    const [from, step] = [event.target, STEPS[event.key]];
    const to = step && grid[from.parentElement.rowIndex - 1 + step[0]]?.[from.cellIndex - 1 + step[1]];
    if (step) event.preventDefault();
    if (!to) return;
    [from.tabIndex, to.tabIndex] = [-1, 0];
    to.focus();
    tell(table, to);
  });
  tips.hideOnLeaving(table);
}
