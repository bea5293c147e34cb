// Reads the scene's canvases, and keeps only the runs of pixels that have a stated colour.

const readPixels = globalThis.document && CanvasRenderingContext2D.prototype.getImageData;

/** @param {Realm} realm @param {World} world @param {Matcher} matcher @param {boolean} drawn */
function followPixels(realm, world, matcher, drawn) {
  const { apply } = Reflect;
  // Noise of a body's colour is no body, and must not fill the grader's memory.
  const [MAX_RUNS_OF_COLOUR, MAX_RUNS] = [8000, 8_000_000];
  /** Each is a sample's runs: row, first column, column after the last, match. @type {any[]} */
  let unread = [];
  let [allRuns, needsDrawing] = [0, false];
  /** @type {any} */
  let sheet = null;
  /** The latest picture of each WebGL canvas. @type {WeakMap<object, any>} */
  const latest = new WeakMap();
  const awaited = new Set();

  /** @param {number} width @param {number} height @returns {any} */
  function createPen(width, height) {
    const canvas = Object.assign(unwrapped.create("canvas"), { width, height });
    return apply(unwrapped.getContext, canvas, ["2d", { willReadFrequently: true }]);
  }

  /** @param {any} pen @param {any} picture @param {number[]} place @param {boolean} replaces */
  function paste(pen, picture, place, replaces) {
    pen.globalCompositeOperation = replaces ? "copy" : "source-over";
    apply(unwrapped.drawImage, pen, [picture, ...place]);
  }

  // The browser wipes a WebGL canvas once it has shown it, so it is copied as soon as it is drawn.
  if (drawn) {
    const keep = (/** @type {any} */ canvas) => {
      const pen = latest.get(canvas) ?? createPen(innerWidth, innerHeight);
      latest.set(canvas, pen);
      if (canvas.isConnected && canvas.width * canvas.height) {
        paste(pen, canvas, placeInWindow(canvas), true);
      }
    };
    world.draws.onWebGLDraw = (canvas) => {
      if (!canvas.localName || awaited.has(canvas)) return;
      awaited.add(canvas);
      unwrapped.soon(() => {
        awaited.delete(canvas);
        realm.builtIns.asOurs(keep, canvas);
      });
    };
  }

  /** @param {ImageData} image */
  function runsIn({ data, width, height }) {
    const packed = new Uint32Array(data.buffer);
    const [runs, counts] = [/** @type {number[]} */ ([]), new Uint32Array(64)];
    for (let y = 0; y < height; y++) {
      let [previous, match, start] = [0, 0, 0];
      for (let x = 0, at = y * width; x <= width; x++, at++) {
        const pixel = x < width ? packed[at] : 0;
        if (pixel === previous) continue;
        previous = pixel;
        const alpha = pixel >>> 24;
        let next = alpha < 96 ? 0 : matcher(pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255);
        if (next && alpha < 248) next = (next & ~3) | 1;
        if (next === match) continue;
        if (match && counts[match >> 2]++ < MAX_RUNS_OF_COLOUR) runs.push(y, start, x, match);
        match = next;
        start = x;
      }
    }
    return Uint16Array.from(runs);
  }

  return {
    sample() {
      const canvases = sceneCanvases(world, false).map(({ element }) => element);
      needsDrawing ||= canvases.some((canvas) => world.canvases.get(canvas)?.kind !== "2d");
      if (!canvases.length || (needsDrawing && !drawn) || allRuns > MAX_RUNS) return;
      sheet ??= createPen(innerWidth, innerHeight);
      const layer = (/** @type {any} */ canvas) => Number(styleOf(canvas).zIndex) || 0;
      for (const [i, canvas] of canvases.sort((a, b) => layer(a) - layer(b)).entries()) {
        const copy = latest.get(canvas)?.canvas;
        paste(sheet, copy ?? canvas, copy ? [0, 0] : placeInWindow(canvas), i === 0);
      }
      const runs = runsIn(apply(readPixels, sheet, [0, 0, innerWidth, innerHeight]));
      allRuns += runs.length / 4;
      unread.push([world.clock.step, toBase64(runs)]);
    },
    take() {
      const runs = unread;
      unread = [];
      return { runs, needs_drawing: needsDrawing };
    },
  };
}
