// Printing. The map takes the size of the paper, and every strip of every route gets a long section.

const MOST_PRINTED = 300; // long sections

class PrintedSection extends LongSection {
  get size() {
    return [700, 200, 2];
  }
}

function printedSections() {
  const strips = routes.flatMap((route) => route.strips),
    more = strips.length - MOST_PRINTED;
  const figures = strips.slice(0, MOST_PRINTED).map((strip) => {
    const { route } = strip,
      canvas = create("canvas");
    new PrintedSection(canvas).show(strip, 0, route.length);
    const caption = joined(
      `Long section of ${route.name}`,
      strip.name,
      `${chainageText(route, 0)} to ${chainageText(route, route.length)}`,
    );
    return create("figure", {}, create("figcaption", {}, caption), canvas);
  });
  return more > 0
    ? [...figures, paragraph("bar", `${more} more long sections are not printed. See strip_plan.pdf.`)]
    : figures;
}

/** Firefox prints a copy of the page in which no script runs, so everything is sized and painted beforehand. */
function linkPrinting(resize) {
  const prepare = (printing) => {
    document.documentElement.classList.toggle("printing", printing);
    for (const each of document.querySelectorAll("details")) each.open = printing;
    element("printed-sections").replaceChildren(...(printing ? printedSections() : []));
    resize();
  };
  addEventListener("beforeprint", () => prepare(true));
  addEventListener("afterprint", () => prepare(false));
}
