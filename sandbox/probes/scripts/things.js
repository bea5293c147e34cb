// Reads a three.js scene as plain numbers: what is drawn, where each copy stands, and its colour.
// No three.js class is named, so one reading serves every release.

/** @param {ArrayLike<number>} a @param {ArrayLike<number>} b @param {number} at @param {Float64Array | number[]} out */
function multiplyInto(a, b, at, out) {
  for (let column = 0; column < 16; column += 4) {
    const [x, y, z] = [b[at + column], b[at + column + 1], b[at + column + 2]];
    const w = b[at + column + 3];
    for (let row = 0; row < 4; row++) {
      out[column + row] = a[row] * x + a[4 + row] * y + a[8 + row] * z + a[12 + row] * w;
    }
  }
  return out;
}

/** @param {ArrayLike<number>} m @param {number} x @param {number} y @param {number} z */
function transform(m, x, y, z) {
  return [
    m[0] * x + m[4] * y + m[8] * z + m[12],
    m[1] * x + m[5] * y + m[9] * z + m[13],
    m[2] * x + m[6] * y + m[10] * z + m[14],
  ];
}

/** @param {any} matrix a three.js Matrix4, which is left as it is */
function inverseOf(matrix) {
  const inverse = matrix.clone();
  return inverse.invert ? inverse.invert() : inverse.getInverse(matrix);
}

/** @param {any} light */
function kindOfLight(light) {
  const everywhere = light.isAmbientLight || light.isHemisphereLight || light.isLightProbe;
  return everywhere ? "ambient" : light.isDirectionalLight ? "directional" : "lamp";
}

/** @param {ArrayBufferView} array */
function toBase64({ buffer, byteOffset, byteLength }) {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  if ("toBase64" in bytes) return /** @type {any} */ (bytes).toBase64(); // from Chromium 140
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  }
  return btoa(text);
}

/** One part of a vertex's attribute, in 0 to 1 if it is stored normalised. */
function partOf(/** @type {any} */ attribute, /** @type {number} */ i, /** @type {number} */ part) {
  const { array, stride } = attribute.isInterleavedBufferAttribute ? attribute.data : attribute;
  const value = array[i * (stride ?? attribute.itemSize) + (attribute.offset ?? 0) + part];
  if (!attribute.normalized || array instanceof Float32Array) return value;
  const signed = array.constructor.name.startsWith("Int");
  return value / (2 ** (8 * array.BYTES_PER_ELEMENT - Number(signed)) - 1);
}

/** A geometry's vertices, three numbers each. @param {any} geometry */
function verticesOf({ attributes: { position } }) {
  const { array, itemSize, count } = position;
  const plain = !position.isInterleavedBufferAttribute && array instanceof Float32Array;
  if (plain && itemSize === 3 && array.length === count * 3) return array.slice();
  const vertices = new Float32Array(count * 3);
  for (let i = 0; i < vertices.length; i++) vertices[i] = partOf(position, (i / 3) | 0, i % 3);
  return vertices;
}

/** The centre and size of the box around some vertices. @param {ArrayLike<number>} vertices */
function boxAround(vertices) {
  const [low, high] = [Infinity, -Infinity].map((start) => [start, start, start]);
  for (let i = 0; i < vertices.length; i++) {
    if (vertices[i] < low[i % 3]) low[i % 3] = vertices[i];
    if (vertices[i] > high[i % 3]) high[i % 3] = vertices[i];
  }
  return { centre: low.map((v, i) => (v + high[i]) / 2), size: low.map((v, i) => high[i] - v) };
}

/** How many copies of its geometry a node draws. @param {any} node */
function copiesOf(node) {
  return node.isInstancedMesh ? Math.min(node.count, node.instanceMatrix.count) : 1;
}

/** Colours as they would show under a white light, whichever way the release manages them. */
function createPaints(/** @type {Live} */ { renderer }) {
  const TEXELS = 64;
  const SRGB_ENCODING = 3001;
  const encodes = renderer.outputColorSpace
    ? renderer.outputColorSpace === "srgb"
    : renderer.outputEncoding
      ? renderer.outputEncoding === SRGB_ENCODING
      : renderer.gammaOutput;
  /** @type {Map<object, Paint>} */
  const paints = new Map();
  const channels = (/** @type {any} */ c) => (c?.isColor ? [c.r, c.g, c.b] : null);

  /** @param {any} map @returns {Paint["texel"]} */
  function texelsOf(map) {
    const { image } = map;
    let { data, width, height } = image ?? {};
    if (!(width > 0)) return null;
    try {
      if (!data) {
        const context = new OffscreenCanvas(TEXELS, TEXELS).getContext("2d");
        context?.drawImage(image, 0, 0, TEXELS, TEXELS);
        [data, width, height] = [context?.getImageData(0, 0, TEXELS, TEXELS).data, TEXELS, TEXELS];
      }
    } catch {
      return null; // not a picture that a canvas can copy
    }
    if (data?.length !== width * height * 4 || data.BYTES_PER_ELEMENT !== 1) return null;
    const power = map.colorSpace === "srgb" || map.encoding === SRGB_ENCODING ? 2.2 : 1;
    const wrap = (/** @type {number} */ t, /** @type {number} */ n) =>
      Math.min(n - 1, Math.floor((t - Math.floor(t)) * n));
    return (u, v) => {
      const at = 4 * (wrap(map.flipY ? -v : v, height) * width + wrap(u, width));
      return [0, 1, 2].map((part) => (data[at + part] / 255) ** power);
    };
  }

  /** @param {any} material @returns {Paint} */
  function read(material) {
    const uniforms = Object.entries(material.uniforms ?? {});
    const tint = uniforms.map(([, one]) => channels(one?.value)).find(Boolean);
    const fade = uniforms.find(([name]) => /opacity|alpha/i.test(name))?.[1]?.value;
    const opacity = typeof fade === "number" ? fade : material.opacity;
    // A node material's `colorNode` is read where it is one colour, else taken for the vertices'.
    const { colorNode } = material;
    const plain = channels(colorNode?.value ?? colorNode?.node?.value);
    const shine = material.emissiveIntensity ?? 1;
    return {
      colour: plain ?? channels(material.color) ?? tint ?? [1, 1, 1],
      emitted: (channels(material.emissive) ?? [0, 0, 0]).map((part) => part * shine),
      alpha: !material.visible ? 0 : material.transparent ? Math.min(1, opacity) : 1,
      byVertex: Boolean(
        material.vertexColors || material.isShaderMaterial || (colorNode && !plain),
      ),
      texel: material.map ? texelsOf(material.map) : null,
      ownShader: Boolean(
        material.isShaderMaterial ||
          material.displacementMap ||
          material.positionNode ||
          material.vertexNode ||
          Object.hasOwn(material, "onBeforeCompile"),
      ),
    };
  }

  const level = (/** @type {number} */ value) => {
    const linear = value > 0 ? Math.min(1, value) : 0;
    if (!encodes) return Math.round(255 * linear);
    const shown = linear < 0.0031308 ? 12.92 * linear : 1.055 * linear ** (1 / 2.4) - 0.055;
    return Math.round(255 * shown);
  };

  return {
    /** @param {any} material */
    of(material) {
      const paint = paints.get(material) ?? read(material);
      paints.set(material, paint);
      return paint;
    },
    /**
     * The colour, as 0xRRGGBB, of one copy of a node among the given corners.
     * @param {Paint} paint @param {any} node @param {number} copy @param {number[]} corners
     */
    at(paint, node, copy, corners) {
      const { color, uv } = node.geometry.attributes;
      const mean = (/** @type {any} */ attribute, /** @type {number} */ part) =>
        corners.reduce((sum, i) => sum + partOf(attribute, i, part), 0) / corners.length;
      const texel = paint.texel && (uv ? paint.texel(mean(uv, 0), mean(uv, 1)) : null);
      let packed = 0;
      for (let part = 0; part < 3; part++) {
        let value = paint.colour[part] * (texel ? texel[part] : 1);
        if (node.instanceColor) value *= node.instanceColor.array[copy * 3 + part];
        if (paint.byVertex && color) {
          value *= color.isInstancedBufferAttribute ? partOf(color, copy, part) : mean(color, part);
        }
        packed = (packed << 8) | level(value + paint.emitted[part]);
      }
      return packed;
    },
  };
}
