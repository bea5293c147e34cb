// The walls around the player, seen from above: where level planes cut the upright surfaces that
// are drawn and stand still.

/** @param {World} world @param {ReturnType<typeof createCameraLog>} cameras */
function createSections(world, cameras) {
  // One cut is at the eye, and one at this share of its height, for walls that one can see over.
  const LOW_CUT = 0.28;
  const LOWEST_CUT = 0.05; // only where those meet nothing
  const KERB_CUT = 0.15; // only where they meet nothing but scenery; it passes over paving
  const MAX_LEAN = Math.sin((15 * Math.PI) / 180);
  const MIN_OPACITY = 0.5;
  // In eye heights. With less of other surfaces within reach, the scenery walls the player in.
  const [MIN_SOLID_WIDTH, REACH] = [8, 40];
  const MAX_FACES = 1200;
  const MAX_UNDERFOOT = 256;
  const MAX_TRIANGLES = 4e6;
  const [BACK_SIDE, DOUBLE_SIDE, NORMAL_BLENDING] = [1, 2, 1];
  /** Where each mesh last stood. @type {Map<any, string>} */
  const places = new Map();
  /** Enemies, doors, and the player's own body. */
  const moved = new Set();
  let heights = { level: 0, floor: /** @type {number | null} */ (null) };

  /** @typedef {{node: any, matrix: ArrayLike<number>, vertices: Float32Array, centre: number[], reach: number[]}} Solid */

  function meshes() {
    const { scene, camera } = /** @type {Live} */ (cameras.view);
    /** @type {any[]} */
    const found = [];
    cameras.refresh();
    /** @param {any} node */
    function visit(node) {
      if (!node.visible || node === camera) return;
      const isRigid = node.isMesh && node.geometry && !node.isSkinnedMesh;
      if (isRigid && node.layers.mask & camera.layers.mask) found.push(node);
      node.children.forEach(visit);
    }
    visit(scene);
    return found;
  }

  /** Before r125 a geometry may be a list of vertices and faces. @param {any} geometry */
  const buffersOf = (geometry) => (geometry.attributes ? geometry : geometry._bufferGeometry);

  /** The meshes that have not been seen to move. */
  function standing() {
    return meshes().filter((node) => {
      const place = String(node.matrixWorld.elements);
      if ((places.get(node) ?? place) !== place) moved.add(node);
      places.set(node, place);
      return !moved.has(node);
    });
  }

  /** Each copy of each mesh, with the box around it. @param {any[]} nodes @returns {Solid[]} */
  function solidsOf(nodes) {
    const shapes = new Map();
    return nodes.flatMap((node) => {
      const geometry = buffersOf(node.geometry);
      if (!geometry?.attributes.position?.count) return [];
      if (!shapes.has(geometry)) {
        const vertices = verticesOf(geometry);
        shapes.set(geometry, { vertices, ...boxAround(vertices) });
      }
      const { vertices, centre, size } = shapes.get(geometry);
      return Array.from({ length: copiesOf(node) }, (_, copy) => {
        const own = node.matrixWorld.elements;
        const copies = node.isInstancedMesh && node.instanceMatrix.array;
        const matrix = copies ? multiplyInto(own, copies, 16 * copy, []) : own;
        const reach = [0, 1, 2].map((row) =>
          [0, 1, 2].reduce((sum, i) => sum + (Math.abs(matrix[4 * i + row]) * size[i]) / 2, 0),
        );
        const middle = transform(matrix, centre[0], centre[1], centre[2]);
        return { node, matrix, vertices, centre: middle, reach };
      });
    });
  }

  /**
   * Calls `visit` with the corners and the material of each triangle that is drawn.
   * @param {Solid[]} solids @param {(corners: number[][], material: any) => void} visit
   */
  function eachTriangle(solids, visit) {
    let left = MAX_TRIANGLES;
    for (const { node, matrix, vertices } of solids) {
      const { index, groups, drawRange } = buffersOf(node.geometry);
      const end = Math.min(index?.count ?? vertices.length / 3, drawRange.start + drawRange.count);
      const several = Array.isArray(node.material);
      const corner = (/** @type {number} */ i) => {
        const at = 3 * (index ? index.array[i] : i);
        return transform(matrix, vertices[at], vertices[at + 1], vertices[at + 2]);
      };
      for (const { start, count, materialIndex } of several ? groups : [drawRange]) {
        const material = several ? node.material[materialIndex] : node.material;
        if (!material?.visible || material.colorWrite === false) continue;
        if (material.transparent && !(material.opacity > 0.05)) continue;
        for (let i = start; i + 2 < Math.min(end, start + count) && left-- > 0; i += 3) {
          visit([corner(i), corner(i + 1), corner(i + 2)], material);
        }
      }
    }
  }

  /** @param {number[][]} corners */
  function normalOf([a, b, c]) {
    const [u, v] = [b, c].map((end) => end.map((part, i) => part - a[i]));
    const cross = [0, 1, 2].map(
      (i) => u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3],
    );
    return cross.map((part) => part / Math.hypot(...cross));
  }

  /** The height of a solid's nearest surface straight below. @param {Solid} solid @param {number[]} eye */
  function topUnder(solid, eye) {
    let top = -Infinity;
    eachTriangle([solid], (corners, material) => {
      const sides = corners.map(([x, , z], i) => {
        const next = corners[(i + 1) % 3];
        return (next[0] - x) * (eye[2] - z) - (next[2] - z) * (eye[0] - x);
      });
      if (Math.min(...sides) < 0 && Math.max(...sides) > 0) return;
      const [[x, y, z], [nx, ny, nz]] = [corners[0], normalOf(corners)];
      const height = y - (nx * (eye[0] - x) + nz * (eye[2] - z)) / ny;
      const isBelow = height < eye[1] - 1e-3 && Math.abs(ny) > 0.5;
      // Blocks often share one cut-out texture with their leaves.
      if (isBelow && (material.alphaTest > 0 || !isClear(material))) top = Math.max(top, height);
    });
    return top;
  }

  /**
   * A sky is as high as it is wide, has the eye about halfway up, and is empty far below the eye.
   * @param {Solid} solid @param {number} top its surface under the eye @param {number[]} eye
   */
  function isSky({ centre, reach: [x, y, z] }, top, eye) {
    const isHalfwayUp = Math.abs(eye[1] - centre[1]) < y / 4;
    return y > 0.9 * Math.max(x, z) && isHalfwayUp && top < centre[1] - y / 2;
  }

  /**
   * The height of the floor. A small thing on a wider one, such as the start's marker, is not it.
   * @param {Solid[]} solids @param {number[]} eye
   */
  function floorUnder(solids, eye) {
    const under = solids
      .filter(({ centre, reach }) => [0, 2].every((i) => Math.abs(eye[i] - centre[i]) <= reach[i]))
      .slice(0, MAX_UNDERFOOT)
      .map((solid) => ({
        top: topUnder(solid, eye),
        solid,
        reach: solid.node.isInstancedMesh ? Infinity : Math.max(solid.reach[0], solid.reach[2]),
      }))
      .filter(({ top, solid }) => top > -Infinity && !isSky(solid, top, eye))
      .sort((a, b) => b.top - a.top);
    const floor = under.find(({ reach }, i) => {
      const next = under[i + 1];
      return !(next && reach < eye[1] - next.top && 1.2 * reach < next.reach);
    });
    return floor?.top ?? null;
  }

  /** @param {any} material */
  const isClear = (material) =>
    material.depthWrite === false ||
    material.blending > NORMAL_BLENDING ||
    material.alphaTest > 0 ||
    material.transmission > MIN_OPACITY ||
    (material.transparent && material.opacity < MIN_OPACITY);

  /**
   * The pieces along each line, by the line. A piece runs from `from` to `to` along it.
   * @param {Solid[]} solids @param {number[]} heights @param {ReturnType<typeof createScenery>} scenery
   */
  function cut(solids, heights, scenery) {
    /** @type {Map<string, {normal: number[], offset: number, top: number, clear: boolean, pieces: CutPiece[]}>} */
    const lines = new Map();
    eachTriangle(solids, (corners, material) => {
      for (const height of heights) {
        const ends = corners.flatMap((a, i) => {
          const b = corners[(i + 1) % 3];
          if (a[1] > height === b[1] > height) return [];
          const share = (height - a[1]) / (b[1] - a[1]);
          return [[a[0] + share * (b[0] - a[0]), a[2] + share * (b[2] - a[2])]];
        });
        const [nx, ny, nz] = ends.length ? normalOf(corners) : [0, 1, 0];
        if (!(Math.abs(ny) <= MAX_LEAN)) continue;
        const top = Math.max(...corners.map((corner) => corner[1]));
        const clear = Boolean(isClear(material));
        const noted = scenery.note(corners, [nx, nz], top, clear, height, ends);
        const signs =
          material.side === DOUBLE_SIDE ? [1, -1] : [material.side === BACK_SIDE ? -1 : 1];
        for (const sign of signs) {
          const normal = [nx, nz].map((part) => (sign * part) / Math.hypot(nx, nz));
          const offset = normal[0] * ends[0][0] + normal[1] * ends[0][1];
          const key = `${[...normal, offset, top].map((part) => Math.round(part * 1000) + 0)}${clear}`;
          const line = lines.get(key) ?? { normal, offset, top, clear, pieces: [] };
          lines.set(key, line);
          const along = ends.map(([x, z]) => normal[1] * x - normal[0] * z);
          line.pieces.push({ from: Math.min(...along), to: Math.max(...along), ...noted });
        }
      }
    });
    return [...lines.values()];
  }

  /** Joins the pieces that touch. @param {ReturnType<typeof cut>[number]} line @param {number[]} eye */
  function facesOf({ normal: [nx, nz], offset, top, clear, pieces }, eye) {
    /** @type {{from: number, to: number, parts: CutPiece[]}[]} */
    const joined = [];
    for (const piece of pieces.sort((a, b) => a.from - b.from)) {
      const last = joined[joined.length - 1];
      if (last && piece.from <= last.to + 1e-3) {
        last.to = Math.max(last.to, piece.to);
        last.parts.push(piece);
      } else joined.push({ from: piece.from, to: piece.to, parts: [piece] });
    }
    const round = (/** @type {number} */ value) => Math.round(value * 1000) / 1000 + 0;
    const at = (/** @type {number} */ t) => [nx * offset + nz * t, nz * offset - nx * t].map(round);
    const [across, along] = [nx * eye[0] + nz * eye[2] - offset, nz * eye[0] - nx * eye[2]];
    return joined.map(({ from, to, parts }) => ({
      face: { start: at(from), end: at(to), top: round(top), clear },
      parts,
      width: to - from,
      distance: Math.hypot(across, Math.max(0, from - along, along - to)),
    }));
  }

  return {
    /** With `afresh`, what was seen to move earlier is forgotten. @param {boolean} afresh */
    notePlaces(afresh) {
      if (afresh) {
        places.clear();
        moved.clear();
      }
      if (cameras.view) standing();
    },
    /** The section around the camera; with `asBefore`, at the last one's heights. @param {boolean} asBefore */
    take(asBefore) {
      const eye = cameras.view?.matrix.slice(12, 15) ?? [NaN];
      if (!eye.every((part) => Math.abs(part) < 1e12)) return null;
      const solids = solidsOf(standing());
      if (!asBefore) heights = { level: eye[1], floor: floorUnder(solids, eye) };
      const { level, floor } = heights;
      const tall = Math.max(0, level - (floor ?? 0));
      const scenery = createScenery(level, tall);
      /** A wall exactly as high as a cut is cut too. @param {number[]} shares */
      function linesAt(...shares) {
        const cuts = shares.map((share) => level - (1 - share) * tall - 1e-3);
        const crossed = solids.filter(({ centre, reach }) =>
          cuts.some((height) => Math.abs(height - centre[1]) <= reach[1]),
        );
        return cut(crossed, cuts, scenery);
      }
      /** @param {ReturnType<typeof cut>} lines */
      const join = (lines) =>
        lines
          .flatMap((line) => facesOf(line, eye))
          .filter(({ width, distance }) => width > Math.max(2e-3, tall / 20) && distance < 1e9);
      /** @param {ReturnType<typeof cut>} lines */
      const withoutScenery = (lines) =>
        join(
          lines.map((line) => ({ ...line, pieces: line.pieces.filter(scenery.isUncrossed) })),
        ).filter(({ parts, width }) => !scenery.standsFree(parts, width));
      const usual = linesAt(1, LOW_CUT);
      const lines = join(usual).length ? usual : linesAt(LOWEST_CUT);
      const found = withoutScenery(lines);
      const solid = found.length ? found : withoutScenery(linesAt(KERB_CUT));
      const solidWidth = solid
        .filter(({ distance }) => distance <= REACH * tall)
        .reduce((sum, { width }) => sum + width, 0);
      const faces = (solidWidth >= MIN_SOLID_WIDTH * tall ? solid : join(lines))
        .sort((a, b) => a.distance - b.distance)
        .slice(0, MAX_FACES)
        .map(({ face }) => face);
      return { step: world.clock.step, floor: floor && Math.round(floor * 1e5) / 1e5, faces };
    },
  };
}
