// Where the page writes on its 2D canvases.

/**
 * @typedef {{box: number[], place: string, travels: boolean}} Piece one call that wrote text
 * @typedef {object} Written the latest step in which a canvas was drawn on
 * @property {number} step
 * @property {Piece[]} pieces
 * @property {Piece[]} previous those of the step before it
 * @property {Map<string, number[]>} earlier the boxes of older text that nothing has been drawn over
 * @property {boolean} hasThings whether it drew more than text and a background
 */

/** @param {World} world @returns {(canvas: object) => number[][]} the boxes of the text on it */
function followWriting({ clock, draws }) {
  // More pieces than this in one step are a picture made of characters, as is a lone symbol.
  const MAX_PIECES = 12;
  const MAX_EARLIER = 200;
  const WRITING = /\p{L}{2}|\p{N}|^[.…]+$/u;
  const FAR = 1e5;
  const { measureText, getTransform } = CanvasRenderingContext2D.prototype;
  /** @type {WeakMap<object, Written>} */
  const written = new WeakMap();
  /** @returns {Written} */
  const blank = () => ({
    step: -1,
    pieces: [],
    previous: [],
    earlier: new Map(),
    hasThings: false,
  });
  /** @param {any} canvas @param {unknown} width */
  const isAcross = (canvas, width) => typeof width === "number" && width >= canvas.width;

  /** Left, top, right and bottom, with outline and shadow. @param {any} pen @param {any[]} args */
  function boundsOf(pen, [text, x, y]) {
    const size = Reflect.apply(measureText, pen, [text]);
    const [{ a, b, c, d, e, f }, rim] = [Reflect.apply(getTransform, pen, []), pen.lineWidth];
    const across = [+x - size.actualBoundingBoxLeft - rim, +x + size.actualBoundingBoxRight + rim];
    const down = [
      +y - size.actualBoundingBoxAscent - rim,
      +y + size.actualBoundingBoxDescent + rim,
    ];
    const xs = across.flatMap((u) => down.map((v) => a * u + c * v + e));
    const ys = across.flatMap((u) => down.map((v) => b * u + d * v + f));
    const glow = 3 + 1.5 * pen.shadowBlur + Math.hypot(pen.shadowOffsetX, pen.shadowOffsetY);
    const low = [Math.min(...xs) - glow, Math.min(...ys) - glow];
    const high = [Math.max(...xs) + glow, Math.max(...ys) + glow];
    return [...low, ...high].map((side) => Math.min(FAR, Math.max(0, side)) || 0);
  }

  /** Starts the notes of a new step. @param {Written} last @returns {Written} */
  function after(last) {
    const { earlier } = last;
    if (earlier.size <= MAX_EARLIER) for (const { box } of last.pieces) earlier.set(`${box}`, box);
    return { step: clock.step, pieces: [], previous: last.pieces, earlier, hasThings: false };
  }

  draws.on2DDraw = (pen, name, args) => {
    const { canvas } = pen;
    let now = written.get(canvas) ?? blank();
    if (now.step !== clock.step) now = after(now);
    written.set(canvas, now);
    if (name !== "fillText" && name !== "strokeText") {
      if (now.earlier.size) now.earlier.clear();
      const wipes = name === "clearRect" || (name === "fillRect" && isAcross(canvas, args[2]));
      now.hasThings ||= !wipes;
      return;
    }
    const plain = args.slice(0, 3).every((arg) => /^(string|number)$/.test(typeof arg));
    if (now.pieces.length > MAX_PIECES || !plain || !WRITING.test(args[0])) return;
    const { a, b, c, d, e, f } = Reflect.apply(getTransform, pen, []);
    const place = `${a * args[1] + c * args[2] + e} ${b * args[1] + d * args[2] + f}`;
    const before = now.previous[now.pieces.length];
    const travels = Boolean(before && (before.travels || before.place !== place));
    now.pieces.push({ box: boundsOf(pen, args), place, travels });
  };

  return (canvas) => {
    const { pieces, earlier, hasThings } = written.get(canvas) ?? blank();
    if (pieces.length > MAX_PIECES || earlier.size > MAX_EARLIER) return [];
    // Text that travels among shapes may be a label, whose box would hide the thing that bears it.
    const fixed = pieces.filter(({ travels }) => !(travels && hasThings));
    return [...earlier.values(), ...fixed.map(({ box }) => box)];
  };
}
