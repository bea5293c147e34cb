// Two trials' own pages side by side. The address says which, and one scrubber moves both.

/** @typedef {[key: string, task: string, number: number, status: string]} Trial */
/** @type {[name: string, trials: Trial[]][]} */
const entries = Reflect.get(window, "worldsealTrials");
const listed = entries.flatMap(([, trials], entry) => trials.map((trial) => ({ entry, trial })));

const sides = [...document.querySelectorAll("[data-side]")].map((section) => {
  const [entry, trial] = section.querySelectorAll("select");
  const frame = /** @type {HTMLIFrameElement} */ (section.querySelector("iframe"));
  for (const [number, [name]] of entries.entries()) entry.add(new Option(name, String(number)));
  return { entry, trial, frame, key: "" };
});

/**
 * What is most worth setting beside a trial: the same task, from another entry, with another status.
 * @param {(typeof listed)[number]} one
 */
function counterpart(one) {
  /** @param {typeof one} other */
  const worth = ({ entry, trial }) =>
    16 * Number(trial !== one.trial) +
    8 * Number(trial[1] === one.trial[1]) +
    4 * Number(entry !== one.entry) +
    2 * Number(trial[3] !== one.trial[3]) +
    Number(trial[2] === one.trial[2]);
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

for (const side of sides) {
  /** @param {string} key */
  const choose = (key) => {
    location.hash = sides.map((one) => (one === side ? key : one.key)).join(",");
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
  if (data.frame) sides[1 - from].frame.contentWindow?.postMessage({ frame: data.frame }, "*");
});

if (listed.length) {
  addEventListener("hashchange", show);
  show();
}
