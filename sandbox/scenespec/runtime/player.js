// The controls of a preview: play, pause and a scrubber.

/** @param {ReturnType<typeof createTheatre>} theatre */
function startPlayer(theatre) {
  const part = (/** @type {string} */ id) => /** @type {any} */ (document.getElementById(id));
  const [button, scrubber, clock] = ["play", "scrubber", "clock"].map(part);
  /** @type {Script} */
  const script = JSON.parse(part("script").textContent);
  const { duration, phases } = script;
  let [seconds, playing, before] = [0, false, performance.now()];

  function show() {
    const phase = phases.findLast(({ start }) => start <= seconds);
    scrubber.value = seconds;
    clock.textContent = `${seconds.toFixed(2)} of ${duration} s, ${phase?.id}`;
    theatre.draw(seconds);
  }

  /** @param {boolean} wanted */
  function play(wanted) {
    playing = wanted;
    button.textContent = playing ? "Pause" : "Play";
  }

  /** @param {number} now */
  function tick(now) {
    if (playing) {
      seconds = (seconds + Math.max(0, now - before) / 1000) % duration;
      show();
    }
    before = now;
    requestAnimationFrame(tick);
  }

  theatre.open(script);
  scrubber.max = duration;
  scrubber.addEventListener("input", () => {
    play(false);
    seconds = Number(scrubber.value);
    show();
  });
  button.addEventListener("click", () => play(!playing));
  addEventListener("resize", show);
  play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  show();
  requestAnimationFrame(tick);
}
