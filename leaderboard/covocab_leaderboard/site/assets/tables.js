// Sorting, filtering and downloads for tables.
(() => {
  const collator = new Intl.Collator("en", { numeric: true });
  const plain = (text) => text.toLowerCase().replace(/[−–]/g, "-").replace(/(\d),(?=\d{3})/g, "$1");

  // A word matches where a word of the text begins: "bpe" finds "shared-bpe", but "joint" does not find "disjoint".
  function pattern(word) {
    const start = /^[a-z0-9]/.test(word) ? "(?<![a-z0-9])" : "";
    return new RegExp(start + word.replace(/[^\w\u0080-\uffff]/g, "\\$&"));
  }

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

  // Each format comes as its opening, a line for each row in the first order, and any closing.
  function download(block, suffix, shown, total) {
    const files = JSON.parse(block.querySelector("script").textContent);
    const [opening, ...lines] = files[suffix];
    const text = [opening, ...shown.map((number) => lines[number]), ...lines.slice(total), ""].join("\n");
    const mark = suffix === "csv" ? "\ufeff" : ""; // spreadsheets need it to read UTF-8
    const anchor = document.createElement("a");
    anchor.href = URL.createObjectURL(new Blob([mark + text], { type: "text/plain" }));
    anchor.download = `${files.name}.${suffix}`;
    anchor.click();
  }

  for (const block of document.querySelectorAll(".results")) {
    const [body, input, menu, scroller] = ["tbody", "input", "select", ".scroll"].map((s) => block.querySelector(s));
    const numbers = new Map([...body.rows].map((row, number) => [row, number]));
    const shown = () => [...body.rows].filter((row) => !row.hidden).map((row) => numbers.get(row));

    function tellExtent() {
      const right = scroller.scrollLeft + scroller.clientWidth < scroller.scrollWidth - 1;
      const down = scroller.scrollTop + scroller.clientHeight < scroller.scrollHeight - 1;
      const count = shown().length < numbers.size ? `${shown().length} of ${numbers.size} rows. ` : "";
      block.querySelector(".extent").textContent = count + (right || down ? `Scroll for more ${right ? "→" : "↓"}` : "");
      scroller.classList.toggle("more", right);
    }

    function filter() {
      const patterns = plain(input.value).split(/\s+/).filter(Boolean).map(pattern);
      const anchors = /^#[0-9a-f+]{10,}$/.test(location.hash) ? location.hash.slice(1).split("+") : null;
      for (const row of body.rows) {
        const text = plain([...row.cells].map((cell) => cell.textContent).join(" "));
        const chosen = !menu || row.cells[0].textContent === menu.selectedOptions[0].textContent;
        const picked = !anchors || !row.dataset.configuration || anchors.includes(row.dataset.configuration);
        row.hidden = !(chosen && picked && patterns.every((one) => one.test(text)));
      }
      for (const note of document.querySelectorAll(".picked")) note.hidden = !anchors;
      tellExtent();
    }

    filter();
    block.addEventListener("input", filter);
    addEventListener("hashchange", filter);
    addEventListener("pageshow", () => setTimeout(filter)); // on the way back, the browser refills the fields late
    scroller.addEventListener("scroll", tellExtent);
    new ResizeObserver(tellExtent).observe(scroller);
    for (const header of block.querySelectorAll("th")) header.addEventListener("click", () => sortBy(header, body));
    for (const button of block.querySelectorAll("[data-file]")) {
      button.addEventListener("click", () => download(block, button.dataset.file, shown(), numbers.size));
    }
  }
})();
