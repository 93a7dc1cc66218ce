import { oneLine, paint } from '../terminal.ts';

const NARROWEST_LAST = 20;
const GAP = '  ';

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => string | undefined;
  paint?: (row: Row, padded: string) => string;
}

/** For a terminal. A column that no row fills is left out, and the last is cut to the window. */
export function table<Row>(columns: Column<Row>[], rows: Row[]): string {
  const filled = columns
    .map((column) => ({ ...column, cells: rows.map((row) => oneLine(column.cell(row) ?? '')) }))
    .filter(({ cells }) => cells.some(Boolean));
  const widths = filled
    .slice(0, -1)
    .map(({ heading, cells }) =>
      cells.reduce((widest, cell) => Math.max(widest, cell.length), heading.length),
    );
  const used = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const room = Math.max(NARROWEST_LAST, (process.stdout.columns || Infinity) - used);
  const fit = (text: string, column: number): string =>
    column < widths.length ? text.padEnd(widths[column] ?? 0) : oneLine(text, room);

  const lines = rows.map((row, line) =>
    filled.map((column, index) => {
      const padded = fit(column.cells[line] ?? '', index);
      return column.paint?.(row, padded) ?? padded;
    }),
  );
  const headings = filled.map(({ heading }, index) => fit(heading, index));
  return [paint('dim', headings.join(GAP)), ...lines.map((line) => line.join(GAP))].join('\n');
}

/** A table on a terminal. In a pipe, every column with tabs between, and no headings. */
export function printRows<Row>(columns: Column<Row>[], rows: Row[]): void {
  const tabbed = (row: Row): string =>
    columns.map(({ cell }) => oneLine(cell(row) ?? '')).join('\t');
  console.log(process.stdout.isTTY ? table(columns, rows) : rows.map(tabbed).join('\n'));
}
