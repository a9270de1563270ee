"use strict";
// Hovering, sorting and filtering. Text only ever goes into textContent.
const tip = document.getElementById("tip");
const REACH = 14; // how near the pointer must come to a mark, in a figure's points

function showTip(event, text) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const place = (at, size, room) => Math.max(0, at + 16 + size > room ? at - 12 - size : at + 16);
  tip.style.left = tip.style.top = "0";
  const { offsetWidth, offsetHeight } = tip;
  tip.style.left = `${place(event.clientX, offsetWidth, innerWidth)}px`;
  tip.style.top = `${place(event.clientY, offsetHeight, innerHeight)}px`;
}

document.addEventListener("pointermove", (event) => {
  if (!event.target.closest("svg")) showTip(event, event.target.closest("[data-tip]")?.dataset.tip);
});
document.addEventListener("scroll", () => (tip.hidden = true), true);

for (const figure of document.querySelectorAll("svg[data-spots]")) {
  const spots = JSON.parse(figure.dataset.spots);
  const ring = figure.querySelector("circle");
  const follow = (event) => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(figure.getScreenCTM().inverse());
    const distance = ([x, y]) => Math.hypot(x - at.x, y - at.y);
    const [nearest, ...others] = spots.filter((spot) => distance(spot) < REACH).sort((a, b) => distance(a) - distance(b));
    ring.style.visibility = nearest ? "visible" : "hidden";
    if (!nearest) return showTip(event, "");
    ring.setAttribute("cx", nearest[0]);
    ring.setAttribute("cy", nearest[1]);
    // Marks that hide each other are told together.
    const hidden = others.filter(([x, y]) => Math.hypot(x - nearest[0], y - nearest[1]) < 1).slice(0, 2);
    showTip(event, [...new Set([nearest, ...hidden].map((spot) => spot[2]))].join("\n\n"));
  };
  figure.addEventListener("pointermove", follow);
  figure.addEventListener("pointerdown", follow);
  figure.addEventListener("pointerleave", () => (ring.style.visibility = "hidden"));
}

for (const card of document.querySelectorAll(".sortable")) {
  const body = card.querySelector("tbody");
  const headers = [...card.querySelectorAll("thead th")];
  headers.forEach((header, column) =>
    header.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const keyed = [...body.rows].map((row) => {
        const { dataset, textContent: text } = row.cells[column];
        return { row, text, number: Number(dataset.order ?? text), empty: text === "" || text === "–" };
      });
      // Empty cells go last in both directions, so a trial without a score never leads.
      keyed.sort((a, b) =>
        a.empty - b.empty ||
        sign * (isNaN(a.number) - isNaN(b.number) || a.number - b.number || a.text.localeCompare(b.text)));
      body.replaceChildren(...keyed.map(({ row }) => row));
    }));
  card.querySelector("input").addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const row of body.rows) {
      const cells = [...row.cells].map((cell) => cell.textContent.toLowerCase());
      row.hidden = !words.every((word) => cells.some((cell) => cell.startsWith(word)));
    }
  });
}
