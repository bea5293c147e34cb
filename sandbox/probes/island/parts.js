// Two kinds of node keep their shape where the survey does not look: a BatchedMesh, and whatever has
// a Geometry of vertices and faces (before r125). Each is shown to it as plain or instanced meshes.

function createParts() {
  const MAX_WATCHED_VERTICES = 2000;
  /** @type {WeakMap<object, {state: string, parts: Map<number, any>}>} */
  const batches = new WeakMap();
  /** @type {WeakMap<object, any>} */
  const standIns = new WeakMap();
  /** @type {WeakMap<object, any>} */
  const geometries = new WeakMap();
  let reading = 0;

  /** @param {any} array @param {number} itemSize */
  const attribute = (array, itemSize, version = 0) => ({
    array,
    itemSize,
    count: array.length / itemSize,
    version,
  });

  /** Gives a part all that it shares with its node. @param {any} part @param {any} source */
  function dressed(part, source) {
    const { material, matrixWorld, parent, layers, isMesh, isPoints, isLine } = source;
    const shared = { source, material, matrixWorld, parent, layers, isMesh, isPoints, isLine };
    return Object.assign(part, shared);
  }

  /** Where each release keeps a batch's copies, and the range of each of its geometries. */
  function tablesOf(/** @type {any} */ batch) {
    const ranges = batch._geometryInfo ?? batch._drawRanges;
    // Before r166 each geometry is drawn once.
    const once = (/** @type {boolean} */ visible, /** @type {number} */ geometryIndex) => ({
      visible,
      active: batch._active[geometryIndex],
      geometryIndex,
    });
    const copies = batch._instanceInfo ?? batch._drawInfo ?? batch._visibility?.map(once);
    return ranges && copies && batch._matricesTexture ? { ranges, copies } : null;
  }

  /** One range of a batch's geometry, as a geometry. @param {any} whole @param {any} range */
  function cutOut(whole, { start, count }) {
    const corners = whole.index?.array.subarray(start, start + count);
    let [first, last] = corners ? [Infinity, -1] : [start, start + count - 1];
    for (const at of corners ?? []) [first, last] = [Math.min(first, at), Math.max(last, at)];
    /** @type {Record<string, any>} */
    const attributes = {};
    for (const name of ["position", "color", "uv"]) {
      const { array, itemSize, normalized } = whole.attributes[name] ?? {};
      const own = array?.subarray(first * itemSize, (last + 1) * itemSize);
      if (own) attributes[name] = { ...attribute(own, itemSize), normalized };
    }
    const rebased = corners?.map((/** @type {number} */ at) => at - first);
    const index = rebased && attribute(rebased, 1);
    return { attributes, index, groups: [], drawRange: { start: 0, count: Infinity } };
  }

  /** An instanced mesh for each geometry. A hidden copy keeps its place, with no size. */
  function ofBatch(/** @type {any} */ batch) {
    const tables = tablesOf(batch);
    if (!tables) return [batch];
    const { geometry, _matricesTexture: matrices, _colorsTexture: colours } = batch;
    const shape = geometry.attributes.position?.version;
    let shown = 0;
    for (const { visible, active, geometryIndex } of tables.copies) {
      shown = (Math.imul(shown, 31) + (visible && active ? geometryIndex + 1 : 0)) | 0;
    }
    const state = String([shape, shown, matrices.version, colours?.version]);
    const known = batches.get(batch);
    if (known?.state === state) return [...known.parts.values()].map((p) => dressed(p, batch));

    /** @type {Map<number, number[]>} */
    const members = new Map();
    for (const [id, { active, geometryIndex }] of tables.copies.entries()) {
      if (!active) continue;
      if (!members.has(geometryIndex)) members.set(geometryIndex, []);
      members.get(geometryIndex)?.push(id);
    }
    const parts = new Map();
    for (const [geometryIndex, ids] of members) {
      const part = known?.parts.get(geometryIndex) ?? { isInstancedMesh: true };
      if (part.shape !== shape || !part.geometry) {
        Object.assign(part, { shape, geometry: cutOut(geometry, tables.ranges[geometryIndex]) });
      }
      const places = new Float32Array(16 * ids.length);
      const tints = new Float32Array(colours ? 3 * ids.length : 0);
      for (const [copy, id] of ids.entries()) {
        const from = tables.copies[id].visible ? 0 : 12;
        places.set(matrices.image.data.subarray(16 * id + from, 16 * id + 16), 16 * copy + from);
        if (colours) tints.set(colours.image.data.subarray(4 * id, 4 * id + 3), 3 * copy);
      }
      const old = part.instanceMatrix;
      const moved = old && places.some((value, at) => value !== old.array[at]);
      part.instanceMatrix = attribute(places, 16, (old?.version ?? 0) + Number(Boolean(moved)));
      part.instanceColor = colours && attribute(tints, 3);
      part.count = ids.length;
      parts.set(geometryIndex, dressed(part, batch));
    }
    batches.set(batch, { state, parts });
    return [...parts.values()];
  }

  /** A Geometry's faces, or for points and lines its vertices, as attributes. @param {any} node */
  function unroll({ geometry: { vertices, faces, colors, faceVertexUvs }, isMesh }) {
    /** @type {number[][]} */
    const [position, color, uv] = [[], [], []];
    /** @type {{start: number, count: number, materialIndex: number}[]} */
    const groups = [];
    /** @param {any} vertex @param {any} colour @param {any} [texel] */
    function add(vertex, colour, texel) {
      position.push(vertex?.x, vertex?.y, vertex?.z);
      color.push(colour?.r ?? 1, colour?.g ?? 1, colour?.b ?? 1);
      uv.push(texel?.x ?? 0, texel?.y ?? 0);
    }
    if (!isMesh) for (const [i, vertex] of vertices.entries()) add(vertex, colors?.[i]);
    for (const [i, face] of isMesh ? faces.entries() : []) {
      const { materialIndex, vertexColors } = face;
      if (groups.at(-1)?.materialIndex !== materialIndex) {
        groups.push({ start: 3 * i, count: 0, materialIndex });
      }
      groups[groups.length - 1].count += 3;
      for (const [k, corner] of [face.a, face.b, face.c].entries()) {
        add(vertices[corner], vertexColors[k] ?? face.color, faceVertexUvs[0]?.[i]?.[k]);
      }
    }
    const [places, colours, texels] = [position, color, uv].map((one) => Float32Array.from(one));
    return {
      attributes: {
        position: attribute(places, 3),
        color: attribute(colours, 3),
        uv: attribute(texels, 2),
      },
      groups,
    };
  }

  /** The same node with a geometry of attributes, read again if its vertices have moved. */
  function ofGeometry(/** @type {any} */ node) {
    const { vertices, type } = node.geometry;
    const drawRange = { start: 0, count: Infinity };
    const geometry = geometries.get(node.geometry) ?? { type, drawRange, changes: -1 };
    geometries.set(node.geometry, geometry);
    if (geometry.reading !== reading) {
      let state = vertices.length;
      const every = Math.ceil(vertices.length / MAX_WATCHED_VERTICES);
      for (let i = 0; i < vertices.length; i += every) {
        state += vertices[i].x + 3 * vertices[i].y + 7 * vertices[i].z || 0;
      }
      if (state !== geometry.state) {
        Object.assign(geometry, unroll(node), { state });
        geometry.attributes.position.version = ++geometry.changes;
      }
      geometry.reading = reading;
    }
    const part = standIns.get(node) ?? {};
    standIns.set(node, part);
    return [Object.assign(dressed(part, node), { geometry })];
  }

  /**
   * The nodes that have a shape, or their parts. A part is the same object every time, and has its
   * node as `source`.
   * @param {any} scene @param {"traverse" | "traverseVisible"} walk
   */
  function within(scene, walk) {
    reading++;
    /** @type {any[]} */
    const found = [];
    scene[walk]((/** @type {any} */ node) => {
      if (!node.material) return;
      const split = node.isBatchedMesh ? ofBatch : node.geometry?.isGeometry ? ofGeometry : null;
      for (const part of split ? split(node) : [node]) {
        if (part.geometry?.attributes?.position?.count > 0) found.push(part);
      }
    });
    return found;
  }

  return {
    /** @param {Live} live */
    all: ({ scene }) => within(scene, "traverse"),
    /** Those that the camera would draw. @param {Live} live */
    drawn: ({ scene, camera }) =>
      within(scene, "traverseVisible").filter(
        (node) =>
          (node.isMesh || node.isPoints || node.isLine || node.isSprite) &&
          (!node.layers || node.layers.test(camera.layers)),
      ),
    /** The node of the scene that a part stands for. @param {any} part */
    sourceOf: (part) => (part.isObject3D ? part : part.source),
  };
}
