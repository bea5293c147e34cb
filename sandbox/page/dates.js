// Every way to read the time, answered from the pinned clock.

/** @param {Realm} realm @param {World} world */
function pinDates({ g, wrap, wrapBare, wrapClass, pin }, { clock, settings }) {
  const { apply, construct } = Reflect;
  const today = () => settings.epochMs + Math.floor(clock.now());

  wrapBare(g.Date, "now", today);
  const NativeDate = g.Date;
  g.Date = new Proxy(
    NativeDate,
    /** @type {ProxyHandler<any>} */ ({
      __proto__: null,
      apply: () => String(new NativeDate(today())),
      construct: (_, args, newTarget) =>
        construct(NativeDate, args.length ? args : [today()], newTarget),
    }),
  );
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

  wrapClass("File", (make, args) =>
    make(args.length < 2 ? args : [args[0], args[1], { lastModified: today(), ...args[2] }]),
  );

  const performance = g.Performance.prototype;
  wrapBare(performance, "now", () => clock.now());
  pin(performance, "timeOrigin", () => settings.epochMs);

  const stamps = new WeakMap();
  pin(g.Event.prototype, "timeStamp", (event) => {
    if (!stamps.has(event)) stamps.set(event, clock.peek());
    return stamps.get(event);
  });
  pin(g.AnimationTimeline?.prototype, "currentTime", () => clock.timeOf(clock.step));
  pin(g.Document?.prototype, "lastModified", () =>
    new NativeDate(today()).toLocaleString("en-US", { hourCycle: "h23" }).replace(",", ""),
  );
}
