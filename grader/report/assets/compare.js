// Two trials' pages and results side by side. The address says which, and one scrubber moves both.

/** @typedef {[key: string, task: string, number: number, status: string]} Trial */
/** @typedef {{key: string, title: string, outcome: string, tone: string, detail: string}} Line */
/** @type {[name: string, trials: Trial[]][]} */
const entries = Reflect.get(window, "worldsealTrials");
const listed = entries.flatMap(([, trials], entry) => trials.map((trial) => ({ entry, trial })));

const sides = [...document.querySelectorAll("[data-side]")].map((section) => {
  const [entry, trial] = section.querySelectorAll("select");
  const frame = /** @type {HTMLIFrameElement} */ (section.querySelector("iframe"));
  for (const [number, [name]] of entries.entries()) entry.add(new Option(name, String(number)));
  return { entry, trial, frame, key: "", results: /** @type {Line[]} */ ([]) };
});
const viewChoice = /** @type {HTMLSelectElement} */ (document.getElementById("view"));

/**
 * What is most worth setting beside a trial: the same task, from another entry, with another status.
 * @param {(typeof listed)[number]} chosen
 */
function counterpart(chosen) {
  /** @param {typeof chosen} other */
  const worth = ({ entry, trial }) =>
    16 * Number(trial !== chosen.trial) +
    8 * Number(trial[1] === chosen.trial[1]) +
    4 * Number(entry !== chosen.entry) +
    2 * Number(trial[3] !== chosen.trial[3]) +
    Number(trial[2] === chosen.trial[2]);
  return listed.reduce((best, other) => (worth(other) > worth(best) ? other : best));
}

function show() {
  const keys = location.hash.slice(1).split(",");
  const [first = listed[0], second = counterpart(first)] = keys.map((key) =>
    listed.find(({ trial }) => trial[0] === key),
  );
  [first, second].forEach(({ entry, trial: [key] }, number) => {
    const side = sides[number];
    if (side.key === key) return;
    side.key = key;
    side.results = [];
    side.entry.value = String(entry);
    side.trial.length = 0;
    for (const [value, task, turn, status] of entries[entry][1]) {
      side.trial.add(new Option(`${task} · ${turn} · ${status}`, value, false, value === key));
    }
    // A new frame, since to navigate the old one would add a step to the browser's history.
    const frame = /** @type {HTMLIFrameElement} */ (side.frame.cloneNode());
    frame.src = `trial-${key}.html#embedded`;
    side.frame.replaceWith(frame);
    side.frame = frame;
  });
}

/** @param {Line | undefined} line */
function resultCell(line) {
  const outcome = Object.assign(document.createElement("span"), {
    className: `status ${line?.tone ?? "cancelled"}`,
    textContent: line?.outcome ?? "not asked",
  });
  const cell = document.createElement("td");
  cell.append(
    outcome,
    Object.assign(document.createElement("small"), { textContent: line?.detail }),
  );
  return cell;
}

function tabulate() {
  const lines = sides.map(({ results }) => new Map(results.map((line) => [line.key, line])));
  const isReady = lines.every(({ size }) => size);
  const rows = [...new Map(isReady ? [...lines[1], ...lines[0]] : [])].map(([key, { title }]) => {
    const [first, second] = lines.map((side) => side.get(key));
    const row = document.createElement("tr");
    row.append(Object.assign(document.createElement("th"), { scope: "row", textContent: title }));
    row.append(resultCell(first), resultCell(second));
    row.classList.toggle("differs", first?.outcome !== second?.outcome);
    return row;
  });
  const differing = rows.filter((row) => row.classList.contains("differs"));
  const table = /** @type {HTMLTableElement} */ (document.querySelector(".pairs"));
  table.tBodies[0].replaceChildren(...(viewChoice.value === "differences" ? differing : rows));
  sides.forEach((side, number) => {
    table.rows[0].cells[number + 1].textContent = side.entry.selectedOptions[0].text;
    side.frame.contentWindow?.postMessage({ view: viewChoice.value }, "*");
  });
  const count = /** @type {HTMLOutputElement} */ (document.getElementById("count"));
  count.value = isReady ? `${differing.length} of ${rows.length} results differ.` : "";
  document.body.dataset.view = viewChoice.value;
}

for (const side of sides) {
  /** @param {string} key */
  const choose = (key) => {
    location.hash = sides.map((other) => (other === side ? key : other.key)).join(",");
  };
  side.trial.addEventListener("change", () => choose(side.trial.value));
  side.entry.addEventListener("change", () => {
    const task = listed.find(({ trial }) => trial[0] === side.key)?.trial[1];
    const trials = entries[Number(side.entry.value)][1];
    choose((trials.find((trial) => trial[1] === task) ?? trials[0])[0]);
  });
}

addEventListener("message", ({ source, data }) => {
  const from = sides.findIndex((side) => side.frame.contentWindow === source);
  if (from < 0) return;
  if (data.height) sides[from].frame.height = String(data.height + 1);
  if (data.results) {
    sides[from].results = data.results;
    tabulate();
  }
  if (data.frame) sides[1 - from].frame.contentWindow?.postMessage({ frame: data.frame }, "*");
});

if (listed.length) {
  addEventListener("hashchange", show);
  viewChoice.addEventListener("input", tabulate);
  show();
}
