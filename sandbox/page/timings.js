// User Timing and the performance timeline, on the pinned clock.

/** @param {Realm} realm @param {World} world */
function pinTimings(realm, { clock, settings, afterStep }) {
  const { g, wrap, wrapClass, pin, listen, isWindow } = realm;
  const { apply } = Reflect;
  const { performance } = g;
  const { prototype } = g.Performance;
  const { getEntriesByType } = prototype;
  const nativeEntries = (/** @type {string} */ type) =>
    apply(getEntriesByType, performance, [type]);

  // The page's own file takes no time to fetch. What has not happened yet is 0, as in a browser.
  const FETCHED_MS = 0.0001;
  const FETCHING = `fetchStart domainLookupStart domainLookupEnd connectStart connectEnd
    requestStart responseStart responseEnd`.split(/\s+/);
  const milestones = new Map(FETCHING.map((name) => [name, FETCHED_MS]));
  /** Each is a millisecond after the last, so that `performance.timing` tells them apart. */
  const reach = (/** @type {string[]} */ ...names) => {
    for (const name of names) {
      const next = Math.floor(Math.max(...milestones.values())) + 1;
      if (!milestones.has(name)) milestones.set(name, Math.max(next, clock.peek()));
    }
  };
  listen(g, "DOMContentLoaded", () =>
    reach("domInteractive", "domContentLoadedEventStart", "domContentLoadedEventEnd"),
  );
  listen(g, "readystatechange", () => {
    if (g.document.readyState === "complete") reach("domComplete", "loadEventStart");
  });
  listen(g, "pageshow", () => reach("loadEventEnd"));

  const legacyNames = Object.keys(g.PerformanceTiming?.prototype ?? {}).filter(
    (name) => name !== "toJSON",
  );
  /** @param {string} name */
  function legacyTime(name) {
    const ms = name === "navigationStart" || name === "domLoading" ? 0 : milestones.get(name);
    return ms === undefined ? 0 : settings.epochMs + Math.floor(ms);
  }
  for (const name of legacyNames) pin(g.PerformanceTiming.prototype, name, () => legacyTime(name));
  const legacyTimes = () => Object.fromEntries(legacyNames.map((name) => [name, legacyTime(name)]));
  wrap(g.PerformanceTiming?.prototype, "toJSON", legacyTimes);
  wrap(prototype, "toJSON", () => ({ timeOrigin: settings.epochMs, timing: legacyTimes() }));

  /** An entry of this class whose fields come from `read`. @param {any} kind @param {() => any} read */
  function entry(kind, read) {
    const made = Object.create(kind, { toJSON: { value: read } });
    for (const key of Object.keys(read())) {
      Object.defineProperty(made, key, { get: () => read()[key] });
    }
    return made;
  }
  /** The browser's entry with our times. @param {any} native @param {(field: string) => number} timeOf */
  function retimed(native, timeOf) {
    const fields = Object.entries(native.toJSON());
    const isTime = (/** @type {[string, unknown]} */ [key, value]) =>
      typeof value === "number" && !/(Size|Status|Count)$/.test(key);
    return entry(Object.getPrototypeOf(native), () =>
      Object.fromEntries(
        fields.map((field) => (isTime(field) ? [field[0], timeOf(field[0])] : field)),
      ),
    );
  }

  /** @type {Map<string, any>} */
  const loads = new Map();
  /** The page's own load, then those that have finished since. */
  function loadEntries() {
    for (const native of [...nativeEntries("navigation"), ...nativeEntries("resource")]) {
      if (loads.has(native.name) || native.name.endsWith("/favicon.ico")) continue;
      const ofPage = (/** @type {string} */ field) =>
        milestones.get(field === "duration" ? "loadEventEnd" : field) ?? 0;
      const ofFile = (/** @type {string} */ field) =>
        ["startTime", "duration", ...FETCHING].includes(field) ? FETCHED_MS : 0;
      loads.set(native.name, retimed(native, native.entryType === "resource" ? ofFile : ofPage));
    }
    return [...loads.values()].sort(
      (a, b) => a.startTime - b.startTime || (a.name < b.name ? -1 : 1),
    );
  }
  const paintStep = clock.step + 1;
  const paints = (isWindow ? ["first-paint", "first-contentful-paint"] : []).map((name) =>
    entry(g.PerformancePaintTiming.prototype, () => ({
      name,
      entryType: "paint",
      startTime: clock.timeOf(paintStep),
      duration: 0,
    })),
  );
  const browserEntries = () => [...loadEntries(), ...(clock.step >= paintStep ? paints : [])];
  const allEntries = () =>
    [...browserEntries(), ...nativeEntries("mark"), ...nativeEntries("measure")].sort(
      (a, b) => a.startTime - b.startTime,
    );

  /** The three ways to ask a list of entries. @param {() => any[]} entries */
  const queries = (entries) => ({
    getEntries: entries,
    getEntriesByType: (/** @type {string} */ type) => entries().filter((e) => e.entryType === type),
    getEntriesByName: (/** @type {string} */ name, /** @type {string=} */ type) =>
      entries().filter((e) => e.name === name && (!type || e.entryType === type)),
  });
  for (const [name, query] of Object.entries(queries(allEntries))) {
    wrap(prototype, name, (original, self, args) => {
      const native = apply(original, self, args);
      const isUserTiming = (/** @type {string} */ type) => type === "mark" || type === "measure";
      // Pages ask for their own marks in every frame, and those are on our clock already.
      const own =
        native.length && native.every((/** @type {any} */ e) => isUserTiming(e.entryType));
      return own && name !== "getEntries" ? native : apply(query, null, args);
    });
  }

  /** @type {WeakMap<object, Function>} */
  const callbacks = new WeakMap();
  /** @type {Map<any, {types: Set<string>, news: any[]}>} */
  const observers = new Map();
  const announced = new WeakSet();
  /** @param {any} made */
  function announce(made) {
    for (const { types, news } of observers.values())
      if (types.has(made.entryType)) news.push(made);
    return made;
  }
  function announceLoads() {
    for (const made of browserEntries()) {
      if (!announced.has(made)) announced.add(announce(made));
    }
  }
  wrapClass("PerformanceObserver", (make, args) => {
    const observer = make(args);
    callbacks.set(observer, args[0]);
    return observer;
  });
  const entryList = g.PerformanceObserverEntryList.prototype;
  const observing = g.PerformanceObserver.prototype;
  wrap(observing, "observe", (_, observer, [{ type, entryTypes = [type], buffered }]) => {
    announceLoads();
    const watch = observers.get(observer) ?? { types: new Set(), news: [] };
    observers.set(observer, watch);
    for (const wanted of entryTypes) watch.types.add(wanted);
    if (buffered) watch.news.push(...queries(allEntries).getEntriesByType(type));
  });
  wrap(observing, "disconnect", (_, observer) => void observers.delete(observer));
  wrap(observing, "takeRecords", (_, observer) => observers.get(observer)?.news.splice(0) ?? []);
  async function notifyObservers() {
    announceLoads();
    for (const [observer, watch] of [...observers]) {
      const news = watch.news.splice(0);
      if (!news.length) continue;
      const list = queries(() => news);
      Object.setPrototypeOf(list, entryList);
      realm.invoke(/** @type {Function} */ (callbacks.get(observer)).bind(observer), [
        list,
        observer,
        {},
      ]);
      await realm.nextTask();
    }
  }
  afterStep.push(() => (observers.size && realm.alive() ? notifyObservers() : undefined));

  const stamped = (/** @type {any} */ options) => ({
    detail: options?.detail,
    startTime: options?.startTime ?? clock.now(),
  });
  wrap(prototype, "mark", (original, self, [name, options]) =>
    announce(apply(original, self, [name, stamped(options)])),
  );
  wrapClass("PerformanceMark", (make, [name, options]) => make([name, stamped(options)]));
  /** @param {any} mark a time, a mark's name, or a name in `performance.timing` */
  const resolved = (mark) =>
    legacyNames.includes(mark) && legacyTime(mark) ? legacyTime(mark) - settings.epochMs : mark;
  wrap(prototype, "measure", (original, self, [name, from, to]) => {
    const { start, end = to, duration, detail } = Object(from) === from ? from : { start: from };
    const ends = end !== undefined || (start !== undefined && duration !== undefined);
    const options = { start: resolved(start), end: ends ? resolved(end) : clock.now() };
    return announce(apply(original, self, [name, { ...options, duration, detail }]));
  });
}
