// Where the page writes on its 2D canvases.

/** @param {World} world @returns {(canvas: object) => number[][]} the boxes of its latest text */
function followWriting({ clock, draws }) {
  // More pieces than this in one step are a picture made of characters, as is a lone symbol.
  const MAX_PIECES = 12;
  const WORD_OR_NUMBER = /\p{L}{2}|\p{N}/u;
  const FAR = 1e5;
  const { measureText, getTransform } = CanvasRenderingContext2D.prototype;
  /** @type {WeakMap<object, {step: number, boxes: number[][]}>} */
  const written = new WeakMap();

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

  draws.on2DDraw = (pen, isText, args) => {
    const { canvas } = pen;
    let last = written.get(canvas);
    if (last?.step !== clock.step) {
      last = { step: clock.step, boxes: [] };
      written.set(canvas, last);
    }
    if (!isText || last.boxes.length > MAX_PIECES) return;
    const plain = args.slice(0, 3).every((arg) => /^(string|number)$/.test(typeof arg));
    if (plain && WORD_OR_NUMBER.test(args[0])) last.boxes.push(boundsOf(pen, args));
  };

  return (canvas) => {
    const boxes = written.get(canvas)?.boxes ?? [];
    return boxes.length > MAX_PIECES ? [] : boxes;
  };
}
