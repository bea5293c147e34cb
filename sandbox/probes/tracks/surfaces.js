// A three.js node's triangles, and which of the stated colours they have.

/** @param {any} node */
const isSegment = (node) => node.isLine && node.geometry.attributes.position.count === 2;

/**
 * The triangles that a node draws, each as the numbers of its corners. A piece of a line is a
 * triangle with two equal corners. Of more than `most`, an even choice is returned.
 * @param {any} node @param {number} most @returns {{corners: number[], first: number}[]}
 */
function trianglesOf(node, most) {
  const { index, attributes, drawRange } = node.geometry;
  const all = (index ?? attributes.position).count;
  const [start, end] = [drawRange.start, Math.min(all, drawRange.start + drawRange.count)];
  const each = node.isLineSegments ? 2 : node.isLine ? 1 : 3;
  const count = Math.floor((end - start) / each) - Number(each === 1 && !node.isLineLoop);
  const corner = (/** @type {number} */ at) => {
    const place = at < end ? at : start;
    return index ? index.array[place] : place;
  };
  const kept = Math.max(0, Math.min(count, most));
  return Array.from({ length: kept }, (_, i) => {
    const first = start + each * Math.floor((i * count) / kept);
    return { first, corners: [0, 1, node.isLine ? 1 : 2].map((k) => corner(first + k)) };
  });
}

/** Nine numbers for each triangle, in the node's own frame. @param {any} node @param {number} most */
function surfaceOf(node, most) {
  if (isSegment(node)) return Float32Array.of(0, 0, 0, 0, 1, 0, 0, 1, 0);
  const { position, instanceStart, instanceEnd } = node.geometry.attributes;
  const point = (/** @type {any} */ attribute, /** @type {number} */ i) => [
    partOf(attribute, i, 0),
    partOf(attribute, i, 1),
    attribute.itemSize > 2 ? partOf(attribute, i, 2) : 0,
  ];
  // The wide lines of three.js's add-ons are meshes with an instance for each piece.
  const points = instanceEnd
    ? Array.from({ length: Math.min(most, instanceEnd.count) }, (_, i) =>
        [instanceStart, instanceEnd, instanceEnd].flatMap((ends) => point(ends, i)),
      )
    : trianglesOf(node, most).map(({ corners }) => corners.flatMap((i) => point(position, i)));
  return Float32Array.from(points.flat());
}

/** A copy's world matrix. A lone segment is one along y, carried to where its ends are now. */
function matrixOf(/** @type {any} */ node, /** @type {number} */ copy) {
  const world = node.matrixWorld.elements;
  if (node.isInstancedMesh) return multiplyInto(world, node.instanceMatrix.array, 16 * copy, []);
  if (!isSegment(node)) return world;
  const { position } = node.geometry.attributes;
  const from = [0, 1, 2].map((k) => partOf(position, 0, k));
  const span = from.map((start, k) => partOf(position, 1, k) - start);
  return multiplyInto(world, [1, 0, 0, 0, ...span, 0, 0, 0, 1, 0, ...from, 1], 0, []);
}

/** How much of a node's colour reaches the picture. A glow counts as faint, whatever its opacity. */
function opacityOf(/** @type {any} */ node) {
  const [ADDITIVE_BLENDING, GLOW] = [2, 0.3];
  const each = [node.material].flat().map((material) => {
    if (!material?.visible || material.colorWrite === false) return 0;
    const opacity = material.transparent ? Math.min(1, material.opacity) : 1;
    const fades = material.transparent && (material.isShaderMaterial || !material.depthWrite);
    return fades || material.blending === ADDITIVE_BLENDING ? Math.min(GLOW, opacity) : opacity;
  });
  return Math.max(...each);
}

/** A number that changes when a node's colours may have. @param {any} node */
function paintStamp(node) {
  const sum = (/** @type {any} */ colour) =>
    colour?.isColor ? colour.r + 3.1 * colour.g + 9.7 * colour.b : 0;
  let stamp = copiesOf(node) + 31 * (node.instanceColor ? node.instanceColor.version + 1 : 0);
  stamp += 57 * (node.geometry.attributes.color?.version ?? 0) + 0.37 * node.geometry.id;
  for (const { id, color, emissive, map } of [node.material].flat()) {
    stamp += 101 * id + sum(color) + 0.13 * sum(emissive) + 7.3 * (map?.version ?? 0);
  }
  return stamp;
}

/**
 * By copy, the stated colour that a quarter or more of a node's surface has. Where a shader of the
 * page's own decides, that is 0, and only the frames can tell.
 * @param {any} node @param {Matcher} matcher @returns {Map<number, number>}
 */
function matchesOf(node, matcher) {
  const [MAX_TRIANGLES, MAX_COPIES, MIN_SHARE] = [61, 20_000, 0.25];
  const BLACK = [0, 0, 0];
  // Whether a material holds the colour as it was written, or made linear, depends on the release.
  const readers = [{}, { outputColorSpace: "srgb" }].map((renderer) =>
    createPaints(/** @type {any} */ ({ renderer })),
  );
  const materials = [node.material].flat();
  const paints = materials.map((material) => {
    const paint = readers[0].of(material);
    const { r = 0, g = 0, b = 0 } = material.emissive ?? {};
    const glow = { ...paint, colour: BLACK, emitted: [r, g, b] };
    return [{ ...paint, emitted: BLACK }, ...(r + g + b ? [glow] : [])];
  });
  const { groups, attributes } = node.geometry;
  const varies = paints.length > 1 || paints[0][0].texel || attributes.color;
  const most = varies ? Math.ceil(MAX_TRIANGLES / Math.sqrt(copiesOf(node) || 1)) : 1;
  const patches = trianglesOf(node, most).map(({ corners, first }) => {
    const within = (/** @type {any} */ { start, count }) => first >= start && first < start + count;
    const [u, v] = [1, 2].map((i) =>
      [0, 1, 2].map((k) => {
        const [from, to] = [0, i].map((n) => partOf(attributes.position, corners[n], k));
        return to - from || 0;
      }),
    );
    const cross = [0, 1, 2].map((k) => u[k] * v[(k + 1) % 3] - v[k] * u[(k + 1) % 3]);
    const material = paints.length > 1 ? groups.find(within)?.materialIndex : 0;
    return { corners, area: Math.hypot(...cross) + 1e-30, ways: paints[material] ?? [] };
  });
  const whole = patches.reduce((sum, { area }) => sum + area, 0);
  const ownShader = materials.some((one) => one.isShaderMaterial || one.colorNode);

  const found = new Map();
  for (let copy = 0; copy < Math.min(copiesOf(node), MAX_COPIES); copy++) {
    /** @type {Map<number, {area: number, match: number}>} */
    const shares = new Map();
    for (const { corners, area, ways } of patches) {
      let match = 0;
      for (const reader of readers) {
        for (const paint of ways) {
          const packed = reader.at(paint, node, copy, corners);
          const other = matcher(packed >> 16, (packed >> 8) & 255, packed & 255);
          if ((other & 3) > (match & 3)) match = other;
        }
      }
      if (!match) continue;
      const share = shares.get(match >> 2) ?? { area: 0, match };
      shares.set(match >> 2, { area: share.area + area, match: Math.max(share.match, match) });
    }
    const [best] = [...shares.values()].sort((a, b) => b.area - a.area);
    if (best?.area >= MIN_SHARE * whole) found.set(copy, best.match);
    else if (ownShader) found.set(copy, 0);
  }
  return found;
}
