// Which canvases the page draws on, and with what.

/** @param {Realm} realm @param {World} world */
function followCanvases({ g, before, wrap }, { clock, draws, canvases }) {
  const { apply } = Reflect;

  for (const owner of [g.HTMLCanvasElement?.prototype, g.OffscreenCanvas.prototype]) {
    wrap(owner, "getContext", (original, canvas, args) => {
      const context = apply(original, canvas, args);
      if (!context) return context;
      const kind = String(args[0]);
      if (!canvases.has(canvas)) {
        canvases.set(canvas, { kind, context });
        if (kind.includes("webgl") || !draws.drew) clock.startAgain();
      }
      if (kind.includes("webgl")) draws.asked.webgl = true;
      else draws.drew = true;
      return context;
    });
    before(owner, "transferControlToOffscreen", (canvas) =>
      canvases.set(canvas, { kind: "offscreen" }),
    );
  }

  /** @type {["text" | "boxes" | "shapes", string[]][]} */
  const marks = [
    ["text", ["fillText", "strokeText"]],
    ["boxes", ["fillRect", "strokeRect"]],
    ["shapes", ["fill", "stroke", "drawImage", "putImageData"]],
  ];
  for (const [mark, names] of marks) {
    for (const name of names) {
      before(g.CanvasRenderingContext2D?.prototype, name, (pen, args) => {
        const use = canvases.get(pen.canvas);
        if (use) use[mark] = true;
        draws.on2DDraw(pen, name, args);
      });
    }
  }
  before(g.CanvasRenderingContext2D?.prototype, "clearRect", (pen, args) =>
    draws.on2DDraw(pen, "clearRect", args),
  );
}
