// The visitor whom every page meets: the same machine, who answers no dialog and never leaves.

/** @param {Realm} realm @param {World} world */
function playVisitor({ g, wrap, pin, listen, isWindow }, world) {
  const MAX_CONSOLE_LINES = 40;
  const MAX_LINE_LENGTH = 500;
  const MAX_REPORTED_ERRORS = 200;

  const navigator = Object.getPrototypeOf(g.navigator);
  pin(navigator, "hardwareConcurrency", () => 4);
  pin(navigator, "deviceMemory", () => 8);
  pin(navigator, "onLine", () => true);
  pin(g.Performance.prototype, "memory", () => ({
    usedJSHeapSize: 2 ** 26,
    totalJSHeapSize: 2 ** 27,
    jsHeapSizeLimit: 2 ** 31,
  }));
  const connection = { effectiveType: "4g", downlink: 10, rtt: 50, saveData: false };
  for (const [name, value] of Object.entries(connection)) {
    pin(g.NetworkInformation?.prototype, name, () => value);
  }
  wrap(g.StorageManager?.prototype, "estimate", async () => ({
    quota: 2 ** 30,
    usage: 0,
    usageDetails: {},
  }));
  // A service worker needs a second file, which a submission does not have.
  wrap(g.ServiceWorkerContainer?.prototype, "register", async () => {
    throw new TypeError("Failed to register a ServiceWorker: its script was not found (404).");
  });
  wrap(g.ServiceWorkerContainer?.prototype, "getRegistration", async () => undefined);
  wrap(g.ServiceWorkerContainer?.prototype, "getRegistrations", async () => []);

  /** @param {unknown} value */
  const text = (value) =>
    Object(value) !== value || value instanceof Error ? String(value) : "[object]";
  for (const level of Object.keys(g.console)) {
    if (level === "createTask" || level === "context") continue;
    wrap(g.console, level, (_, __, args) => {
      if ((level !== "error" && level !== "warn") || world.console.size >= MAX_CONSOLE_LINES)
        return;
      world.console.add(`${level}: ${args.map(text).join(" ").slice(0, MAX_LINE_LENGTH)}`);
    });
  }

  // The grader has enough errors by then, and each would cost a message.
  let [reported, latest] = [0, /** @type {Event | null} */ (null)];
  for (const type of ["error", "unhandledrejection"]) {
    listen(g, type, (event) => {
      if (!event.isTrusted || event.target !== g) return;
      if (latest && !latest.defaultPrevented) reported++;
      latest = event;
      if (reported >= MAX_REPORTED_ERRORS) event.preventDefault();
    });
  }
  listen(g, "rejectionhandled", () => (reported = Math.max(0, reported - 1)));

  if (!isWindow) return;
  wrap(g, "alert", () => undefined);
  wrap(g, "print", () => undefined);
  wrap(g, "close", () => undefined);
  wrap(g, "stop", () => undefined);
  wrap(g, "confirm", () => true);
  wrap(g, "prompt", (_, __, [, suggestion]) => String(suggestion ?? ""));
  wrap(g, "open", () => null);
  // Going back to the blank page before this one fires no event that could be cancelled.
  for (const move of ["back", "forward", "go"]) wrap(g.History.prototype, move, () => undefined);
  // This needs a click, and a page is not at fault for getting none.
  wrap(g.Element.prototype, "requestFullscreen", () => Promise.resolve());
  if (g === g.top && g.navigation) {
    listen(g.navigation, "navigate", (event) => {
      if (!event.destination.sameDocument) event.preventDefault();
    });
  }
}
