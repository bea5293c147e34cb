// Follows whatever has a stated colour in the three.js scenes, as each `render` call finds it.

/** @param {World} world @param {Matcher} matcher */
function followParts({ clock }, matcher) {
  // A trail or a swarm of a body's colour must leave room for the body.
  const [MAX_PARTS, MAX_OF_KIND, CROWDED, MAX_OF_KIND_IF_CROWDED] = [1200, 160, 800, 8];
  // So must scenery that has only a like hue, or a shader of its own, however early it was made.
  const MAX_UNLIKELY = 600;
  const roomFor = (/** @type {number} */ match) => ((match & 3) < 2 ? MAX_UNLIKELY : MAX_PARTS);
  const [MAX_TRIANGLES, ALL_TRIANGLES, FEW_TRIANGLES] = [40_000, 300_000, 200];
  const MAX_SCENES = 8;
  // Colours that keep changing are looked at twice a second, and a shape that does is a trail.
  const [MAX_PAINTS, PAINT_STEPS, MAX_RESHAPES] = [20, 30, 3];
  const MIN_OPACITY = 0.03;
  /** @type {WeakMap<object, TrackedNode>} */
  const nodes = new WeakMap();
  /** @type {TrackedPart[]} */
  const parts = [];
  /** @type {Map<string, TrackedPart[]>} */
  const kinds = new Map();
  /** Each geometry's number, by a digest of its triangles. @type {Map<string, number>} */
  const shapes = new Map();
  /** @type {Map<object, number>} */
  const scenes = new Map();
  /** The main view of each scene in the latest step that drew any. @type {Map<number, any>} */
  const views = new Map();
  let [notedStep, triangles] = [-1, 0];
  /** @returns {{shapes: string[], parts: object[], moves: number[], views: number[]}} */
  const nothing = () => ({ shapes: [], parts: [], moves: [], views: [] });
  let unread = nothing();

  /** @param {any} node @param {number} room */
  function shapeOf(node, room) {
    const surface = surfaceOf(node, triangles < ALL_TRIANGLES ? MAX_TRIANGLES : FEW_TRIANGLES);
    const digest = `${surface.length} ${surface.reduce((sum, x, i) => sum + x * ((i % 97) + 1), 0)}`;
    if (!shapes.has(digest)) {
      if (shapes.size >= room) return -1;
      shapes.set(digest, shapes.size);
      unread.shapes.push(toBase64(surface));
      triangles += surface.length / 9;
    }
    return shapes.get(digest) ?? -1;
  }

  /** Brings a node's colours and shape up to date. @param {any} node */
  function study(node) {
    /** @type {TrackedNode} */
    const known = nodes.get(node) ?? {
      tried: new Set(),
      matches: new Map(),
      parts: new Map(),
      shape: -1,
      stamp: "",
      reshaped: 0,
    };
    nodes.set(node, known);
    const paint = paintStamp(node);
    const due = known.tried.size < MAX_PAINTS || clock.step % PAINT_STEPS === 0;
    if (due && !known.tried.has(paint)) {
      known.tried.add(paint);
      for (const [copy, match] of matchesOf(node, matcher)) {
        const earlier = known.matches.get(copy);
        if (earlier !== undefined && (earlier & 3) >= (match & 3)) continue;
        known.matches.set(copy, match);
        known.parts.delete(copy);
      }
    }
    if (!known.matches.size || known.reshaped > MAX_RESHAPES) return null;
    const { id, attributes, drawRange } = node.geometry;
    const { version, data } = attributes.instanceEnd ?? attributes.position;
    const stamp = isSegment(node)
      ? "segment"
      : `${id} ${version ?? data.version} ${drawRange.count}`;
    if (stamp !== known.stamp) {
      const shape = shapeOf(node, Math.max(...[...known.matches.values()].map(roomFor)));
      if (shape !== known.shape) {
        known.parts.clear();
        known.reshaped++;
      }
      Object.assign(known, { shape, stamp });
    }
    return known.shape < 0 ? null : known;
  }

  /** @param {any} node @param {any} scene */
  function isIn(node, scene) {
    while (node && node !== scene) node = node.parent;
    return Boolean(node);
  }

  /**
   * A new part, or the nearest of its kind that has left the scene: a page may make a body anew.
   * @param {any} node @param {any} scene @param {number[]} now
   * @param {{match: number, shape: number, scene: number, wire: boolean}} described
   */
  function partFor(node, scene, now, described) {
    const scale = Math.round(Math.log2(Math.hypot(...now.slice(0, 9))));
    const kind = `${Object.values(described)} ${scale} ${now[12] > 0.7}`;
    const ofKind = kinds.get(kind) ?? [];
    const away = (/** @type {TrackedPart} */ { last }) =>
      Math.hypot(last[9] - now[9], last[10] - now[10], last[11] - now[11]);
    const gone = ofKind.filter((part) => !part.now && !isIn(part.node, scene));
    const [nearest] = gone.sort((a, b) => away(a) - away(b));
    if (nearest) return Object.assign(nearest, { node });
    const room = parts.length < CROWDED ? MAX_OF_KIND : MAX_OF_KIND_IF_CROWDED;
    if (ofKind.length >= room || parts.length >= roomFor(described.match)) return null;
    const part = { number: parts.length, kind, node, now, sent: null, last: now };
    parts.push(part);
    kinds.set(kind, [...ofKind, part]);
    unread.parts.push(described);
    return part;
  }

  /** The part of the canvas that a call draws, in shares from its top left. @param {any} renderer */
  function viewportOf(renderer) {
    const [width, height] = ["width", "height"].map(
      (side) => renderer.domElement[side] / renderer.getPixelRatio(),
    );
    const port = renderer.getViewport?.({ copy: (/** @type {any} */ own) => own });
    if (!(port?.z > 0)) return [0, 0, 1, 1];
    return [port.x / width, 1 - (port.y + port.w) / height, port.z / width, port.w / height];
  }

  /**
   * Of a scene's views the largest is the main one, and not a map. A mirror's is nested in it.
   * @param {Call} call @param {number} number @param {boolean} nested
   */
  function noteView({ renderer, camera }, number, nested) {
    const [viewport, canvas] = [viewportOf(renderer), renderer.domElement];
    const { width, height } = renderer.getRenderTarget?.() ?? canvas;
    const share = Math.min(
      (width * height) / (canvas.width * canvas.height),
      viewport[2] * viewport[3],
    );
    const area = share - Number(nested);
    if (area < views.get(number)?.area) return;
    const matrices = [...camera.matrixWorld.elements, ...camera.projectionMatrix.elements];
    views.set(number, { area, viewport, canvas, matrices });
  }

  /** @param {any} node @param {Call} call */
  function noteNode(node, { scene, camera }) {
    if (!(node.isMesh || node.isLine) || !node.geometry?.attributes?.position) return;
    if (node.isBatchedMesh || !(node.layers.mask & camera.layers.mask)) return;
    const known = node.material && study(node);
    const opacity = known && opacityOf(node);
    if (!known || !(opacity >= MIN_OPACITY)) return;
    if (!scenes.has(scene) && scenes.size < MAX_SCENES) scenes.set(scene, scenes.size);
    const number = scenes.get(scene);
    if (number === undefined) return;
    for (const [copy, match] of known.matches) {
      if (copy >= copiesOf(node)) continue;
      const m = matrixOf(node, copy);
      const now = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14].map((i) => m[i]);
      now.push(opacity);
      let part = known.parts.get(copy);
      if (part?.node !== node) {
        const wire = Boolean(node.material.wireframe);
        part = partFor(node, scene, now, { match, shape: known.shape, scene: number, wire });
        if (!part) continue;
        known.parts.set(copy, part);
      }
      part.now = part.last = now;
    }
  }

  return {
    /** @param {Call} call @param {boolean} nested */
    note(call, nested) {
      const { scene, camera } = call;
      if (camera.parent?.type === "CubeCamera") return;
      if (notedStep !== clock.step) {
        notedStep = clock.step;
        views.clear();
        for (const part of parts) part.now = null;
      }
      scene.traverseVisible((/** @type {any} */ node) => {
        try {
          noteNode(node, call);
        } catch {} // one that cannot be read is no body
      });
      const number = scenes.get(scene);
      if (number !== undefined) noteView(call, number, nested);
    },
    /** Keeps how things stand on screen: every view, and the parts that have changed. */
    sample() {
      for (const part of parts) {
        const { now, sent } = part;
        if (now && sent ? now.every((value, i) => value === sent[i]) : now === sent) continue;
        unread.moves.push(clock.step, part.number, ...(now ?? Array(13).fill(0)));
        part.sent = now;
      }
      for (const [number, { viewport, canvas, matrices }] of views) {
        const [left, top, width, height] = canvas.isConnected
          ? placeInWindow(canvas)
          : [0, 0, innerWidth, innerHeight];
        const [x, y, across, down] = viewport;
        const place = [left + x * width, top + y * height, across * width, down * height];
        unread.views.push(clock.step, number, ...place, ...matrices);
      }
    },
    take() {
      const { moves, views, ...rest } = unread;
      unread = nothing();
      const pack = (/** @type {number[]} */ numbers) => toBase64(Float32Array.from(numbers));
      return { ...rest, moves: pack(moves), views: pack(views), three: notedStep >= 0 };
    },
  };
}
