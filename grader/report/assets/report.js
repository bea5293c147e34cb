// What a report's pages add where scripts run: the scrubber, filters and copying.
// Every page can be read without it.

const PLAY_MS = 450;

/** @param {HTMLElement} figure */
function startScrubber(figure) {
  const image = /** @type {HTMLImageElement} */ (figure.querySelector("img"));
  const caption = /** @type {HTMLOutputElement} */ (figure.querySelector("output"));
  const play = /** @type {HTMLButtonElement} */ (figure.querySelector("button"));
  const [visitor, range] = figure.querySelectorAll("input");
  const frames = [...figure.querySelectorAll("a")];
  const dots = /** @type {NodeListOf<SVGElement>} */ (document.querySelectorAll("g[data-frame]"));
  let timer = 0;

  function show() {
    const frame = frames[range.valueAsNumber];
    const words = `${frame.textContent}`;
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
    if (number >= 0) range.valueAsNumber = number;
    show();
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
    if (parent !== window)
      parent.postMessage({ frame: frames[range.valueAsNumber].dataset.frame }, "*");
  }

  range.addEventListener("input", () => {
    setPlaying(false);
    moved();
  });
  visitor.addEventListener("change", show);
  play.addEventListener("click", () => setPlaying(play.getAttribute("aria-pressed") !== "true"));
  for (const dot of dots) dot.addEventListener("click", () => goTo(dot.dataset.frame));
  addEventListener("message", (event) => event.source === parent && goTo(event.data?.frame));

  figure.querySelector("ol")?.setAttribute("hidden", "");
  figure.querySelector(".controls")?.removeAttribute("hidden");
  if (frames.some((frame) => frame.dataset.visitor))
    visitor.parentElement?.removeAttribute("hidden");
  show();
}

/** @param {HTMLInputElement} input */
function startFilter(input) {
  const section = document.getElementById(`${input.dataset.filter}`);
  const rows = /** @type {HTMLElement[]} */ ([...(section?.querySelectorAll("[data-name]") ?? [])]);
  const texts = rows.map((row) => `${row.dataset.name || row.textContent}`.toLowerCase());
  const said = /** @type {HTMLOutputElement} */ (input.nextElementSibling);
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, number) => {
      row.hidden = !words.every((word) => texts[number].includes(word));
    });
    said.value = rows.every((row) => row.hidden) ? "Nothing matches." : "";
  });
  input.parentElement?.removeAttribute("hidden");
}

/** @param {Element} command */
function offerCopy(command) {
  const code = /** @type {HTMLElement} */ (command.firstElementChild);
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(`${code.textContent}`);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
  });
  command.append(button);
}

// As one half of the page that compares two trials.
function embed() {
  document.documentElement.classList.add("embedded");
  for (const link of document.links) link.target = "_top";
  const tell = () => parent.postMessage({ height: document.body.offsetHeight }, "*");
  new ResizeObserver(tell).observe(document.body);
}

for (const figure of document.querySelectorAll("figure")) {
  if ("scrubber" in figure.dataset) startScrubber(figure);
}
for (const input of document.querySelectorAll("input")) {
  if (input.dataset.filter) startFilter(input);
}
document.querySelectorAll(".command").forEach(offerCopy);
if (parent !== window && location.hash === "#embedded") embed();
