// Figures as Markdown tables, in the layout that Prettier gives them.

/** The unit "fraction" shows 0.25 as 1/4. */
export function amount(value, unit) {
  const format = (number, digits) => number.toLocaleString("en", { maximumFractionDigits: digits });
  if (unit === "fraction") return `1/${format(1 / value, 1)}`;
  return `${format(value, value < 10 ? 2 : Number(value < 100))} ${unit}`;
}

export function printTable([head, ...rows]) {
  const widths = head.map((_, at) => Math.max(...[head, ...rows].map((row) => row[at].length)));
  for (const row of [head, widths.map((width) => "-".repeat(width)), ...rows])
    console.log(`| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`);
}
