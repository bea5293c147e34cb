// The entry point: a canvas that fills its holder, and shows a script at any instant.

/** @param {HTMLCanvasElement} canvas @param {boolean} antialias */
function createTheatre(canvas, antialias) {
  // A body at least this opaque hides what is behind it; a fainter one has no label.
  const SOLID = 0.5;
  const renderer = new THREE.WebGLRenderer({ canvas, antialias, preserveDrawingBuffer: true });
  renderer.shadowMap.enabled = true;
  const BLACK = new THREE.Color(0);
  /** @type {Cast} */
  let cast;
  /** @type {(seconds: number) => void} */
  let seek;

  /** A flat colour that spells a number, untouched by colour management. @param {number} number */
  function label(number) {
    const digits = [8, 4, 0].map((shift) => ((number >> shift) & 15) / 15);
    return new THREE.ShaderMaterial({
      uniforms: { ink: { value: new THREE.Vector3(...digits) } },
      fragmentShader: "uniform vec3 ink; void main() { gl_FragColor = vec4(ink, 1.0); }",
    });
  }

  function render() {
    const { clientWidth, clientHeight } = canvas;
    const [width, height] = [clientWidth, clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    cast.camera.aspect = clientWidth / clientHeight;
    cast.camera.updateProjectionMatrix();
    renderer.render(cast.scene, cast.camera);
  }

  return {
    /** @param {Script} script */
    open(script) {
      cast = createCast(script);
      const posturesAt = createTimeline(script, cast);
      seek = (seconds) => strike(cast, posturesAt(seconds));
    },
    /** @param {number} seconds */
    draw(seconds) {
      seek(seconds);
      render();
    },
    /** Draws the same instant again, with each body in the colour of its number. */
    drawLabels() {
      const { scene, bodies } = cast;
      const { background } = scene;
      const surfaces = bodies.map(({ node }) => node.material);
      for (const [index, { node }] of bodies.entries()) {
        if (!node.material) continue;
        node.userData.label ??= label(index + 1);
        node.userData.label.visible = node.material.opacity >= SOLID;
        node.material = node.userData.label;
      }
      [scene.background, renderer.shadowMap.autoUpdate] = [BLACK, false];
      render();
      [scene.background, renderer.shadowMap.autoUpdate] = [background, true];
      for (const [index, { node }] of bodies.entries()) node.material = surfaces[index];
    },
    /** As text, which crosses the protocol many times faster than objects. @param {number[]} times */
    record: (times) => JSON.stringify(recordCast(cast, seek, times)),
  };
}
