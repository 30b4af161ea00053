// Draws each chart when it is first shown, and again when its width calls for its other layout.
for (const block of document.querySelectorAll(".chart")) {
  const [plot, menu, readout] = [".plot", "select", ".readout"].map((selector) => block.querySelector(selector));
  let layout, drawn;

  async function choose() {
    if (!menu || !drawn) return;
    readout.textContent = "";
    (await drawn).view.signal("chosen", menu.selectedIndex).resize().runAsync();
  }

  async function draw() {
    const wanted = block.clientWidth < block.dataset.narrow ? "narrow" : "wide";
    if (wanted === layout || block.closest("details:not([open])")) return;
    layout = wanted;
    const chart = JSON.parse(block.querySelector("script").textContent);
    (await drawn)?.finalize();
    const spec = { ...chart[layout], data: { values: chart.rows }, width: "container" };
    drawn = vegaEmbed(plot, spec, { actions: false, renderer: "svg" });
    // A touch screen has no hovering, so a tap writes the mark's values under the chart.
    (await drawn).view.addEventListener("click", (_, mark) => {
      const values = Object.entries(mark?.tooltip ?? {}).filter(([, value]) => !/^(null|NaN|)$/.test(value));
      readout.textContent = values.map(([name, value]) => `${name}: ${value}`).join(" · ");
    });
    choose();
  }

  menu?.addEventListener("change", choose);
  addEventListener("pageshow", () => setTimeout(choose)); // on the way back, the browser refills the menu late
  addEventListener("resize", draw);
  block.closest("details")?.addEventListener("toggle", draw);
  draw();
}
