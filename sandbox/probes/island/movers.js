// What moves or fades between two steps: particles, clouds and animals, each with its displacement.

/** @param {World} world @param {Parts} parts @param {ReturnType<typeof createSurvey>} survey */
function createMovers(world, parts, survey) {
  const MAX_OF_A_MATERIAL = 240;
  const ROW = 14;
  const MAX_ROWS = 2400;
  const MAX_ELEMENTS = 400000;
  const MIN_ALPHA = 0.03;
  /** @type {WeakMap<object, {version: number, alpha: number, lively: boolean, fades: boolean}>} */
  const known = new WeakMap();
  /** @type {WeakMap<object, ReturnType<typeof boxAround>>} */
  const boxes = new WeakMap();
  /** @type {Map<any, {world: ArrayLike<number>, elements: Float32Array | null}>} */
  let before = new Map();
  /** @type {{node: any, width: number}[]} the things that were last reported */
  let latest = [];
  const scratch = new Float64Array(16);

  const first = (/** @type {any} */ node) => node.material[0] ?? node.material;
  const versionOf = (/** @type {any} */ { instanceMatrix, geometry }) =>
    (instanceMatrix ?? geometry.attributes.position.data ?? geometry.attributes.position).version;
  const byVertex = (/** @type {any} */ node) =>
    !node.isInstancedMesh && (node.isPoints || node.isLine || known.get(node)?.lively);

  /** Where a node's copies or vertices are within it. @param {any} node */
  function elementsOf(node) {
    if (byVertex(node)) return verticesOf(node.geometry);
    const box = boxes.get(node.geometry) ?? boxAround(verticesOf(node.geometry));
    boxes.set(node.geometry, box);
    if (!node.isInstancedMesh) return Float32Array.from(box.centre);
    const [m, [x, y, z]] = [node.instanceMatrix.array, box.centre];
    const elements = new Float32Array(3 * copiesOf(node));
    for (let i = 0; i < elements.length; i++) {
      const at = 16 * ((i / 3) | 0) + (i % 3);
      elements[i] = m[at] * x + m[at + 4] * y + m[at + 8] * z + m[at + 12];
    }
    return elements;
  }

  /** Each drawn node with its matrix in the surveyed land's frame. @param {Live} live */
  function placed(live) {
    live.scene.updateMatrixWorld();
    const carried = survey.carried();
    const back = carried && inverseOf(carried).elements;
    return parts.drawn(live).map((node) => {
      const { elements } = node.matrixWorld;
      const matrix = back ? multiplyInto(back, elements, 0, elements.slice()) : elements.slice();
      return { node, matrix };
    });
  }

  /** @param {any} node @param {ArrayLike<number>} matrix @param {number} i */
  function sizeOf(node, matrix, i) {
    if (byVertex(node)) return [0, 0, 0].fill(node.isPoints ? 0.4 * (first(node).size ?? 0) : 0);
    const m = node.isInstancedMesh
      ? multiplyInto(matrix, node.instanceMatrix.array, 16 * i, scratch)
      : matrix;
    const [x, y, z] = boxes.get(node.geometry)?.size ?? [0, 0, 0];
    const deep = node.isSprite ? x : z;
    return [0, 1, 2].map(
      (k) => Math.abs(m[k] * x) + Math.abs(m[4 + k] * y) + Math.abs(m[8 + k] * deep),
    );
  }

  /** An even choice of at most `most` things, which then stand for the rest. */
  function thin(/** @type {Mover[]} */ movers, /** @type {number} */ most) {
    if (movers.length <= most) return movers;
    const kept = movers.filter((_, i) => (i * 0.6180339887) % 1 < most / movers.length);
    for (const one of kept) one.weight = (one.weight * movers.length) / most;
    return kept;
  }

  return {
    mark() {
      before = new Map();
      for (const { node, matrix } of world.live ? placed(world.live) : []) {
        const [version, alpha] = [versionOf(node), first(node).opacity];
        const state = known.get(node) ?? { version, alpha, lively: version > 2, fades: false };
        state.lively ||= state.version !== version;
        state.fades ||= state.alpha !== alpha;
        known.set(node, state);
        before.set(node, {
          world: matrix,
          elements: state.lively ? elementsOf(node) : null,
        });
      }
    },
    /** Rows of 32-bit floats, as `survey/motion.py` lists them. */
    take() {
      const { live } = world;
      if (!live) return "";
      const paints = createPaints(live);
      /** @type {Map<object, Mover[]>} */
      const groups = new Map();
      for (const { node, matrix } of placed(live)) {
        const [old, state] = [before.get(node), known.get(node)];
        if (!old || !state) continue;
        let shifted = false;
        for (let i = 0; i < 16; i++) shifted ||= Math.abs(old.world[i] - matrix[i]) > 1e-7;
        if (!(shifted || old.elements || state.fades)) continue;
        if (!(paints.of(first(node)).alpha >= MIN_ALPHA) || first(node).colorWrite === false)
          continue;
        const now = elementsOf(node);
        const then = old.elements ?? now;
        const { start, count } = byVertex(node)
          ? node.geometry.drawRange
          : { start: 0, count: 1e9 };
        const end = Math.min(now.length / 3, then.length / 3, start + count, MAX_ELEMENTS);
        const group = groups.get(first(node)) ?? [];
        groups.set(first(node), group);
        // Of a great mesh that moves or fades as one, a sample tells as much as the whole.
        const every = old.elements ? 1 : Math.ceil(end / MAX_OF_A_MATERIAL);
        for (let i = start, at = 3 * i; i < end; i += every, at = 3 * i) {
          const same =
            now[at] === then[at] && now[at + 1] === then[at + 1] && now[at + 2] === then[at + 2];
          if (same && !shifted && !state.fades) continue;
          group.push({ node, matrix, i, now, then, was: old.world, weight: every, group: 0 });
        }
      }
      const each = [...groups.values()].flatMap((movers, group) => {
        const kept = thin(movers, MAX_OF_A_MATERIAL);
        for (const one of kept) one.group = group;
        return kept;
      });
      const chosen = thin(each, MAX_ROWS);
      const rows = new Float32Array(ROW * chosen.length);
      latest = [];
      chosen.forEach(({ node, matrix, i, now, then, was, weight, group }, n) => {
        const to = transform(matrix, now[3 * i], now[3 * i + 1], now[3 * i + 2]);
        const from = transform(was, then[3 * i], then[3 * i + 1], then[3 * i + 2]);
        const size = sizeOf(node, matrix, i);
        latest.push({ node, width: Math.min(size[0], size[2]) });
        for (let k = 0, at = ROW * n; k < 3; k++, at++) {
          rows[at] = to[k];
          rows[at + 3] = to[k] - from[k];
          rows[at + 6] = size[k];
        }
        const paint = paints.of(first(node));
        const speck = Boolean(byVertex(node));
        const colour = paints.at(paint, node, speck ? 0 : i, [speck ? i : 0]);
        rows.set([colour, paint.alpha, weight, group, Number(speck)], ROW * n + 9);
      });
      return toBase64(rows);
    },
    /** All that is drawn, but for nodes with movers narrower than this. @param {number} limit */
    allButSpecks(limit) {
      const specks = latest.filter(({ width }) => width < limit);
      const kept = new Set(specks.map(({ node }) => parts.sourceOf(node)));
      const drawn = world.live ? parts.drawn(world.live).map(parts.sourceOf) : [];
      return [...new Set(drawn)].filter((node) => !kept.has(node));
    },
  };
}
