// What the compositor is asked to show: the scene alone, or everything but the scene.

/** @typedef {Map<any, string[]>} Looks for each element, the value of each of `LOOKS` */

/** @param {World} world */
function createViews(world) {
  // A layer's important rules beat all of the page's, however specific.
  const SCENE_ALONE = `@layer { *, ::before, ::after, ::marker, ::backdrop {
    visibility: hidden !important; background-image: none !important; outline: none !important;
    box-shadow: none !important; border-color: transparent !important; border-radius: 0 !important;
  } }`;
  // How CSS can move or change a canvas on which nothing is drawn anew.
  const TRANSFORMS = ["transform", "translate", "rotate", "scale"];
  const LOOKS = [...TRANSFORMS, ..."opacity filter clip-path left top margin".split(" ")];
  /** @type {(() => void)[]} */
  const undo = [];
  /** @type {string | null} */
  let backdrop = null;

  /** The styles of the scene's canvases and their holders, in each shot. @type {Map<string, Looks>} */
  const earlier = new Map();

  const roots = () => rootsOf(world);
  const select = (/** @type {string} */ selector) => selectAll(world, selector);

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
    const animations = () => roots().flatMap((root) => listIn(root, "getAnimations"));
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
      for (const root of roots()) {
        const sheet = new (windowOf(root).CSSStyleSheet)();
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

  /** @param {Canvas[]} canvases @returns {Looks} */
  function looksOf(canvases) {
    const holders = canvases.flatMap(({ element }) => lineage(element));
    return new Map(
      holders.map((one) => [one, LOOKS.map((name) => styleOf(one).getPropertyValue(name))]),
    );
  }

  /** A transition outranks every rule, and ending one would disturb the page. @param {Looks} looks */
  const inTransition = (looks) =>
    [...looks.keys()].some((one) =>
      one.getAnimations().some((/** @type {object} */ each) => "transitionProperty" in each),
    );

  /** Transforms are always set, as their text is rounded. @param {Looks} wanted @param {Looks} now */
  function restyle(wanted, now) {
    atOnce(() => {
      for (const [element, values] of wanted) {
        for (const [i, name] of LOOKS.entries()) {
          const rounded = i < TRANSFORMS.length && values[i] !== "none";
          if (rounded || values[i] !== now.get(element)?.[i]) force(element, name, values[i]);
        }
      }
    });
  }

  /**
   * Shows one view, and says where the scene's canvases are. `steady` is the scene as CSS had
   * placed it in the shot that this one follows; `restyled` is whether that differs from now.
   * @param {"scene" | "steady" | "hud" | "visitor"} view @param {boolean} threeOnly
   * @param {string} [shot] @param {string | null} [follows]
   */
  return (view, threeOnly, shot = "", follows = null) => {
    atOnce(() => {
      for (const step of undo.splice(0)) step();
    });
    const canvases = sceneCanvases(world, threeOnly);
    let restyled = false;
    if (view === "scene" || view === "steady") {
      const now = looksOf(canvases);
      const then = new Map([...(earlier.get(follows ?? "") ?? [])].filter(([at]) => now.has(at)));
      earlier.set(shot, now);
      restyled = [...then].some(([at, values]) => String(values) !== String(now.get(at)));
      if (!inTransition(now)) restyle(view === "steady" ? then : now, now);
      else if (view === "steady") return { boxes: [], restyled };
    }
    const boxes = canvases.map(({ element }) => ({
      ...boxOf(element),
      opacity: lineage(element).reduce((all, one) => all * Number(styleOf(one).opacity), 1),
    }));
    if (view === "scene" || view === "steady") isolate(canvases);
    if (view === "hud") hide(canvases.map(({ element }) => element));
    return { boxes, restyled };
  };
}
