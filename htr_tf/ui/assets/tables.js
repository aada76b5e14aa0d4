// Sets the lines of a table in its cells.

import { element } from "./elements.js";
import { t } from "./texts.js";

/** The rows' nodes in order, with one node for all that belong to one table. */
export function withTables(rows, tables) {
  return rows.flatMap((row, index) => {
    const { region } = row.line;
    if (!(region in tables)) return [row.node];
    const isFirst = region !== rows[index - 1]?.line.region;
    return isFirst ? [table(tables[region], rows.filter(({ line }) => line.region === region))] : [];
  });
}

function table(cells, rows) {
  const grid = element("table", { "aria-label": t("A table on the page") });
  for (const cell of cells) {
    while (grid.rows.length <= cell.row) grid.insertRow();
    const own = rows.filter(({ line }) => String(line.cell) === `${cell.row},${cell.column}`);
    const spans = { rowspan: cell.row_span, colspan: cell.column_span };
    grid.rows[cell.row].append(element("td", spans, ...own.map((row) => row.node)));
  }
  return element("div", { class: "table" }, grid);
}
