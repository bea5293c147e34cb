// The survey: the scene's standing geometry, read from above without drawing anything.

/** @param {World} world @param {Parts} parts */
function createSurvey(world, parts) {
  const MAX_TRIANGLES = 30e6;
  const [FRONT_SIDE, DOUBLE_SIDE] = [0, 2];
  const SQUARE_COSINE = 0.9998;
  const MIN_ALPHA = 0.12;
  const SOLID_ALPHA = 0.88;
  const MAX_VEIL_SATURATION = 0.2;
  const SAMPLES = [0.1, 0.3, 0.5, 0.7, 0.9];
  /** @type {Map<any, {world: number[], copies: Float32Array | null, samples?: number[][]}>} */
  let before = new Map();
  /** The group that holds most of the land, with its matrix at the survey. */
  let bulk = /** @type {{node: any, matrix: any} | null} */ (null);

  /** @param {any} node */
  function trianglesOf(node) {
    const { index, attributes } = node.geometry;
    const each = Object.values(attributes).find((one) => one.isInstancedBufferAttribute);
    const copies = unreadable(node) && each ? each.count : copiesOf(node);
    return (copies * (index ?? attributes.position).count) / 3;
  }
  const materialsOf = (/** @type {any} */ node) => [node.material].flat().filter(Boolean);
  /** Copies that only the page's own shader can place, or a batch of an unknown release. */
  const unreadable = (/** @type {any} */ node) =>
    node.isBatchedMesh || (node.geometry.isInstancedBufferGeometry && !node.isInstancedMesh);
  const total = (/** @type {any[]} */ nodes) => nodes.reduce((sum, n) => sum + trianglesOf(n), 0);

  /** The meshes that may be land, each with its vertices. @param {Live} live */
  function readMeshes(live) {
    const eye = live.camera.matrixWorld.elements.slice(12, 15);
    const shapes = new Map();
    const all = parts.drawn(live).filter((node) => node.isMesh && !unreadable(node));
    // A few meshes that write no colour are helpers. If they are the scene, they are its claim.
    const painted = all.filter((node) => materialsOf(node).some((m) => m.colorWrite !== false));
    return (total(painted) > 0.2 * total(all) ? painted : all).flatMap((node) => {
      if (!shapes.has(node.geometry)) {
        const vertices = verticesOf(node.geometry);
        shapes.set(node.geometry, { vertices, ...boxAround(vertices) });
      }
      const shape = shapes.get(node.geometry);
      if (!node.isInstancedMesh && materialsOf(node).some((m) => m.side !== FRONT_SIDE)) {
        const local = transform(inverseOf(node.matrixWorld).elements, eye[0], eye[1], eye[2]);
        const dome = local.every((v, i) => Math.abs(v - shape.centre[i]) < shape.size[i] / 2);
        if (dome) return [];
      }
      return [{ node, ...shape }];
    });
  }

  /** @param {any} node @param {number} copy @param {Float64Array} out */
  const placeOf = (node, copy, out) =>
    node.isInstancedMesh
      ? multiplyInto(node.matrixWorld.elements, node.instanceMatrix.array, copy * 16, out)
      : node.matrixWorld.elements;

  /** The square that holds the land, without the sun, the stars or an endless sea. */
  function findSquare(/** @type {Shape[]} */ meshes) {
    const every = Math.ceil(total(meshes.map(({ node }) => node)) / 60000) | 1;
    const matrix = new Float64Array(16);
    /** @type {number[][]} */
    let points = [];
    let turn = 0;
    for (const { node, vertices } of meshes) {
      const { index, attributes } = node.geometry;
      const faces = Math.floor((index ?? attributes.position).count / 3);
      for (; turn < faces * copiesOf(node); turn += every) {
        const m = placeOf(node, Math.floor(turn / faces), matrix);
        const [a, b, c] = [0, 1, 2].map((corner) => {
          const at = (turn % faces) * 3 + corner;
          const i = 3 * (index ? index.array[at] : at);
          return transform(m, vertices[i], vertices[i + 1], vertices[i + 2]);
        });
        const flat = Math.abs((b[0] - a[0]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[0] - a[0]));
        if (flat > 0 && flat < Infinity) points.push(...[a, b, c].map((p) => [...p, flat ** 0.5]));
      }
      turn -= faces * copiesOf(node);
    }
    /** @param {number} axis @param {number[]} shares */
    function quantiles(axis, shares) {
      points.sort((a, b) => a[axis] - b[axis]);
      const whole = points.reduce((sum, point) => sum + point[3], 0);
      return shares.map((share) => {
        let left = share * whole;
        let at = 0;
        for (; at < points.length - 1 && left > points[at][3]; at++) left -= points[at][3];
        return points[at][axis];
      });
    }
    if (!points.length) return null;
    const middle = [0, 1, 2].map((axis) => quantiles(axis, [0.25, 0.5, 0.75]));
    const reach = 2.2 * Math.max(...middle.map(([low, , high]) => high - low));
    points = points.filter((p) => middle.every(([, mid], i) => Math.abs(p[i] - mid) <= reach));
    if (!points.length) return null;
    const [xs, zs] = [0, 2].map((axis) => quantiles(axis, [0.0003, 0.9997]));
    const size = 1.06 * Math.max(xs[1] - xs[0], zs[1] - zs[0]);
    const [x, z] = [xs, zs].map(([low, high]) => (low + high - size) / 2);
    return size > 0 ? { x, z, size, y: middle[1][1] } : null;
  }

  /** The child of the scene that holds most of it, so that an island may turn or bob as one. */
  function findBulk(/** @type {Shape[]} */ meshes, /** @type {any} */ scene) {
    const weights = new Map();
    for (const { node } of meshes) {
      let top = parts.sourceOf(node);
      while (top.parent && top.parent !== scene) top = top.parent;
      if (materialsOf(node).some((m) => m.transparent)) continue;
      weights.set(top, (weights.get(top) ?? 0) + trianglesOf(node));
    }
    const whole = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
    const node = [...weights].find(([, weight]) => weight > 0.5 * whole)?.[0] ?? scene;
    return { node, matrix: node.matrixWorld.clone() };
  }

  /** For each mesh, which of its copies have travelled over the land since the mark. */
  function findTravellers(/** @type {Shape[]} */ meshes, /** @type {number} */ size) {
    const [now, then, carried] = [0, 0, 0].map(() => new Float64Array(16));
    const origin = bulk && before.get(bulk.node);
    const carry = bulk?.matrix.clone();
    carry.multiply(inverseOf(origin ? carry.clone().fromArray(origin.world) : carry));
    const travellers = meshes.map(({ node, centre: [x, y, z] }) => {
      const old = before.get(node);
      const moved = new Uint8Array(copiesOf(node));
      if (!old) return moved.fill(Number(materialsOf(node).some((m) => m.transparent)));
      multiplyInto(carry.elements, old.world, 0, carried);
      for (let copy = 0; copy < moved.length; copy++) {
        const was = old.copies ? multiplyInto(carried, old.copies, copy * 16, then) : carried;
        const [a, b] = [transform(was, x, y, z), transform(placeOf(node, copy, now), x, y, z)];
        const sideways = Math.hypot(a[0] - b[0], a[2] - b[2]);
        moved[copy] = Number(sideways > 0.001 * size || Math.abs(a[1] - b[1]) > 0.006 * size);
      }
      return moved;
    });
    return { travellers, carry: carry.elements };
  }

  /**
   * @param {Shape} shape @param {Uint8Array} moved @param {ReturnType<typeof createPaints>} paints
   * @param {ReturnType<typeof createColumns>} columns @param {Record<string, number>} areas
   * @param {(p: Float64Array) => boolean} inside
   */
  function cutMesh({ node, vertices }, moved, paints, columns, areas, inside) {
    const { index, attributes, groups, drawRange } = node.geometry;
    const end = Math.min((index ?? attributes.position).count, drawRange.start + drawRange.count);
    const several = node.material.length !== undefined;
    const [matrix, p] = [new Float64Array(16), new Float64Array(9)];
    const corners = [0, 0, 0];
    for (const group of several ? groups : [{ start: 0, count: end }]) {
      const material = several ? node.material[group.materialIndex] : node.material;
      const paint = material && paints.of(material);
      if (!(paint?.alpha >= MIN_ALPHA)) continue;
      const clear = paint.alpha < SOLID_ALPHA;
      const sheet = material.side === DOUBLE_SIDE && node.geometry.type?.startsWith("Plane");
      const stop = Math.min(end, group.start + group.count) - 2;
      let copy = 0;
      const colour = () => paints.at(paint, node, copy, corners);
      for (; copy < moved.length; copy++) {
        if (moved[copy]) continue;
        const m = placeOf(node, copy, matrix);
        const handed =
          m[0] * (m[5] * m[10] - m[6] * m[9]) -
          m[4] * (m[1] * m[10] - m[2] * m[9]) +
          m[8] * (m[1] * m[6] - m[2] * m[5]);
        for (let at = Math.max(group.start, drawRange.start); at < stop; at += 3) {
          for (let corner = 0; corner < 3; corner++) {
            corners[corner] = index ? index.array[at + corner] : at + corner;
            const i = 3 * corners[corner];
            for (let k = 0; k < 3; k++) {
              p[corner * 3 + k] =
                m[k] * vertices[i] +
                m[4 + k] * vertices[i + 1] +
                m[8 + k] * vertices[i + 2] +
                m[12 + k];
            }
          }
          const nx = (p[4] - p[1]) * (p[8] - p[2]) - (p[5] - p[2]) * (p[7] - p[1]);
          const ny = (p[5] - p[2]) * (p[6] - p[0]) - (p[3] - p[0]) * (p[8] - p[2]);
          const nz = (p[3] - p[0]) * (p[7] - p[1]) - (p[4] - p[1]) * (p[6] - p[0]);
          const area = Math.sqrt(nx * nx + ny * ny + nz * nz);
          if (!(area > 0 && area < Infinity) || !inside(p)) continue;
          const square = Math.max(Math.abs(nx), Math.abs(ny), Math.abs(nz)) > SQUARE_COSINE * area;
          areas.all += area;
          if (square) areas.square += area;
          if (paint.ownShader) areas.ownShader += area;
          if (Math.abs(ny) > 1e-4 * area) {
            const up = ny * handed > 0;
            columns.face(p, up, !square, clear, colour);
            if (sheet) columns.face(p, !up, !square, clear, colour);
          } else if (!clear) {
            const tall = Math.max(p[1], p[4], p[7]) - Math.min(p[1], p[4], p[7]);
            if (area < 1.2 * columns.cell * tall) columns.post(p);
          }
        }
      }
    }
  }

  /** Points, lines and sprites, and see-through meshes that wait unseen for their burst. */
  function airborne(/** @type {Live} */ live) {
    const drawn = new Set(parts.drawn(live));
    const waits = (/** @type {any} */ node) =>
      materialsOf(node).some((m) => m.transparent && (m.opacity < MIN_ALPHA || !drawn.has(node)));
    return parts.all(live).filter((node) => !node.isMesh || waits(node));
  }

  /** Whether a mesh is see-through and all but colourless, as a cloud or mist is. */
  function isVeil(/** @type {any} */ node, /** @type {ReturnType<typeof createPaints>} */ paints) {
    const corners = node.geometry.attributes.position.count;
    const colourless = (/** @type {Paint} */ paint, /** @type {number} */ share) => {
      const [copy, corner] = [copiesOf(node), corners].map((count) => Math.floor(share * count));
      const colour = paints.at(paint, node, copy, [corner]);
      const levels = [0, 8, 16].map((shift) => (colour >> shift) & 255);
      return Math.min(...levels) >= (1 - MAX_VEIL_SATURATION) * Math.max(...levels);
    };
    return materialsOf(node)
      .map(paints.of)
      .every(
        (paint) => paint.alpha < SOLID_ALPHA && SAMPLES.every((share) => colourless(paint, share)),
      );
  }

  /** A few of a node's points, in the node's own space. @param {any} node */
  function samplesOf(node) {
    const { position } = node.geometry.attributes;
    return SAMPLES.map((share) => {
      const [x, y, z] = [0, 1, 2].map((k) =>
        partOf(position, Math.floor(share * position.count), k),
      );
      if (!node.isInstancedMesh) return [x, y, z];
      const at = 16 * Math.floor(share * copiesOf(node));
      return transform(node.instanceMatrix.array.slice(at, at + 16), x, y, z);
    });
  }

  /**
   * Whether most of a node is above or below the land, as weather is and stars are not. Specks that
   * move one by one may have been blown some way off; a sky only turns as a whole.
   * @param {any} node @param {{x: number, z: number, size: number}} square
   */
  function overLand(node, { x, z, size }) {
    const samples = samplesOf(node);
    const earlier = before.get(node)?.samples;
    const blown = earlier && String(earlier) !== String(samples);
    const over = samples.filter(([a, b, c]) => {
      const at = transform(node.matrixWorld.elements, a, b, c);
      return Math.hypot(at[0] - x - size / 2, at[2] - z - size / 2) < (blown ? 2 : 0.8) * size;
    });
    return over.length > 3;
  }

  /** Finds the land and what travels over it. @param {Live} live */
  function sortOut(live) {
    live.scene.updateMatrixWorld();
    const meshes = readMeshes(live);
    if (total(meshes.map(({ node }) => node)) > MAX_TRIANGLES) return { problem: "too-large" };
    const square = findSquare(meshes);
    if (!square) return { problem: "no-geometry" };
    bulk = findBulk(meshes, live.scene);
    const { travellers, carry } = findTravellers(meshes, square.size);
    const mostly = (/** @type {Uint8Array} */ moved) =>
      moved.reduce((sum, one) => sum + one, 0) > 0.3 * moved.length;
    const paints = createPaints(live);
    const passing = meshes.filter(({ node }, i) => mostly(travellers[i]) || isVeil(node, paints));
    const weather = new Set(
      [...passing.map(({ node }) => node), ...airborne(live)].filter((n) => overLand(n, square)),
    );
    before = new Map();
    // A batch can only be hidden whole, so it stays if any of it stands.
    const standing = meshes.filter(({ node }) => !weather.has(node));
    const stays = new Set(standing.map(({ node }) => parts.sourceOf(node)));
    world.stage.weather = [...weather].map(parts.sourceOf).filter((node) => !stays.has(node));
    const corner = [square.x, square.y, square.z];
    const carried = transform(carry, square.x, square.y, square.z);
    const drift = Math.hypot(...carried.map((part, i) => part - corner[i]));
    return { meshes, square, travellers, drift, paints };
  }

  return {
    /** Notes where everything is, so that what travels can be told from what stands. */
    mark() {
      const { live } = world;
      if (!live) return;
      live.scene.updateMatrixWorld();
      for (const node of [live.scene, ...live.scene.children, ...parts.all(live)]) {
        const copies = node.isInstancedMesh ? node.instanceMatrix.array.slice() : null;
        const samples = node.geometry?.attributes?.position && samplesOf(node);
        before.set(node, { world: [...node.matrixWorld.elements], copies, samples });
      }
    },
    /** The runs of every column, on a grid of this side. With 0, only finds what travels. */
    take(/** @type {number} */ side) {
      const { live } = world;
      if (!live) return { problem: "no-scene" };
      const { problem, meshes, square, travellers, drift, paints } = sortOut(live);
      const solid = (/** @type {any} */ node) => node.isMesh && !materialsOf(node)[0]?.transparent;
      const hidden = total(parts.drawn(live).filter((node) => solid(node) && unreadable(node)));
      if (hidden > total(meshes?.map(({ node }) => node) ?? [])) return { problem: "unreadable" };
      if (problem || !meshes || !side) return { problem };
      const columns = createColumns(square, side);
      const areas = { all: 0, square: 0, ownShader: 0 };
      const inside = (/** @type {Float64Array} */ p) =>
        Math.abs(p[1] - square.y) < 1.5 * square.size;
      try {
        for (const [i, shape] of meshes.entries()) {
          cutMesh(shape, travellers[i], paints, columns, areas, inside);
        }
      } catch (error) {
        if (error instanceof RangeError) return { problem: "too-large" };
        throw error;
      }
      return { square, side, areas, drift, partial: hidden > 0, runs: columns.pack() };
    },
    /** The matrix that takes the land from where it was surveyed to where it is now. */
    carried: () => bulk?.node.matrixWorld.clone().multiply(inverseOf(bulk.matrix)),
  };
}
