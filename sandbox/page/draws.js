// Which draws may be skipped. Between shots nothing needs drawing that will be drawn again; where
// a skipped draw turns out to have mattered, its step is reported and the run is made again.

/** @param {Clock} clock */
function createDraws(clock) {
  // An off-screen surface is taken for a one-off (an environment map) until drawn this often.
  const ONE_OFF_STEPS = 2;
  /** @type {WeakMap<object, Surface>} */
  const surfaces = new WeakMap();
  /** @type {Set<Surface>} the surfaces whose latest picture was skipped */
  const stale = new Set();
  let [weighedStep, weight] = [-1, 0];

  const draws = {
    /** Whether the grader wants this step drawn. */
    drawing: false,
    /** Set while a caller that knows better (three.js) has decided for the draws within it. */
    decided: /** @type {"skip" | "off-screen" | "draw" | null} */ (null),
    /** Whether the page has drawn anything at all. */
    drew: false,
    /** Whether the page was refused a WebGPU adapter, and whether it has made a WebGL context. */
    asked: { webgpuInVain: false, webgl: false },
    /** Whether the browser must composite before the next step, to clear the canvas. */
    mustComposite: false,
    /** The latest step in which a canvas was really drawn. */
    drawnStep: -1,
    /** The first step in which an off-screen draw was skipped: later frames might build on it. */
    skippedOffScreen: /** @type {number | null} */ (null),
    /** The most vertices that were drawn in one step. */
    heaviest: 0,
    /** What the page reads back, and so is always drawn. */
    readsBack: { screen: false, offScreen: false },
    /** @type {Set<number>} */
    missed: new Set(),
    /** For a probe to set: called when WebGL really draws on a canvas. */
    onWebGLDraw(/** @type {any} */ _canvas) {},
    /** For a probe to set. @type {(pen: any, method: string, args: any[]) => void} */
    on2DDraw() {},

    /**
     * Whether to skip a draw. The first draw of a step decides for the rest of that step.
     * @param {object} key @param {boolean} onScreen
     * @param {boolean} keeps whether the canvas keeps its picture from frame to frame
     * @param {boolean} clears whether this draw begins by wiping it
     */
    skips(key, onScreen, keeps, clears) {
      const surface = surfaces.get(key) ?? { onScreen, steps: 0, step: -1, skipping: false };
      surfaces.set(key, surface);
      if (surface.step === clock.step) return surface.skipping;
      const accumulates = keeps && !clears;
      if (accumulates && surface.skipping) draws.missed.add(surface.step);
      const { screen, offScreen } = draws.readsBack;
      const needed = onScreen ? accumulates : offScreen || surface.steps < ONE_OFF_STEPS;
      surface.step = clock.step;
      surface.steps++;
      surface.skipping = !(draws.drawing || screen || needed);
      if (surface.skipping) stale.add(surface);
      else stale.delete(surface);
      draws.drew = true;
      if (surface.skipping && !onScreen) draws.skippedOffScreen ??= clock.step;
      draws.mustComposite ||= onScreen && !surface.skipping && !keeps;
      if (onScreen && !surface.skipping) draws.drawnStep = clock.step;
      return surface.skipping;
    },
    /** @param {number} vertices */
    weigh(vertices) {
      weight = vertices + (weighedStep === clock.step ? weight : 0);
      weighedStep = clock.step;
      draws.heaviest = Math.min(Math.max(draws.heaviest, weight), Number.MAX_SAFE_INTEGER);
    },
    /** A framebuffer got another texture, so its history says nothing. @param {object} key */
    forget: (key) => void surfaces.delete(key),
    /** The page is reading pixels. @param {boolean} onScreen */
    read(onScreen) {
      draws.readsBack[onScreen ? "screen" : "offScreen"] = true;
      for (const surface of stale) {
        if (surface.onScreen && !onScreen) continue;
        draws.missed.add(surface.step);
        stale.delete(surface);
      }
    },
    /** The steps that had to be drawn for the picture to be right now, and were not. */
    takeMissed() {
      const steps = [...draws.missed, ...[...stale].map((surface) => surface.step)];
      draws.missed.clear();
      stale.clear();
      return steps;
    },
  };
  return draws;
}
