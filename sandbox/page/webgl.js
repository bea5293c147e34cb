// Skips draws at the WebGL level, and hides the parts of WebGL that answer in real time.

/** @param {Realm} realm @param {World} world */
function interceptWebGL(realm, { canvases, draws, pending }) {
  const { g, before, wrap } = realm;
  const { apply } = Reflect;
  const [COLOR_BUFFER_BIT, READ_FRAMEBUFFER, DRAW_FRAMEBUFFER] = [0x4000, 0x8ca8, 0x8ca9];
  const HIDDEN = /^(KHR_parallel_shader_compile|EXT_disjoint_timer_query.*)$/i;
  /** @type {WeakMap<object, {draw: any, read: any, keeps: boolean, counting: number}>} */
  const states = new WeakMap();

  /** @param {any} gl */
  function stateOf(gl) {
    let state = states.get(gl);
    if (!state) {
      const keeps = Boolean(gl.getContextAttributes()?.preserveDrawingBuffer);
      state = { draw: null, read: null, keeps, counting: 0 };
      states.set(gl, state);
    }
    return state;
  }

  /** @param {any} gl @param {boolean} clears */
  function skips(gl, clears) {
    const { draw, keeps, counting } = stateOf(gl);
    if (draws.decided) return draws.decided === "off-screen" ? !draw : draws.decided === "skip";
    if (counting) return false;
    return draw
      ? draws.skips(draw, false, false, true)
      : draws.skips(gl.canvas, true, keeps, clears);
  }

  /** @param {string} name a draw call @param {any[]} args */
  function verticesIn(name, args) {
    if (name.startsWith("multi")) return Infinity;
    const count = args[name.includes("Range") ? 3 : name.includes("Arrays") ? 2 : 1];
    return count * (name.includes("Instanced") ? args[name.includes("Arrays") ? 3 : 4] : 1) || 0;
  }

  /** @param {unknown[]} args the arguments of a call that may copy a WebGL canvas */
  function noteCopies(args) {
    for (const source of args) {
      if (typeof source !== "object" || !source) continue;
      if (canvases.get(source)?.kind.includes("webgl")) draws.read(true);
    }
  }

  for (const { prototype } of [g.WebGLRenderingContext, g.WebGL2RenderingContext]) {
    for (const name of Object.keys(prototype)) {
      if (!/^(draw(Arrays|Elements|RangeElements)|clear$|clearBuffer|blitFr)/.test(name)) continue;
      wrap(prototype, name, (original, gl, args) => {
        const clears = name === "clear" && (args[0] & COLOR_BUFFER_BIT) !== 0;
        if (skips(gl, clears)) return;
        apply(original, gl, args);
        if (!stateOf(gl).draw) draws.onWebGLDraw(gl.canvas);
        if (name.startsWith("draw")) draws.weigh(verticesIn(name, args));
      });
    }
    before(prototype, "bindFramebuffer", (gl, [target, framebuffer]) => {
      if (target !== READ_FRAMEBUFFER) stateOf(gl).draw = framebuffer;
      if (target !== DRAW_FRAMEBUFFER) stateOf(gl).read = framebuffer;
    });
    for (const name of ["framebufferTexture2D", "framebufferTextureLayer"]) {
      before(prototype, name, (gl) => stateOf(gl).draw && draws.forget(stateOf(gl).draw));
    }
    before(prototype, "readPixels", (gl) => draws.read(!stateOf(gl).read));
    for (const name of ["TransformFeedback", "Query"]) {
      before(prototype, `begin${name}`, (gl) => void stateOf(gl).counting++);
      before(prototype, `end${name}`, (gl) => void stateOf(gl).counting--);
    }
    for (const name of ["texImage2D", "texSubImage2D"]) {
      before(prototype, name, (_, args) => noteCopies(args));
    }

    const { flush, getSyncParameter } = prototype;
    wrap(prototype, "fenceSync", (original, gl, args) => {
      const sync = apply(original, gl, args);
      const signalled = async () => {
        apply(flush, gl, []);
        while (apply(getSyncParameter, gl, [sync, gl.SYNC_STATUS]) === gl.UNSIGNALED) {
          await realm.realFrame();
        }
      };
      if (sync) pending.hold(signalled());
      return sync;
    });

    const patched = new WeakSet();
    wrap(prototype, "getSupportedExtensions", (original, gl) =>
      apply(original, gl, [])?.filter((/** @type {string} */ name) => !HIDDEN.test(name)),
    );
    wrap(prototype, "getExtension", (original, gl, args) => {
      const extension = HIDDEN.test(args[0]) ? null : apply(original, gl, args);
      if (!extension || patched.has(extension)) return extension;
      patched.add(extension);
      // Their events come in a later task, which must run within this step.
      for (const name of ["loseContext", "restoreContext"]) {
        before(extension, name, () => {
          pending.posted = true;
        });
      }
      for (const name in extension) {
        if (!/^(multiD|d)raw(Arrays|Elements)/.test(name)) continue;
        wrap(extension, name, (draw, self, rest) => {
          if (skips(gl, false)) return;
          apply(draw, self, rest);
          if (!stateOf(gl).draw) draws.onWebGLDraw(gl.canvas);
          draws.weigh(verticesIn(name, rest));
        });
      }
      return extension;
    });
  }

  for (const owner of [g.HTMLCanvasElement?.prototype, g.OffscreenCanvas.prototype]) {
    for (const name of ["toDataURL", "toBlob", "convertToBlob", "transferToImageBitmap"]) {
      before(owner, name, (canvas) => noteCopies([canvas]));
    }
  }
  for (const context of [g.CanvasRenderingContext2D, g.OffscreenCanvasRenderingContext2D]) {
    before(context?.prototype, "drawImage", (_, args) => noteCopies(args));
  }
  before(g, "createImageBitmap", (_, args) => noteCopies(args));
}
