// Which of a page's canvases are its scene, and which its HUD.

/** @typedef {{element: any, box: {x: number, y: number, width: number, height: number}}} Canvas */

const windowOf = (/** @type {any} */ node) => (node.ownerDocument ?? node).defaultView;
const styleOf = (/** @type {any} */ element) => windowOf(element).getComputedStyle(element);
const frameOf = (/** @type {any} */ element) => windowOf(element).frameElement;
const rootsOf = (/** @type {World} */ world) => [...world.roots.keys()].filter(windowOf);
const selectAll = (/** @type {World} */ world, /** @type {string} */ selector) =>
  /** @type {any[]} */ (
    rootsOf(world).flatMap((root) => listIn(root, "querySelectorAll", selector))
  );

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
    const { innerWidth, innerHeight } = windowOf(at);
    [left, top] = [Math.max(0, left + x), Math.max(0, top + y)];
    right = Math.min(right + x, rect.right - at.clientLeft, innerWidth);
    bottom = Math.min(bottom + y, rect.bottom - at.clientTop, innerHeight);
  }
  const [x, y] = [Math.ceil(left), Math.ceil(top)];
  const [width, height] = [Math.floor(right) - x, Math.floor(bottom) - y];
  return { x, y, width: Math.max(0, width), height: Math.max(0, height) };
}

/** @param {World} world @param {boolean} threeOnly @returns {Canvas[]} */
function sceneCanvases(world, threeOnly) {
  // A canvas smaller than this share of the largest is part of the HUD: a map, a frame counter.
  const SCENE_SHARE = 0.2;
  const { canvases } = world;
  const foreign = [...world.followers.all].filter((one) => one.drew).map((one) => one.window);
  const main = world.live?.renderer.domElement;
  const elements =
    threeOnly && main?.isConnected
      ? [main]
      : [
          ...selectAll(world, "canvas").filter((canvas) => canvases.has(canvas)),
          ...selectAll(world, "iframe").filter((frame) => foreign.includes(frame.contentWindow)),
        ];
  const all = elements.map((element) => ({ element, box: boxOf(element) }));

  /** @param {any} element @returns {boolean} */
  const visible = (element) =>
    styleOf(element).visibility === "visible" && (!frameOf(element) || visible(frameOf(element)));
  const area = (/** @type {Canvas} */ { box }) => box.width * box.height;
  const useOf = (/** @type {Canvas} */ { element }) => canvases.get(element);
  const isWebGL = (/** @type {Canvas} */ one) => Boolean(useOf(one)?.kind.includes("webgl"));
  // A hidden WebGL canvas still sets the scale, or its HUD would be promoted in its place.
  const size = (/** @type {Canvas} */ one) =>
    area(one) ||
    (isWebGL(one) ? Math.min(one.element.width * one.element.height, innerWidth * innerHeight) : 0);
  // A painted backdrop, however large, does not make a HUD of the WebGL canvas before it.
  const rivals = (/** @type {Canvas} */ one) =>
    all.filter((other) => !isWebGL(one) || useOf(other)?.kind !== "2d");
  const large = all.filter(
    (one) =>
      area(one) &&
      area(one) >= SCENE_SHARE * Math.max(...rivals(one).map(size)) &&
      !useOf(one)?.context?.isContextLost?.() && // the browser shows a sad face in its place
      visible(one.element),
  );

  // Beside another canvas, one with only writing on it is HUD; beside WebGL, even on panels.
  const hasWebGL = large.some(isWebGL);
  const pictures = large.filter((one) => {
    const { text, boxes, shapes } = useOf(one) ?? {};
    return !text || shapes || (boxes && !hasWebGL);
  });
  return pictures.length ? pictures : large;
}
