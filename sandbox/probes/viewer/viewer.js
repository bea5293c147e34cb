// The large things in view, which a page may move in place of its camera, and where a pointer
// reaches the scene.

probes.viewer = (_realm, world) => {
  const MAX_NODES = 4000;
  const MAX_THINGS = 64;
  const SAMPLES = 48;
  // An element that covers this share of the canvas is a layer over it, and no panel.
  const LAYER_SHARE = 0.8;
  /** @type {any[]} */
  let things = [];

  /** Some of the points that a node draws, in its own space. @param {any} node */
  function sample(node) {
    const { attributes, vertices } = node.geometry;
    const count = attributes?.position?.count ?? vertices?.length ?? 0;
    const copies = copiesOf(node);
    const length = Math.min(SAMPLES, count * copies);
    return Array.from({ length }, (_, i) => {
      // Steps of the golden ratio fall in with no mesh's rows.
      const at = length === count * copies ? i % count : Math.floor(((i * 0.618034) % 1) * count);
      const [x, y, z] =
        vertices?.[at].toArray() ?? [0, 1, 2].map((part) => partOf(attributes.position, at, part));
      if (!node.isInstancedMesh) return [x, y, z];
      const copy = 16 * Math.floor((i * copies) / length);
      return transform(node.instanceMatrix.array.subarray(copy, copy + 16), x, y, z);
    });
  }

  /**
   * A node's middle in its own space, its depth, and its size as a share of the canvas.
   * Null if it is out of view, or lies all around the camera as a sky does.
   * @param {any} node @param {number[]} view @param {number[]} lens
   */
  function measure(node, view, lens) {
    const toCamera = multiplyInto(view, node.matrixWorld.elements, 0, []);
    const points = sample(node).map((own) => {
      const [x, y, z] = transform(toCamera, own[0], own[1], own[2]);
      const w = lens[11] * z + lens[15];
      return { own, depth: -z, w, place: transform(lens, x, y, z).map((part) => part / w) };
    });
    const ahead = points.filter(({ w, place }) => w > 0 && place.every(Number.isFinite));
    if (!ahead.length || ahead.length < 0.75 * points.length) return null;
    const sides = [0, 1].map((axis) => {
      const parts = ahead.map(({ place }) => place[axis]);
      return (Math.min(1, Math.max(...parts)) - Math.max(-1, Math.min(...parts))) / 2;
    });
    if (Math.min(...sides) < 0) return null;
    const mean = (/** @type {(point: (typeof points)[0]) => number} */ read) =>
      ahead.reduce((sum, point) => sum + read(point), 0) / ahead.length;
    return {
      middle: [0, 1, 2].map((axis) => mean(({ own }) => own[axis])),
      depth: mean(({ depth }) => depth),
      size: Math.max(...sides),
    };
  }

  return {
    /** Picks the things to follow from now on, the largest first. */
    choose() {
      if (!world.live) return [];
      const { scene, camera } = world.live;
      const carried = new Set();
      camera.traverse((/** @type {any} */ node) => carried.add(node));
      /** @type {any[]} */
      const nodes = [];
      scene.traverseVisible((/** @type {any} */ node) => {
        if (node.geometry && !node.isSprite && !carried.has(node)) nodes.push(node);
      });
      const view = inverseOf(camera.matrixWorld).elements;
      const every = Math.ceil(nodes.length / MAX_NODES);
      const largest = nodes
        .filter((_, index) => index % every === 0)
        .flatMap((node) => {
          const seen = measure(node, view, camera.projectionMatrix.elements);
          return seen ? [{ node, seen }] : [];
        })
        .sort((one, other) => other.seen.size - one.seen.size)
        .slice(0, MAX_THINGS);
      things = largest.map(({ node }) => node);
      return largest.map(({ seen }) => seen);
    },
    /** Each thing's world matrix; null where that is not made of numbers. */
    places: () =>
      things.map(({ matrixWorld: { elements } }) =>
        elements.every((/** @type {number} */ part) => Math.abs(part) < 1e12)
          ? [...elements]
          : null,
      ),
    /** The canvas's part of the window. */
    canvas() {
      const canvas = world.live?.renderer.domElement;
      return canvas?.isConnected ? boxOf(canvas) : null;
    },
    /** What a press at each of these points of the window would hit. @param {number[][]} points */
    hits(points) {
      const canvas = world.live?.renderer.domElement;
      const [box, rect] = [boxOf(canvas), canvas.getBoundingClientRect()];
      const [left, top] = [box.x - Math.max(0, rect.left), box.y - Math.max(0, rect.top)];
      return points.map(([x, y]) => {
        const hit = canvas.getRootNode().elementFromPoint(x - left, y - top);
        if (hit === canvas) return "canvas";
        const { width = 0, height = 0 } = hit ? boxOf(hit) : {};
        return width * height >= LAYER_SHARE * box.width * box.height ? "layer" : "panel";
      });
    },
  };
};
