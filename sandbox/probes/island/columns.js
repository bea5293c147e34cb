// Cuts triangles with a grid of vertical lines, and joins the cuts into solid runs.

/**
 * @param {{x: number, z: number, size: number}} square the part of the ground plan to cover
 * @param {number} side cells along each edge
 */
function createColumns(square, side) {
  // The bits above a cut's colour. `survey/runs.py` reads the same ones.
  const [UP, TILTED, FIGHTS, OPEN] = [1 << 24, 1 << 25, 1 << 26, 1 << 27];
  const [SOLID, CLEAR, POST] = [0, 1, 2];
  const MAX_CUTS = 24e6;
  const MAX_RUNS_OF_A_KIND = 8;
  // Off the cell's centre, so that no line runs along a block's edge or a face's diagonal.
  const [OFF_X, OFF_Z] = [0.5137, 0.4729];
  const cell = square.size / side;
  const [touch, flush] = [0.0012 * square.size, 2e-6 * square.size];
  const last = new Int32Array(side * side * 3).fill(-1);
  let [heights, marks, earlier] = [new Float32Array(0), new Int32Array(0), new Int32Array(0)];
  let count = 0;

  /** @param {number} column @param {number} y @param {number} mark */
  function cut(column, y, mark) {
    if (count === heights.length) {
      if (count >= MAX_CUTS) throw new RangeError("too many faces");
      const room = Math.min(MAX_CUTS, Math.max(1 << 18, count * 2));
      const old = /** @type {const} */ ([heights, marks, earlier]);
      [heights, marks, earlier] = [
        new Float32Array(room),
        new Int32Array(room),
        new Int32Array(room),
      ];
      heights.set(old[0]);
      marks.set(old[1]);
      earlier.set(old[2]);
    }
    heights[count] = y;
    marks[count] = mark;
    earlier[count] = last[column];
    last[column] = count++;
  }

  /** @param {number} one @param {number} other */
  const unlike = (one, other) =>
    [0, 8, 16].some((shift) => Math.abs(((one >> shift) & 255) - ((other >> shift) & 255)) > 24);

  /** Top down, a face that looks up enters matter and one that looks down leaves it. */
  function runsOf(/** @type {number} */ column) {
    const cuts = [];
    for (let at = last[column]; at >= 0; at = earlier[at]) cuts.push(at);
    const rank = (/** @type {number} */ at) => heights[at] + (marks[at] & UP ? touch : 0);
    cuts.sort((a, b) => rank(b) - rank(a) || b - a);
    const runs = [];
    let depth = 0;
    for (const at of cuts) {
      const [y, mark] = [heights[at], marks[at]];
      if (!depth) runs.push({ top: y, bottom: y, above: mark, below: mark });
      const run = runs[runs.length - 1];
      if (mark & UP && run.top - y < flush && unlike(mark, run.above)) run.above |= FIGHTS;
      if (y <= run.bottom) [run.bottom, run.below] = [y, mark];
      depth = Math.max(0, depth + (mark & UP ? 1 : -1));
    }
    if (depth) runs[runs.length - 1].above |= OPEN;
    runs.splice(MAX_RUNS_OF_A_KIND / 2, Math.max(0, runs.length - MAX_RUNS_OF_A_KIND));
    return runs;
  }

  return {
    cell,
    /**
     * A face that is not vertical. `colour` is asked for only if a line meets it.
     * @param {Float64Array} p its nine coordinates @param {boolean} up @param {boolean} tilted
     * @param {boolean} clear @param {() => number} colour
     */
    face(p, up, tilted, clear, colour) {
      const ax = (p[0] - square.x) / cell - OFF_X;
      const az = (p[2] - square.z) / cell - OFF_Z;
      const bx = (p[3] - p[0]) / cell;
      const bz = (p[5] - p[2]) / cell;
      const cx = (p[6] - p[0]) / cell;
      const cz = (p[8] - p[2]) / cell;
      const area = bx * cz - bz * cx;
      const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx)));
      const right = Math.min(side - 1, ax + Math.max(0, bx, cx));
      const near = Math.min(side - 1, az + Math.max(0, bz, cz));
      let mark = -1;
      for (let z = Math.max(0, Math.ceil(az + Math.min(0, bz, cz))); z <= near; z++) {
        for (let x = left; x <= right; x++) {
          const s = ((x - ax) * cz - (z - az) * cx) / area;
          const t = (bx * (z - az) - bz * (x - ax)) / area;
          if (!(s >= 0 && t >= 0 && s + t <= 1)) continue;
          if (mark < 0) mark = colour() | (up ? UP : 0) | (tilted ? TILTED : 0);
          const y = p[1] + s * (p[4] - p[1]) + t * (p[7] - p[1]);
          cut((z * side + x) * 3 + (clear ? CLEAR : SOLID), y, mark);
        }
      }
    },
    /** A wall so narrow that the lines may miss what it belongs to: a trunk, a leg, a stalk. */
    post(/** @type {Float64Array} */ p) {
      const x = Math.floor(((p[0] + p[3] + p[6]) / 3 - square.x) / cell);
      const z = Math.floor(((p[2] + p[5] + p[8]) / 3 - square.z) / cell);
      if (!(x >= 0 && x < side && z >= 0 && z < side) || count > MAX_CUTS / 4) return;
      cut((z * side + x) * 3 + POST, Math.max(p[1], p[4], p[7]), UP);
      cut((z * side + x) * 3 + POST, Math.min(p[1], p[4], p[7]), 0);
    },
    /** Five 32-bit numbers a run: cell and kind, top, bottom, and the marks of those two faces. */
    pack() {
      const whole = [];
      for (let column = 0; column < last.length; column++) {
        if (last[column] < 0) continue;
        for (const run of runsOf(column))
          whole.push(column, run.top, run.bottom, run.above, run.below);
      }
      const integers = Int32Array.from(whole);
      const floats = new Float32Array(integers.buffer);
      for (let at = 0; at < whole.length; at += 5) floats.set(whole.slice(at + 1, at + 3), at + 1);
      return toBase64(integers);
    },
  };
}
