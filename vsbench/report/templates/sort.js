for (const button of document.querySelectorAll(".sortable th > button")) {
  const th = button.parentElement;
  button.addEventListener("click", () => {
    const byName = th.classList.contains("name");
    const current = th.getAttribute("aria-sort");
    const rising = current ? current === "descending" : byName || th.classList.contains("rank");
    const body = th.closest("table").tBodies[0];
    const text = (row) => row.cells[th.cellIndex].textContent.replace("−", "-");
    const number = (row) => parseFloat(text(row).replace(/^<.*/, "0"));
    const order = (a, b) => byName ? text(a).localeCompare(text(b), "en", { numeric: true }) : number(a) - number(b);
    const blank = (row) => !byName && Number.isNaN(number(row));
    body.append(...[...body.rows].sort((a, b) => blank(a) - blank(b) || (rising ? order(a, b) : order(b, a)) || 0));
    for (const other of th.closest("thead").querySelectorAll("th")) other.removeAttribute("aria-sort");
    th.setAttribute("aria-sort", rising ? "ascending" : "descending");
  });
}
