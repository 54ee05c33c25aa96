// The schedules: tabs, sorting, and the rows of one route. Each row is a `tbody`, so that its remarks move with it.

function onPress(target, act) {
  target.addEventListener("click", act);
  target.addEventListener("keydown", (event) => event.key === "Enter" && act(event));
}

class Schedules {
  constructor(card, on) {
    const tabs = [...card.querySelectorAll("[role=tab]")],
      panels = [...card.querySelectorAll("[role=tabpanel]")];
    Object.assign(this, { tabs, panels });
    element("more-tabs").addEventListener("click", () => card.classList.add("all-tabs"));
    panels.forEach((panel, number) => {
      const { ranks, ...places } = data.schedules[panel.id];
      const rows = [...panel.querySelectorAll("tbody")];
      Object.assign(panel, { rows, places: unpackTable(places) });
      tabs[number].addEventListener("click", () => {
        this.open(panel);
        on.tab(panel.id);
      });
      panel.querySelectorAll("th").forEach((header, column) => {
        onPress(header, () => this.sort(panel, header, unpack(ranks[column])));
      });
      onPress(panel, ({ target }) => {
        const row = rows.indexOf(target.closest("tbody"));
        if (row < 0) return;
        this.mark(rows[row]);
        on.row(
          mapValues(panel.places, (column) => column[row]),
          [...rows[row].querySelectorAll("p")],
        );
      });
    });
  }

  open(chosen) {
    this.panels.forEach((panel, number) => {
      panel.classList.toggle("chosen", panel === chosen);
      this.tabs[number].setAttribute("aria-selected", panel === chosen);
    });
  }

  mark(row) {
    this.marked?.classList.remove("chosen");
    this.marked = row;
    row?.classList.add("chosen");
  }

  /** Ranks rise from 1 with the column's values. Rows with no value have rank 0, and stay last. */
  sort(panel, header, ranks) {
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    panel.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const order = panel.rows
      .map((_, row) => row)
      .sort((a, b) => !ranks[a] - !ranks[b] || direction * (ranks[a] - ranks[b]));
    panel.querySelector("tfoot").before(...order.map((row) => panel.rows[row]));
  }

  /** Show the rows of one route, with those that belong to none; or all rows. Paper always has them all. */
  showRoute(route) {
    this.panels.forEach((panel, number) => {
      const shown = panel.rows.filter((row, i) => {
        const own = panel.places.route[i];
        return !row.classList.toggle("elsewhere", Boolean(route) && own >= 0 && own !== route.number);
      });
      panel.querySelector("tfoot").classList.toggle("elsewhere", Boolean(route)); // totals are of the whole job
      panel.querySelector(".none").hidden = shown.length > 0;
      const count = this.tabs[number].querySelector("small");
      count.textContent = route ? shown.length.toLocaleString("en-GB") : count.dataset.total;
    });
  }
}
