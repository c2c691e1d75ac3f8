// On a narrow screen, each row of a table of `cards` is a card, whose cells carry their columns' headings.
for (const table of document.querySelectorAll("table.cards")) {
  const headings = [...table.tHead.rows[0].cells].flatMap((cell) => Array(cell.colSpan).fill(cell.textContent.trim()));
  for (const cell of table.querySelectorAll("tbody td")) cell.dataset.heading = headings[cell.cellIndex];
  table.classList.add("headed");
}
