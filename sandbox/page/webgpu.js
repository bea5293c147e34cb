// WebGPU, for which the rasteriser has no adapter. To learn whether a page fails for that reason
// alone, one run gives it a fake, which accepts every call and draws nothing.

/** @param {Realm} realm @param {World} world */
function followWebGPU({ g, wrap }, { settings, webgpu, draws }) {
  wrap(g.GPU?.prototype, "requestAdapter", async (original, gpu, args) => {
    if (settings.fakeWebGPU) return fake();
    const adapter = await Reflect.apply(original, gpu, args);
    draws.asked.webgpuInVain ||= !adapter;
    return adapter;
  });
  if (!settings.fakeWebGPU) return;

  const never = () => new Promise(() => {});
  const nothing = async () => undefined;
  /** What a page may compute with. Every other method returns another fake. */
  const known = {
    // biome-ignore lint/suspicious/noThenProperty: a fake must not pass for a promise
    then: undefined,
    label: "",
    isFallbackAdapter: false,
    info: { vendor: "", architecture: "", device: "", description: "" },
    limits: new Proxy({}, { get: (_, key) => (String(key).startsWith("min") ? 256 : 2 ** 30) }),
    features: new Set(),
    lost: never(),
    mapState: "unmapped",
    mapAsync: nothing,
    onSubmittedWorkDone: nothing,
    popErrorScope: async () => null,
    getCompilationInfo: async () => ({ messages: [] }),
    requestAdapterInfo: async () => known.info,
    createRenderPipelineAsync: async () => fake(),
    createComputePipelineAsync: async () => fake(),
    async requestDevice() {
      webgpu.device = true;
      const submit = () => {
        webgpu.submitted = true;
      };
      return fake({ queue: fake({ submit }) });
    },
    createBuffer: (/** @type {any} */ { size, usage }) =>
      fake({
        size,
        usage,
        getMappedRange: (offset = 0, bytes = size - offset) => new ArrayBuffer(bytes),
      }),
    createTexture(
      { size, format, usage, sampleCount = 1, mipLevelCount = 1 } = /** @type {any} */ ({}),
    ) {
      const [width, height = 1, depthOrArrayLayers = 1] = size.width
        ? [size.width, size.height, size.depthOrArrayLayers]
        : size;
      return fake({ width, height, depthOrArrayLayers, format, usage, sampleCount, mipLevelCount });
    },
  };
  /** @param {object} own @returns {any} */
  function fake(own = {}) {
    const isMethod = (/** @type {string | symbol} */ key) =>
      typeof key === "string" && methods.has(key);
    return new Proxy(/** @type {any} */ ({ ...known, ...own }), {
      get: (target, key) => (key in target || !isMethod(key) ? target[key] : () => fake()),
    });
  }
  // Only the methods that WebGPU has, so that a misspelt one still throws.
  const methods = new Set(
    Object.getOwnPropertyNames(g)
      .filter((name) => name.startsWith("GPU") && g[name].prototype)
      .flatMap((name) => Object.entries(Object.getOwnPropertyDescriptors(g[name].prototype)))
      .filter(([, { value }]) => typeof value === "function")
      .map(([name]) => name)
      .concat("addEventListener", "removeEventListener"),
  );

  const contexts = new WeakMap();
  for (const owner of [g.HTMLCanvasElement?.prototype, g.OffscreenCanvas.prototype]) {
    wrap(owner, "getContext", (original, canvas, args) => {
      if (args[0] !== "webgpu") return Reflect.apply(original, canvas, args);
      const getCurrentTexture = () => known.createTexture({ size: canvas, format: "bgra8unorm" });
      if (!contexts.has(canvas)) contexts.set(canvas, fake({ canvas, getCurrentTexture }));
      return contexts.get(canvas);
    });
  }
}
