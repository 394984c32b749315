// Each cell carries its rank in its column, so sorting follows the unrounded figures.
for (const header of document.querySelectorAll("th")) {
  const sort = () => {
    const body = header.closest("table").tBodies[0];
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const rank = (row) => Number(row.cells[header.cellIndex].dataset.r);
    const blanksLast = (row) => (rank(row) ? direction * rank(row) : Number.MAX_SAFE_INTEGER);
    body.append(...[...body.rows].sort((a, b) => blanksLast(a) - blanksLast(b)));
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  };
  header.tabIndex = 0;
  header.addEventListener("click", sort);
  header.addEventListener("keydown", (event) => event.key === "Enter" && sort());
}

// The browser's own tooltips are slow, and absent on a phone.
const tip = document.getElementById("tip");
for (const title of document.querySelectorAll(".spots title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
document.addEventListener("pointerover", (event) => {
  const text = event.target.dataset?.tip;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${event.clientY - tip.offsetHeight - 10}px`;
});
document.addEventListener("scroll", () => (tip.hidden = true));
