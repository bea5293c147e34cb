// What a report's pages add where scripts run: the scrubber, the map's marks, copying, and a
// memory of what was open. Every page can be read without it.

const PLAY_MS = 450;
const COPIED_MS = 2000;

/** @param {HTMLElement} figure */
function startScrubber(figure) {
  const image = /** @type {HTMLImageElement} */ (figure.querySelector("img"));
  const caption = /** @type {HTMLOutputElement} */ (figure.querySelector("output"));
  const missing = /** @type {HTMLElement} */ (figure.querySelector(".missing"));
  const play = /** @type {HTMLButtonElement} */ (figure.querySelector("button"));
  const [visitor, range] = figure.querySelectorAll("input");
  const frames = [...figure.querySelectorAll("a")];
  // Only the scrubber of all the frames moves with the charts' dots, and with the other trial.
  const leads = Boolean(figure.closest(".lead"));
  const dots = /** @type {SVGElement[]} */ (
    leads ? [...document.querySelectorAll("g[data-frame]")] : []
  );
  let timer = 0;

  function show() {
    const frame = frames[range.valueAsNumber];
    const words = `${frame.textContent}`;
    missing.hidden = true;
    figure.classList.remove("lacking");
    image.src = (visitor.checked && frame.dataset.visitor) || frame.href;
    image.alt = `The frame ${words}`;
    caption.value = `${words} (${range.valueAsNumber + 1} of ${frames.length})`;
    range.setAttribute("aria-valuetext", words);
    visitor.disabled = !frame.dataset.visitor;
    for (const dot of dots) dot.classList.toggle("now", dot.dataset.frame === frame.dataset.frame);
  }

  /** @param {string | undefined} name */
  function goTo(name) {
    const number = frames.findIndex((frame) => frame.dataset.frame === name);
    if (number >= 0) {
      range.valueAsNumber = number;
      show();
    } else {
      missing.textContent = `This trial has no frame ${name}.`;
      missing.hidden = false;
      caption.value = "";
      figure.classList.add("lacking");
    }
  }

  /** @param {boolean} playing */
  function setPlaying(playing) {
    clearInterval(timer);
    play.setAttribute("aria-pressed", String(playing));
    if (!playing) return;
    timer = setInterval(() => {
      range.valueAsNumber = (range.valueAsNumber + 1) % frames.length;
      moved();
    }, PLAY_MS);
  }

  function moved() {
    show();
    if (parent !== window && leads)
      parent.postMessage({ frame: frames[range.valueAsNumber].dataset.frame }, "*");
  }

  range.addEventListener("input", () => {
    setPlaying(false);
    moved();
  });
  visitor.addEventListener("change", show);
  play.addEventListener("click", () => setPlaying(play.getAttribute("aria-pressed") !== "true"));
  for (const dot of dots) dot.addEventListener("click", () => goTo(dot.dataset.frame));
  addEventListener("message", ({ source, data }) => {
    if (source === parent && data?.frame && leads) goTo(data.frame);
  });

  figure.querySelector("ol")?.setAttribute("hidden", "");
  figure.querySelector(".controls")?.removeAttribute("hidden");
  if (frames.some((frame) => frame.dataset.visitor))
    visitor.parentElement?.removeAttribute("hidden");
  show();
}

/**
 * Pointing at a lost item, in the list or on the map, lights it up in both.
 * @param {Element} section
 */
function linkMarks(section) {
  const marked = [...section.querySelectorAll("[data-item]")];
  /** @param {Event} event */
  const light = ({ target }) => {
    const item = /** @type {Element} */ (target).closest("[data-item]")?.getAttribute("data-item");
    for (const mark of marked)
      mark.classList.toggle("now", mark.getAttribute("data-item") === item);
  };
  section.addEventListener("pointerover", light);
  section.addEventListener("focusin", light);
}

/**
 * One gesture of a run with input is shown at a time, with its frames and its part of the path.
 * @param {Element} play
 */
function startGestures(play) {
  const gestures = [...play.querySelectorAll(".gesture")];
  let current = 1;

  /** @param {number} number */
  function choose(number) {
    current = ((number - 1 + gestures.length) % gestures.length) + 1;
    for (const part of play.querySelectorAll("[data-gesture]")) {
      part.classList.toggle("now", Number(part.getAttribute("data-gesture")) === current);
    }
  }

  document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target);
    const step = play.contains(target) && target.getAttribute("data-step");
    if (step) choose(current + Number(step));
    const address = target.closest("a")?.getAttribute("href");
    const number = gestures.findIndex((gesture) => address === `#${gesture.id}`);
    if (number < 0) return;
    event.preventDefault();
    choose(number + 1);
    gestures[number].scrollIntoView({ block: "nearest" });
  });
  play.classList.add("stepped");
  play.querySelector(".steps")?.removeAttribute("hidden");
  choose(Number(play.getAttribute("data-first")));
}

/** @param {Element} command */
function offerCopy(command) {
  const code = /** @type {HTMLElement} */ (command.firstElementChild);
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  let timer = 0;
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(`${code.textContent}`);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    clearTimeout(timer);
    timer = setTimeout(() => button.replaceChildren("Copy"), COPIED_MS);
  });
  command.append(button);
}

// As one half of the page that compares two trials.
function embed() {
  document.documentElement.classList.add("embedded");
  for (const link of document.links) link.target = "_top";
  const tell = () => parent.postMessage({ height: document.body.offsetHeight }, "*");
  new ResizeObserver(tell).observe(document.body);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.view) return;
    document.documentElement.classList.toggle("brief", data.view !== "whole");
  });
  const results = JSON.parse(`${document.getElementById("results")?.textContent}`);
  parent.postMessage({ results }, "*");
}

// What is open, typed or chosen is kept in the history's entry, so that Back restores it.
function rememberChoices() {
  const panels = [...document.querySelectorAll("details")];
  const controls = /** @type {HTMLInputElement[]} */ ([
    ...document.querySelectorAll("[data-remember]"),
  ]);
  const saved = history.state;
  panels.forEach((panel, number) => {
    panel.open = saved?.open[number] ?? panel.open;
  });
  controls.forEach((control, number) => {
    if (!saved?.values[number]) return;
    control.value = saved.values[number];
    control.dispatchEvent(new Event("input"));
  });
  const save = () => {
    const open = panels.map((panel) => panel.open);
    history.replaceState({ open, values: controls.map((control) => control.value) }, "");
  };
  for (const control of controls) control.addEventListener("input", save);
  for (const panel of panels) panel.addEventListener("toggle", save);
  addEventListener("hashchange", save);
}

for (const figure of document.querySelectorAll("figure")) {
  if ("scrubber" in figure.dataset) startScrubber(figure);
}
document.querySelectorAll(".play").forEach(startGestures);
document.querySelectorAll(".lost").forEach(linkMarks);
document.querySelectorAll(".command").forEach(offerCopy);
if (parent !== window && location.hash === "#embedded") embed();
else rememberChoices();
// As a link it would replace the address's fragment, which may say what the page shows.
document.querySelector(".skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  document.querySelector("main")?.focus();
});
