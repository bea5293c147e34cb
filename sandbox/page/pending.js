// Work that takes real time (decoding, reading, compiling). The clock stands still while any is
// under way, and results reach the page in the order in which it asked for them.

/** @typedef {{deliver: (() => void) | null, abandoned: boolean}} Work */

/** @param {Realm} home @param {() => void} announce called when the oldest work is ready */
function createPending(home, announce) {
  /** @type {Work[]} */
  const queue = [];
  let wake = () => {};

  const pending = {
    /** Set when the browser has been handed a message that it will soon deliver. */
    posted: false,
    busy: () => queue.length > 0,
    ready: () => Boolean(queue[0]?.deliver),
    /** Notes the start of some work. Call the result with what to do once its turn comes. */
    begin() {
      /** @type {Work} */
      const work = { deliver: null, abandoned: false };
      queue.push(work);
      return (deliver = () => {}) => {
        if (work.abandoned) return deliver();
        work.deliver ??= deliver;
        if (work !== queue[0]) return;
        wake();
        announce();
      };
    },
    /** @template T @param {Promise<T>} promise @returns {Promise<T>} */
    hold(promise) {
      const finish = pending.begin();
      return new Promise((resolve, reject) => {
        promise.then(
          (value) => finish(() => resolve(value)),
          (error) => finish(() => reject(error)),
        );
      });
    },
    /** Hands over the oldest result. If it is not ready, the clock stops waiting for it. */
    async release() {
      const work = queue.shift();
      if (work?.deliver) home.invoke(work.deliver, []);
      else if (work) work.abandoned = true;
      await home.nextTask();
    },
    /** Waits for all work, and hands it over. */
    async finishAll() {
      while (queue.length) {
        if (!pending.ready()) await home.wait((done) => (wake = done));
        await pending.release();
      }
    },
  };
  return pending;
}

/** @param {Realm} realm @param {World} world @param {(news: string) => void} tell */
function holdSlowWork({ g, wrap, watch, listen, dispatch }, { pending }, tell) {
  const { apply } = Reflect;
  const bodies = ["arrayBuffer", "blob", "bytes", "formData", "json", "text"];
  /** @type {[any, string[]][]} */
  const promised = [
    [g, ["fetch", "createImageBitmap"]],
    [g.Response.prototype, bodies],
    [g.Blob.prototype, bodies],
    [g.HTMLImageElement?.prototype, ["decode"]],
    [g.OffscreenCanvas.prototype, ["convertToBlob"]],
    [g.WebAssembly, ["compile", "instantiate", "compileStreaming", "instantiateStreaming"]],
    [g.SubtleCrypto?.prototype, ["digest", "importKey", "encrypt", "decrypt", "sign", "verify"]],
    [g.FontFace?.prototype, ["load"]],
    [g.document?.fonts, ["load"]],
    [g.BaseAudioContext?.prototype, ["decodeAudioData"]],
    [g.Worklet?.prototype, ["addModule"]],
    [g.OfflineAudioContext?.prototype, ["startRendering"]],
    [g.GPU?.prototype, ["requestAdapter"]],
    [g.XRSystem?.prototype, ["isSessionSupported"]],
    [g.Permissions?.prototype, ["query"]],
    [g.MediaDevices?.prototype, ["getUserMedia", "enumerateDevices"]],
    [g.Navigator?.prototype, ["getBattery", "requestMIDIAccess"]],
    [g.WakeLock?.prototype, ["request"]],
    [g.WakeLockSentinel?.prototype, ["release"]],
    [g.Clipboard?.prototype, ["write", "writeText", "read", "readText"]],
    [g.Notification, ["requestPermission"]],
    [g.StorageManager?.prototype, ["persist", "persisted"]],
  ];
  for (const [owner, names] of promised) {
    for (const name of names) {
      wrap(owner, name, (original, self, args) => pending.hold(apply(original, self, args)));
    }
  }

  // A stream's reads are slow only when the bytes come from outside the page.
  const fromOutside = new WeakSet();
  const body = Object.getOwnPropertyDescriptor(g.Response.prototype, "body")?.get;
  Object.defineProperty(g.Response.prototype, "body", {
    get() {
      const stream = body && apply(body, this, []);
      if (stream && this.url) fromOutside.add(stream);
      return stream;
    },
  });
  wrap(g.ReadableStream.prototype, "getReader", (original, stream, args) => {
    const reader = apply(original, stream, args);
    if (fromOutside.has(stream)) {
      wrap(reader, "read", (read, self, rest) => pending.hold(apply(read, self, rest)));
    }
    return reader;
  });

  wrap(g.HTMLCanvasElement?.prototype, "toBlob", (original, self, [callback, ...rest]) => {
    apply(original, self, [(/** @type {Blob} */ blob) => finish(() => callback(blob)), ...rest]);
    const finish = pending.begin();
  });

  /**
   * Waits for the first of these events. With `delay`, the page gets it only in its turn.
   * @param {EventTarget} target @param {string[]} types @param {boolean} delay
   */
  function awaitEvent(target, types, delay) {
    const finish = pending.begin();
    let seen = false;
    for (const type of types) {
      listen(target, type, (event) => {
        if (seen || !event.isTrusted) return;
        seen = true;
        if (delay) event.stopImmediatePropagation();
        finish(delay ? () => dispatch(target, event) : undefined);
      });
    }
    return finish;
  }

  // Images from the network are held by the grader; these never pass through it.
  const decoding = new WeakMap();
  watch(g.HTMLImageElement?.prototype, "src", (image) => {
    decoding.get(image)?.();
    if (/^(data|blob):/.test(image.src) && image.loading !== "lazy") {
      decoding.set(image, awaitEvent(image, ["load", "error"], true));
    }
  });
  for (const name of ["readAsArrayBuffer", "readAsBinaryString", "readAsDataURL", "readAsText"]) {
    wrap(g.FileReader.prototype, name, (original, reader, args) => {
      apply(original, reader, args);
      awaitEvent(reader, ["loadend"], false);
    });
  }
  for (const name of ["getCurrentPosition", "watchPosition"]) {
    wrap(g.Geolocation?.prototype, name, (original, self, [found, refused, options]) => {
      const finish = pending.begin();
      const refuse = (/** @type {unknown} */ error) => finish(() => refused?.(error));
      return apply(original, self, [found, refuse, options]);
    });
  }
  wrap(g.IDBFactory?.prototype, "open", (original, self, args) => {
    const request = apply(original, self, args);
    awaitEvent(request, ["success", "error", "blocked"], false);
    return request;
  });
  wrap(g.IDBDatabase?.prototype, "transaction", (original, self, args) => {
    const transaction = apply(original, self, args);
    awaitEvent(transaction, ["complete", "abort"], false);
    return transaction;
  });

  const blocking = new WeakMap();
  wrap(g.XMLHttpRequest.prototype, "open", (original, request, args) => {
    apply(original, request, args);
    const url = args.length > 2 && !args[2] && URL.parse(args[1], g.location.href)?.href;
    blocking.set(request, url);
  });
  wrap(g.XMLHttpRequest.prototype, "send", (original, request, args) => {
    if (blocking.get(request)) tell(`blocking ${blocking.get(request).split("#")[0]}`);
    apply(original, request, args);
    if (!blocking.get(request)) awaitEvent(request, ["loadend"], false);
  });

  for (const owner of [g.MessagePort.prototype, g.BroadcastChannel?.prototype, g.document && g]) {
    wrap(owner, "postMessage", (original, self, args) => {
      pending.posted = true;
      return apply(original, self, args);
    });
  }
}
