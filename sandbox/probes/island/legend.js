// The short texts on screen that a visitor might click, and where the camera then looks.

/** @param {World} world */
function createLegend(world) {
  const MAX_TEXT_NODES = 3000;
  const MAX_LABELS = 200;
  const MAX_LETTERS = 80;
  /** @type {Node[]} */
  let labels = [];
  const watched = new WeakSet();
  /** @type {number[] | null} */
  let lookedAt = null;

  /** Controls of every kind aim the camera through `lookAt`, which gives away their pivot. */
  function watch(/** @type {any} */ camera) {
    if (watched.has(camera)) return;
    watched.add(camera);
    const { lookAt } = camera;
    camera.lookAt = function (/** @type {any[]} */ ...args) {
      lookedAt = args[0]?.isVector3 ? [args[0].x, args[0].y, args[0].z] : args.slice(0, 3);
      return Reflect.apply(lookAt, this, args);
    };
  }

  return {
    list() {
      labels = [];
      for (const root of rootsOf(world)) {
        const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
        for (let seen = 0; seen < MAX_TEXT_NODES && walker.nextNode(); seen++) {
          const { parentElement, nodeValue } = walker.currentNode;
          const letters = nodeValue?.trim().length ?? 0;
          const shown = parentElement?.checkVisibility({ visibilityProperty: true });
          if (shown && letters && letters <= MAX_LETTERS) labels.push(walker.currentNode);
        }
      }
      labels = labels.slice(0, MAX_LABELS);
      return labels.map(({ nodeValue, parentElement }) => ({
        text: String(nodeValue)
          .trim()
          .replace(/\p{Surrogate}/gu, "?"),
        pointer: getComputedStyle(/** @type {Element} */ (parentElement)).cursor === "pointer",
      }));
    },
    /** Scrolls a label into view, and says where in the window it is. @param {number} index */
    reveal(index) {
      const label = labels[index];
      if (!label?.isConnected || !label.ownerDocument) return null;
      label.parentElement?.scrollIntoView({ block: "nearest", behavior: "instant" });
      const range = label.ownerDocument.createRange();
      range.selectNodeContents(label);
      const rect = range.getClientRects()[0];
      if (!rect) return null;
      let [x, y] = [rect.left + rect.width / 2, rect.top + rect.height / 2];
      let frame = label.ownerDocument.defaultView?.frameElement;
      for (; frame; frame = frame.ownerDocument.defaultView?.frameElement) {
        const outer = frame.getBoundingClientRect();
        [x, y] = [x + outer.left + frame.clientLeft, y + outer.top + frame.clientTop];
      }
      return [x, y];
    },
    /** Where the camera is, which way it faces, and the point it was last told to look at. */
    view() {
      const camera = world.live?.camera;
      if (!camera) return null;
      watch(camera);
      const m = camera.matrixWorld.elements;
      return { eye: m.slice(12, 15), ahead: [-m[8], -m[9], -m[10]], pivot: lookedAt };
    },
  };
}
