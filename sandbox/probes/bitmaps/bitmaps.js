// Reads the pixels that the scene's canvases hold, on which no style or layout has any effect.

// Taken before they are wrapped: a copy of ours must not count as the page reading its canvas back.
const unwrapped = globalThis.document && {
  create: document.createElement.bind(document),
  soon: queueMicrotask.bind(globalThis),
  getContext: HTMLCanvasElement.prototype.getContext,
  toDataURL: HTMLCanvasElement.prototype.toDataURL,
  drawImage: CanvasRenderingContext2D.prototype.drawImage,
  fillRect: CanvasRenderingContext2D.prototype.fillRect,
  sides: ["width", "height"].map(
    (side) => Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, side)?.get,
  ),
};

probes.bitmaps = (realm, world) => {
  const { apply } = Reflect;
  const [MAX_CANVASES, MAX_SIDE, MAX_PIXELS] = [100, 2048, 2 ** 26];
  // Behind transparent pixels. A page is unlikely to draw in this very colour.
  const BACKDROP = "#654385";
  const writing = followWriting(world);
  /** Each canvas that has been part of the scene, with its number. @type {Map<any, number>} */
  const numbers = new Map();
  let nextNumber = 0;
  /** The latest picture of each WebGL canvas. @type {WeakMap<object, any>} */
  const latest = new WeakMap();
  const awaited = new Set();

  /** The size of a canvas's copy, whatever the page says of its own. @param {any} canvas */
  function sizeOf(canvas) {
    const [width, height] = unwrapped.sides.map((/** @type {any} */ get) => apply(get, canvas, []));
    const scale = Math.min(1, MAX_SIDE / Math.max(width, height));
    return { width: Math.ceil(width * scale), height: Math.ceil(height * scale), scale };
  }
  const areaOf = (/** @type {any} */ canvas) => sizeOf(canvas).width * sizeOf(canvas).height;

  /** @param {any} canvas @param {any} copy */
  function copyOf(canvas, copy = unwrapped.create("canvas")) {
    ({ width: copy.width, height: copy.height } = sizeOf(canvas));
    const whole = [0, 0, copy.width, copy.height];
    /** @type {any} */
    const pen = apply(unwrapped.getContext, copy, ["2d", { willReadFrequently: true }]);
    pen.fillStyle = BACKDROP;
    apply(unwrapped.fillRect, pen, whole);
    apply(unwrapped.drawImage, pen, [canvas, ...whole]);
    return copy;
  }

  // The browser wipes a WebGL canvas once it has shown it, so it is copied as soon as it is drawn.
  world.draws.onWebGLDraw = (canvas) => {
    if (!canvas.localName || awaited.has(canvas)) return;
    awaited.add(canvas);
    unwrapped.soon(() => {
      awaited.delete(canvas);
      if (!realm.builtIns.asOurs(areaOf, canvas)) return;
      latest.set(canvas, realm.builtIns.asOurs(copyOf, canvas, latest.get(canvas)));
    });
  };

  /** @param {any} canvas @param {number} number */
  function describe(canvas, number) {
    const kind = world.canvases.get(canvas)?.kind ?? "";
    const copy = latest.get(canvas) ?? copyOf(canvas);
    const { scale } = sizeOf(canvas);
    return {
      canvas: number,
      is_2d: kind === "2d",
      picture: apply(unwrapped.toDataURL, copy, []).split(",")[1],
      writing: writing(canvas).map((box) => box.map((side) => Math.round(side * scale))),
    };
  }

  return {
    /**
     * The scene's canvases, and those that were its canvases before and are now out of sight: to
     * show dead canvases in turn is no motion. Null if any of them cannot be read.
     * @param {boolean} threeOnly
     */
    read(threeOnly) {
      for (const { element } of sceneCanvases(world, threeOnly)) {
        if (element.localName !== "canvas") return null; // a frame of another origin
        if (!numbers.has(element)) numbers.set(element, nextNumber++);
      }
      for (const canvas of numbers.keys()) {
        if (!(canvas.isConnected && areaOf(canvas))) numbers.delete(canvas);
      }
      const pixels = [...numbers.keys()].reduce((sum, canvas) => sum + areaOf(canvas), 0);
      if (numbers.size > MAX_CANVASES || pixels > MAX_PIXELS) return null;
      try {
        return [...numbers].map(([canvas, number]) => describe(canvas, number));
      } catch {
        return null; // it holds an image of another origin, or a worker has not drawn on it yet
      }
    },
  };
};
