/** A line of the table. Without `atMost` it only informs. */
export interface Figure {
  what: string;
  value: number;
  unit: string;
  atMost?: number;
  /** What the Go project qinqon/oompa measured. */
  peer?: string;
  note?: string;
}

export function median(values: number[]) {
  const sorted = values.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export const rounded = (value: number) => Number(value.toFixed(value < 100 ? 2 : 0));

export const spread = (values: number[]) =>
  `${values.length} samples, ${rounded(Math.min(...values))} to ${rounded(Math.max(...values))}`;

export const misses = ({ value, atMost = Infinity }: Figure) => !(value <= atMost);

function cellsOf(figure: Figure) {
  const { what, value, unit, atMost, peer = '' } = figure;
  const amount = (number: number) => `${rounded(number)} ${unit}`.trim();
  if (atMost === undefined) return [what, amount(value), '', '', peer];
  const verdict = misses(figure) ? `MISS by ${amount(value - atMost)}` : 'pass';
  return [what, amount(value), `≤ ${amount(atMost)}`, verdict, peer];
}

export function table(figures: Figure[]) {
  const rows = [['', 'Measured', 'Target', 'Result', 'Go oompa'], ...figures.map(cellsOf)];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.flatMap((row, index) => {
    const line = row.map((cell, column) => cell.padEnd(widths[column])).join('  ');
    const note = figures[index - 1]?.note;
    return note ? [line.trimEnd(), `    ${note}`] : line.trimEnd();
  });
  return lines.join('\n');
}
