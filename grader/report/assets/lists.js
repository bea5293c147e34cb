// Sorts and filters a section's first table, and with it all that follows the table's rows.

const ORDER_WORDS = { up: "lowest first", down: "highest first" };

/** @param {HTMLElement} controls */
function startList(controls) {
  const section = /** @type {HTMLElement} */ (controls.closest("section"));
  /** @param {string} selector */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...section.querySelectorAll(selector)]);
  const search = /** @type {HTMLInputElement} */ (controls.querySelector("input"));
  const order = /** @type {HTMLSelectElement} */ (controls.querySelector("select"));
  const count = /** @type {HTMLOutputElement} */ (controls.querySelector("output"));
  const headings = all("th[data-sort]");
  const followers = all("[data-follows]");
  const rows = all("[data-row]").map((row) => ({
    row,
    elements: [row, ...followers.filter(({ dataset }) => dataset.follows === row.dataset.row)],
    text: [...row.querySelectorAll("th, .status, [data-words]")]
      .map((cell) => cell.textContent?.toLowerCase())
      .join(" "),
  }));
  const alphabet = new Intl.Collator(undefined, { numeric: true });

  function sort() {
    const heading = headings.find(({ dataset }) => order.value.slice(1) === dataset.sort);
    const sign = order.value.startsWith("-") ? -1 : 1;
    const isText = heading?.dataset.first === "A to Z";
    const cell = `[data-column="${heading?.dataset.sort}"]`;
    const sorted = rows
      .map((row) => ({ ...row, value: row.row.querySelector(cell)?.getAttribute("data-value") }))
      .sort(({ value: a }, { value: b }) => {
        if (!a || !b) return Number(!a) - Number(!b); // what is unknown comes last either way
        return sign * (isText ? alphabet.compare(a, b) : Number(a) - Number(b));
      });
    for (const element of sorted.flatMap((row) => row.elements))
      element.parentNode?.append(element);
    for (const other of headings) other.removeAttribute("aria-sort");
    heading?.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    for (const note of all(".order")) note.hidden = Boolean(heading);
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { elements, text } of rows) {
      for (const element of elements) element.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter(({ row }) => !row.hidden).length;
    count.value = shown === rows.length ? "" : `${shown} of ${rows.length}`;
  }

  for (const heading of headings) {
    const { sort: key, first } = heading.dataset;
    const title = /** @type {HTMLElement} */ (heading.firstElementChild);
    const words = first === "A to Z" ? { up: "A to Z", down: "Z to A" } : ORDER_WORDS;
    const options = [
      new Option(`${title.textContent}, ${words.up}`, `+${key}`),
      new Option(`${title.textContent}, ${words.down}`, `-${key}`),
    ];
    if (first === "down") options.reverse();
    order.append(...options);
    const button = Object.assign(document.createElement("button"), {
      textContent: title.textContent,
    });
    button.addEventListener("click", () => {
      order.value = options[Number(options[0].selected)].value;
      order.dispatchEvent(new Event("input"));
    });
    title.replaceWith(button);
  }
  order.addEventListener("input", sort);
  search.addEventListener("input", filter);
  controls.hidden = false;
}

for (const controls of document.querySelectorAll("div")) {
  if (controls.classList.contains("list-controls")) startList(controls);
}
