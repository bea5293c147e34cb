// What the compositor is asked to show: the scene alone, or everything but the scene.

/** @typedef {{element: any, box: {x: number, y: number, width: number, height: number}}} Canvas */

/** @param {World} world */
function createViews(world) {
  // A canvas smaller than this share of the largest is part of the HUD: a map, a frame counter.
  const SCENE_SHARE = 0.2;
  // A layer's important rules beat all of the page's, however specific.
  const SCENE_ALONE = `@layer { *, ::before, ::after, ::marker, ::backdrop {
    visibility: hidden !important; background-image: none !important; outline: none !important;
    box-shadow: none !important; border-color: transparent !important; border-radius: 0 !important;
  } }`;
  /** @type {(() => void)[]} */
  const undo = [];
  /** @type {string | null} */
  let backdrop = null;

  const roots = () => [...world.roots].filter(([, realm]) => realm.alive());
  const select = (/** @type {string} */ selector) =>
    /** @type {any[]} */ (roots().flatMap(([root]) => [...root.querySelectorAll(selector)]));
  const styleOf = (/** @type {any} */ element) =>
    element.ownerDocument.defaultView.getComputedStyle(element);
  const frameOf = (/** @type {any} */ element) => element.ownerDocument.defaultView.frameElement;

  /** An element and all that holds it, through shadow roots and frames. @param {any} element */
  function lineage(element) {
    const line = [];
    for (let at = element; at; at = at.parentElement ?? at.getRootNode().host ?? frameOf(at)) {
      line.push(at);
    }
    return line;
  }

  /** The part of the window that an element's content covers. @param {any} element */
  function boxOf(element) {
    let [left, top, right, bottom] = [0, 0, Infinity, Infinity];
    for (let at = element; at; at = frameOf(at)) {
      const rect = at.getBoundingClientRect();
      const [x, y] = [rect.left + at.clientLeft, rect.top + at.clientTop];
      const { innerWidth, innerHeight } = at.ownerDocument.defaultView;
      [left, top] = [Math.max(0, left + x), Math.max(0, top + y)];
      right = Math.min(right + x, rect.right - at.clientLeft, innerWidth);
      bottom = Math.min(bottom + y, rect.bottom - at.clientTop, innerHeight);
    }
    const [x, y] = [Math.ceil(left), Math.ceil(top)];
    const [width, height] = [Math.floor(right) - x, Math.floor(bottom) - y];
    return { x, y, width: Math.max(0, width), height: Math.max(0, height) };
  }

  /** @param {any} element @returns {boolean} */
  const visible = (element) =>
    styleOf(element).visibility === "visible" && (!frameOf(element) || visible(frameOf(element)));

  /** @param {boolean} threeOnly @returns {Canvas[]} */
  function sceneCanvases(threeOnly) {
    const { contexts } = world.draws;
    const foreign = [...world.followers.all].filter((one) => one.drew).map((one) => one.window);
    const main = world.live?.renderer.domElement;
    const elements =
      threeOnly && main?.isConnected
        ? [main]
        : [
            ...select("canvas").filter((canvas) => contexts.has(canvas)),
            ...select("iframe").filter((frame) => foreign.includes(frame.contentWindow)),
          ];
    const area = (/** @type {Canvas} */ { box }) => box.width * box.height;
    const all = elements.map((element) => ({ element, box: boxOf(element) }));
    // A hidden WebGL canvas still sets the scale, or its HUD would be promoted in its place.
    const hidden = all
      .filter((one) => !area(one) && contexts.get(one.element)?.includes("webgl"))
      .map(({ element }) => Math.min(element.width * element.height, innerWidth * innerHeight));
    const largest = Math.max(...hidden, ...all.map(area));
    return all.filter(
      (one) => area(one) && area(one) >= SCENE_SHARE * largest && visible(one.element),
    );
  }

  /** The colour behind a transparent canvas. @param {any} element */
  function colourBehind(element) {
    const opaque = /rgb\([^)]*\)/;
    for (const holder of [...lineage(element), document.body]) {
      const { backgroundImage, backgroundColor } = styleOf(holder ?? element);
      const colour = opaque.exec(backgroundImage) ?? opaque.exec(backgroundColor);
      if (colour) return colour[0];
    }
    return "white";
  }

  /** @param {any} element @param {string} name @param {string} value */
  function force(element, name, value) {
    const old = element.getAttribute("style");
    element.style?.setProperty(name, value, "important");
    undo.unshift(() => {
      if (element.style) element.style.cssText = old ?? ""; // a page's policy may forbid setAttribute
      if (old === null) element.removeAttribute("style");
    });
  }

  /** Makes a change take effect at once, ending the transitions that it starts and no others. */
  function atOnce(/** @type {() => void} */ change) {
    const animations = () => roots().flatMap(([root]) => root.getAnimations());
    const before = new Set(animations());
    change();
    for (let round = 0; round < 100; round++) {
      const started = animations().filter((one) => !before.has(one) && "transitionProperty" in one);
      if (!started.length) return;
      for (const transition of started) transition.finish();
    }
  }

  /** @param {any[]} elements */
  function hide(elements) {
    atOnce(() => {
      for (const element of elements) force(element, "visibility", "hidden");
    });
  }

  /** @param {Canvas[]} canvases */
  function isolate(canvases) {
    const keep = new Set(canvases.flatMap(({ element }) => lineage(element)));
    const shows = (/** @type {any} */ element) =>
      keep.has(element) && /^(canvas|iframe)$/.test(element.localName);
    // Chosen once, so that a changing page colour cannot pass for motion.
    if (canvases.length) backdrop ??= colourBehind(canvases[0].element);
    atOnce(() => {
      for (const [root, { g }] of roots()) {
        const sheet = new g.CSSStyleSheet();
        const sheets = [...root.adoptedStyleSheets];
        sheet.replaceSync(SCENE_ALONE);
        root.adoptedStyleSheets = [sheet, ...sheets];
        undo.unshift(() => (root.adoptedStyleSheets = sheets));
      }
      for (const element of select("html")) force(element, "background-color", backdrop ?? "black");
      for (const element of keep) {
        if (!shows(element)) continue;
        force(element, "visibility", "visible");
        force(element, "background-color", "transparent");
      }
    });
    const stubborn = select("*").filter(
      (one) => !shows(one) && styleOf(one).visibility === "visible",
    );
    hide(stubborn);
  }

  /**
   * Shows one view, and returns where the scene's canvases are.
   * @param {"scene" | "hud" | "visitor"} view @param {boolean} threeOnly
   */
  return (view, threeOnly) => {
    atOnce(() => {
      for (const step of undo.splice(0)) step();
    });
    const canvases = sceneCanvases(threeOnly);
    const boxes = canvases.map(({ element, box }) => ({
      ...box,
      opacity: lineage(element).reduce((all, one) => all * Number(styleOf(one).opacity), 1),
    }));
    if (view === "scene") isolate(canvases);
    if (view === "hud") hide(canvases.map(({ element }) => element));
    return boxes;
  };
}
