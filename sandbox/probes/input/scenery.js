// Tells grass, flowers and other scenery from walls. Scenery is drawn as small upright sheets that
// stand free or cross each other, while the surfaces of a solid meet at corners.

/** A point, and whether two surfaces meet there at an angle. @typedef {{isAngled: boolean}} Joint */
/**
 * Where a level plane cuts one triangle. Its joints are final once every triangle has been noted.
 * @typedef {{from: number, to: number, mayBeScenery: boolean, widestFree: number, middle: Joint, ends: Joint[]}} CutPiece
 */

/** @param {number} level the height of the eye @param {number} eyeHeight above the floor */
function createScenery(level, eyeHeight) {
  const widest = 1.5 * eyeHeight;
  const [middleAt, endAt] = [joints(30), joints(1)];

  /** @param {number} degrees the least angle that counts */
  function joints(degrees) {
    /** @type {Map<string, Joint & {first: number[]}>} */
    const known = new Map();
    const least = Math.sin((degrees * Math.PI) / 180);
    return (/** @type {number[]} */ point, /** @type {number[]} */ [nx, nz]) => {
      // A power of two, so that no round number lies where float32 could tip it either way.
      const key = String(point.map((part) => Math.round(part * 128)));
      const joint = known.get(key) ?? { first: [nx, nz], isAngled: false };
      known.set(key, joint);
      joint.isAngled ||= Math.abs(nx * joint.first[1] - nz * joint.first[0]) > least;
      return joint;
    };
  }

  return {
    /**
     * Notes an upright triangle that is cut at `height`, between two `ends`.
     * @param {number[][]} corners @param {number[]} normal @param {number} top @param {boolean} clear
     * @param {number} height @param {number[][]} ends
     */
    note(corners, normal, top, clear, height, ends) {
      const { centre, size } = boxAround(corners.flat());
      return {
        mayBeScenery: (clear || top < level) && Math.hypot(size[0], size[2]) <= widest,
        // A free sheet that is wide, high and opaque is a fence's panel.
        widestFree: clear || top <= level - eyeHeight / 2 ? widest : widest / 2,
        middle: middleAt([centre[0], centre[2], top], normal),
        ends: ends.map((end) => endAt([...end, height], normal)),
      };
    },
    /** False for a plant of sheets that cross at their middles. @param {CutPiece} piece */
    isUncrossed: (piece) => !(piece.mayBeScenery && piece.middle.isAngled),
    /** Whether a face is a small sheet with no corner. @param {CutPiece[]} pieces @param {number} width */
    standsFree: (pieces, width) =>
      pieces.every(
        ({ mayBeScenery, widestFree, ends }) =>
          mayBeScenery && width <= widestFree && !ends.some((end) => end.isAngled),
      ),
  };
}
