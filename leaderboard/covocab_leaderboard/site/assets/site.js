// Sorting, filtering and downloads for tables, and the drawing of charts.
(() => {
  const dataOf = (block) => JSON.parse(block.querySelector("script[type='application/json']").textContent);
  const collator = new Intl.Collator("en", { numeric: true });

  function sortBy(header, body) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map((row) => {
      const cell = row.cells[header.cellIndex];
      return { row, text: cell.textContent, value: Number(cell.dataset.value) };
    });
    const blanksLast = (a, b) => !a.text - !b.text;
    keyed.sort((a, b) => blanksLast(a, b) || sign * (a.value - b.value || collator.compare(a.text, b.text)));
    for (const { row } of keyed) body.append(row);
  }

  function download(block, suffix) {
    const files = dataOf(block);
    const anchor = document.createElement("a");
    const mark = suffix === "csv" ? "\ufeff" : ""; // spreadsheets need it to read UTF-8
    anchor.href = URL.createObjectURL(new Blob([mark + files[suffix]], { type: "text/plain" }));
    anchor.download = `${files.name}.${suffix}`;
    anchor.click();
  }

  for (const block of document.querySelectorAll(".results")) {
    const body = block.querySelector("tbody");
    const input = block.querySelector("input");
    const menu = block.querySelector("select");
    const filter = () => {
      const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
      const anchors = /^#[0-9a-f+]{10,}$/.test(location.hash) ? location.hash.slice(1).split("+") : null;
      for (const row of body.rows) {
        const cells = [...row.cells].map((cell) => " " + cell.textContent.toLowerCase());
        const matches = words.every((word) => cells.some((cell) => cell.includes(" " + word)));
        const chosen = !menu || row.cells[0].textContent === menu.selectedOptions[0].textContent;
        row.hidden = !matches || !chosen || Boolean(anchors && row.dataset.configuration && !anchors.includes(row.dataset.configuration));
      }
      for (const note of document.querySelectorAll(".picked")) note.hidden = !anchors;
    };
    input.addEventListener("input", filter);
    menu?.addEventListener("change", filter);
    if (menu || body.querySelector("[data-configuration]")) {
      addEventListener("hashchange", filter);
      filter();
    }
    for (const header of block.querySelectorAll("th")) header.addEventListener("click", () => sortBy(header, body));
    for (const button of block.querySelectorAll("[data-file]")) {
      button.addEventListener("click", () => download(block, button.dataset.file));
    }
  }

  const views = new Map();
  async function draw(block) {
    if (block.closest("details:not([open])")) return;
    const dark = document.body.dataset.mdColorScheme === "slate";
    const [ink, line] = dark ? ["#d5d8e0", "#3d414d"] : ["#2b2f36", "#e2e4e8"];
    const guide = { labelColor: ink, titleColor: ink, labelFontSize: 12, titleFontSize: 12, titleFontWeight: "normal" };
    const config = {
      background: "transparent",
      view: { stroke: null },
      axis: { ...guide, gridColor: line, tickColor: line, domainColor: line },
      legend: guide,
      text: { color: ink },
    };
    const spec = dataOf(block);
    if (block.clientWidth < 500) {
      // On a phone, a row's name goes above its interval, which then has the whole width.
      for (const { encoding } of spec.layer ?? []) {
        if (!encoding?.y?.axis?.labelLimit) continue;
        Object.assign(encoding.y.axis, { labelAlign: "left", labelPadding: -2, labelOffset: -13, labelLimit: 320 });
        spec.height = 36 * spec.data.values.length;
      }
    }
    views.get(block)?.finalize();
    const options = { config, actions: false, renderer: "svg", tooltip: { theme: dark ? "dark" : "light" } };
    views.set(block, await vegaEmbed(block.firstElementChild, spec, options));
  }

  const drawAll = (root) => root.querySelectorAll(".chart").forEach(draw);
  let scheme = document.body.dataset.mdColorScheme;
  new MutationObserver(() => {
    if (scheme !== (scheme = document.body.dataset.mdColorScheme)) drawAll(document);
  }).observe(document.body, { attributeFilter: ["data-md-color-scheme"] });
  for (const fold of document.querySelectorAll("details")) fold.addEventListener("toggle", () => drawAll(fold));
  drawAll(document);
})();
