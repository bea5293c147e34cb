// Every way to read the time, answered from the pinned clock.

/** @param {Realm} realm @param {World} world */
function pinDates({ g, wrap, wrapClass, pin }, { clock, settings }) {
  const { apply, construct } = Reflect;
  const today = () => Math.floor(settings.epochMs + clock.now());

  wrap(g.Date, "now", today);
  g.Date = new Proxy(g.Date, {
    apply: (NativeDate) => String(new NativeDate(today())),
    construct: (NativeDate, args, newTarget) =>
      construct(NativeDate, args.length ? args : [today()], newTarget),
  });
  g.Date.prototype.constructor = g.Date;

  const formats = g.Intl.DateTimeFormat.prototype;
  const format = /** @type {Function} */ (Object.getOwnPropertyDescriptor(formats, "format")?.get);
  pin(
    formats,
    "format",
    (self) =>
      (date = today()) =>
        apply(format, self, [])(date),
  );
  wrap(formats, "formatToParts", (original, self, [date = today()]) =>
    apply(original, self, [date]),
  );

  if (g.Temporal) {
    const instant = () => g.Temporal.Instant.fromEpochMilliseconds(today());
    const zoned = (zone = "UTC") => instant().toZonedDateTimeISO(zone);
    wrap(g.Temporal.Now, "instant", instant);
    wrap(g.Temporal.Now, "zonedDateTimeISO", (_, __, [zone]) => zoned(zone));
    for (const part of ["DateTime", "Date", "Time"]) {
      wrap(g.Temporal.Now, `plain${part}ISO`, (_, __, [zone]) => zoned(zone)[`toPlain${part}`]());
    }
  }

  const performance = g.Performance.prototype;
  wrap(performance, "now", () => clock.now());
  pin(performance, "timeOrigin", () => settings.epochMs);
  for (const name of ["getEntries", "getEntriesByType"]) wrap(performance, name, () => []);
  wrap(performance, "mark", (original, self, [name, options]) =>
    apply(original, self, [name, { startTime: clock.now(), ...options }]),
  );
  wrap(g.PerformanceObserver?.prototype, "observe", () => undefined);
  for (const name of Object.keys(g.PerformanceTiming?.prototype ?? {})) {
    if (name !== "toJSON") pin(g.PerformanceTiming.prototype, name, () => settings.epochMs);
  }

  const stamps = new WeakMap();
  pin(g.Event.prototype, "timeStamp", (event) => {
    if (!stamps.has(event)) stamps.set(event, clock.now());
    return stamps.get(event);
  });
  pin(g.AnimationTimeline?.prototype, "currentTime", () => clock.now());
  pin(g.Document?.prototype, "lastModified", () =>
    new g.Date().toLocaleString("en-US", { hourCycle: "h23" }).replace(",", ""),
  );

  // Sound is never heard: its clock is ours, and its analysers hear silence.
  const started = new WeakMap();
  wrapClass("AudioContext", (make, args) => {
    const context = make(args);
    started.set(context, clock.now());
    return context;
  });
  pin(g.BaseAudioContext?.prototype, "currentTime", (context) =>
    started.has(context) ? (clock.now() - started.get(context)) / 1000 : 0,
  );
  const silence = { ByteFrequency: 0, ByteTimeDomain: 128, FloatFrequency: -Infinity };
  for (const [kind, level] of Object.entries({ ...silence, FloatTimeDomain: 0 })) {
    wrap(g.AnalyserNode?.prototype, `get${kind}Data`, (_, __, [array]) => void array.fill(level));
  }
}
