// Samples a page at given steps: the parts of its three.js scenes, or else the pixels of its canvases.

/**
 * What an element's border and padding leave of it, in its own window.
 * @param {any} element @returns {number[]} left, top, width and height
 */
function contentBox(element) {
  const [rect, style] = [element.getBoundingClientRect(), styleOf(element)];
  const scale = rect.width / element.offsetWidth || 1; // of a CSS transform
  const [left, top, right, bottom] = ["Left", "Top", "Right", "Bottom"].map(
    (side) =>
      scale * (parseFloat(style[`border${side}Width`]) + parseFloat(style[`padding${side}`])),
  );
  return [rect.left + left, rect.top + top, rect.width - left - right, rect.height - top - bottom];
}

/**
 * Where an element's content lies in the window, whether or not all of it shows.
 * @param {any} element @returns {number[]} left, top, width and height
 */
function placeInWindow(element) {
  let [left, top, width, height] = contentBox(element);
  for (let frame = frameOf(element); frame; frame = frameOf(frame)) {
    const [x, y] = contentBox(frame);
    [left, top] = [left + x, top + y];
  }
  const fit = { contain: Math.min, cover: Math.max }[String(styleOf(element).objectFit)];
  if (!fit) return [left, top, width, height];
  const scale = fit(width / element.width, height / element.height);
  const [across, down] = [scale * element.width, scale * element.height];
  return [left + (width - across) / 2, top + (height - down) / 2, across, down];
}

/**
 * How well a colour matches one of the stated ones, as `colours.py` packs it; 0 if it does not.
 * @param {TrackOrder} order @returns {Matcher}
 */
function createMatcher({ table, colours }) {
  const EXACT_LEVELS = 6;
  const matches = Uint8Array.from(table, (letter) => letter.charCodeAt(0));
  return (r, g, b) => {
    const match = matches[((r >> 3) << 10) | ((g >> 3) << 5) | (b >> 3)];
    if ((match & 3) < 2) return match;
    const stated = colours[match >> 2];
    const off = Math.max(Math.abs(r - stated[0]), Math.abs(g - stated[1]), Math.abs(b - stated[2]));
    return off <= EXACT_LEVELS ? match | 3 : match;
  };
}

probes.tracks = (realm, world) => {
  /** @type {{order: TrackOrder, steps: Set<number>} | null} */
  let started = null;
  /** @type {ReturnType<typeof followParts>} */
  let parts;
  /** @type {ReturnType<typeof followPixels>} */
  let pixels;
  /** When the page last drew a scene, and a canvas in any way. A timer does so between steps. */
  const drawnAt = { world: -1, screen: -1 };
  /** For each unread sample, its step and the age of its picture in ms. @type {number[][]} */
  const ages = [];

  /** @param {"on2DDraw" | "onWebGLDraw"} hook */
  function noteDraws(hook) {
    const { clock, draws } = world;
    const earlier = draws[hook];
    draws[hook] = (/** @type {any[]} */ ...args) => {
      drawnAt.screen = clock.peek();
      Reflect.apply(earlier, draws, args);
    };
  }

  /** A scene that cannot be read shows no bodies. @param {() => void} read */
  function attempt(read) {
    try {
      world.clock.aside(read);
    } catch {}
  }

  // Skipping leaves a large scene's matrices behind. All runs catch up alike, or they would differ.
  world.onRender.push((call, { nested }) =>
    attempt(() => {
      const { scene, camera } = call;
      drawnAt.world = drawnAt.screen = world.clock.peek();
      if (scene.matrixWorldAutoUpdate ?? scene.autoUpdate ?? true) scene.updateMatrixWorld();
      if (!camera.parent && camera.matrixWorldAutoUpdate !== false) camera.updateMatrixWorld();
      if (started && started.order.space !== "screen") parts.note(call, nested);
    }),
  );

  function sample() {
    const space = started?.order.space;
    const inWorld = space === "world" || (space === "auto" && world.live);
    attempt(inWorld ? parts.sample : pixels.sample);
    const { step, timeOf } = world.clock;
    ages.push([step, timeOf(step) - (inWorld ? drawnAt.world : drawnAt.screen)]);
  }
  world.afterStep.push(() => void (started?.steps.has(world.clock.step) && sample()));

  return {
    /** @param {string} text a `TrackOrder` as JSON */
    start(text) {
      const order = /** @type {TrackOrder} */ (JSON.parse(text));
      const matcher = createMatcher(order);
      started = { order, steps: new Set(order.steps) };
      parts = followParts(world, matcher);
      pixels = followPixels(realm, world, matcher, order.drawn);
      noteDraws("on2DDraw");
      noteDraws("onWebGLDraw");
      const { live } = world;
      if (live && order.space !== "screen") attempt(() => parts.note(live, false));
    },
    sample,
    /** All that was sampled since the last call. */
    read: () => ({ ...parts.take(), ...pixels.take(), ages: ages.splice(0) }),
  };
};
