// Documents: waiting for them and their frames to load, and observers that follow real frames.

/** @param {Realm} realm @param {World} world */
function followDocument(realm, world) {
  const { g, wrap, wrapClass, listen } = realm;
  const { pending, roots } = world;

  wrap(g.Element.prototype, "attachShadow", (original, self, args) => {
    const root = Reflect.apply(original, self, args);
    roots.set(root, realm);
    return root;
  });

  // The parser makes shadow roots of its own, from `<template shadowrootmode>`.
  /** @param {Document | ShadowRoot} root */
  function findDeclared(root) {
    for (const { shadowRoot } of listIn(root, "querySelectorAll", "*")) {
      if (!shadowRoot) continue;
      roots.set(shadowRoot, realm);
      findDeclared(shadowRoot);
    }
  }
  listen(g, "DOMContentLoaded", () => {
    realm.builtIns.restore();
    findDeclared(g.document);
  });

  if (g === g.top) {
    const finish = pending.begin();
    listen(g, "pageshow", () => finish());
  }

  listen(g, "error", ({ target }) => {
    if (target?.localName !== "script" || target.type !== "module") return;
    if (world.failedModules.size < 20) world.failedModules.add(target.src || "an inline module");
  });

  // An iframe loads in real time, from the moment that it is added or given a new source.
  /** @type {ArrayLike<any>} */
  let iframes = [];
  const sourceOf = (/** @type {any} */ frame) => frame.srcdoc || frame.src;
  const known = new WeakMap();
  const waiting = new WeakMap();
  // A frame's first document can hand its window, with our scripts in it, on to the next.
  function adoptDocument() {
    if (roots.has(document)) return;
    roots.set(document, realm);
    iframes = document.getElementsByTagName("iframe");
    for (const frame of Array.from(iframes)) known.set(frame, sourceOf(frame));
    listen(document, "load", ({ target }) => {
      if (target.localName !== "iframe") return;
      known.set(target, sourceOf(target));
      waiting.get(target)?.();
    });
  }
  adoptDocument();
  world.afterStep.push(() => {
    if (!realm.alive()) return undefined;
    adoptDocument();
    for (let i = 0; i < iframes.length; i++) {
      const frame = iframes[i];
      if (known.get(frame) === sourceOf(frame) || !sourceOf(frame)) continue;
      known.set(frame, sourceOf(frame));
      waiting.set(frame, pending.begin());
    }
    return undefined;
  });

  // These observers fire in real frames, which come at any moment. Their news is kept until a
  // step at which we wait for one.
  /** @type {Map<any, {callback: Function, entries: Map<Element, unknown>}>} */
  const observers = new Map();
  let newlyObserved = false;
  for (const name of ["ResizeObserver", "IntersectionObserver"]) {
    wrapClass(name, (make, [callback, ...rest]) => {
      const entries = new Map();
      const keep = (/** @type {any[]} */ news) => news.map((one) => entries.set(one.target, one));
      const observer = make([typeof callback === "function" ? keep : callback, ...rest]);
      observers.set(observer, { callback, entries });
      return observer;
    });
    wrap(g[name].prototype, "observe", (original, self, args) => {
      newlyObserved = true;
      return Reflect.apply(original, self, args);
    });
  }
  async function notifyObservers() {
    newlyObserved = false;
    await realm.realFrame();
    for (const [observer, { callback, entries }] of observers) {
      const news = [...entries.values()];
      entries.clear();
      if (news.length) realm.invoke(callback.bind(observer), [news, observer]);
    }
    await realm.nextTask();
  }
  world.afterStep.push((full) =>
    observers.size && (full || newlyObserved) && realm.alive() ? notifyObservers() : undefined,
  );
}
