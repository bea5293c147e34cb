// Pointer lock. The browser's own answers in real time, and asks for a click in the last five real
// seconds, so this one stands in for it on the pinned clock.

/** @param {Clock} clock */
function createPointer(clock) {
  /** The element that has the lock, and its realm. @type {{element: any, realm: Realm} | null} */
  let lock = null;

  /** Tells the page in the next step, as a browser does a moment later. @param {Realm} realm @param {() => void} callback */
  const soon = (realm, callback) => clock.addTimer({ realm, callback, args: [] }, 0, false);

  const pointer = {
    /** When the player last clicked or pressed a key. */
    activeAt: -Infinity,
    /** Whether the page itself ended the last lock, and so may have another without a click. */
    letGo: false,
    /** How far the mouse moved, in the event that is being sent. @type {number[] | null} */
    movement: null,
    lockedElement() {
      if (lock && !lock.element.isConnected) pointer.change(lock.realm, null);
      return lock?.element.isConnected ? lock.element : null;
    },
    /** @param {Realm} realm @param {any} element null to end the lock @param {() => void} [done] */
    change(realm, element, done) {
      soon(realm, () => {
        const changed = (lock?.element ?? null) !== element;
        lock = element && { element, realm };
        const event = new realm.g.Event("pointerlockchange", { bubbles: true });
        if (changed) realm.dispatch(realm.g.document, event);
        done?.();
      });
    },
    /** The player presses Escape. Returns whether that ended a lock. */
    escape() {
      if (!lock) return false;
      [pointer.activeAt, pointer.letGo] = [-Infinity, false];
      pointer.change(lock.realm, null);
      return true;
    },
  };
  return pointer;
}

/** @param {Realm} realm @param {World} world */
function lockPointer(realm, { clock, pointer }) {
  const { g, wrap, pin, listen } = realm;
  const ACTIVE_MS = 5000;

  for (const type of ["mousedown", "pointerdown", "keydown"]) {
    listen(g, type, (event) => {
      if (event.isTrusted && event.key !== "Escape") pointer.activeAt = clock.peek();
    });
  }
  wrap(g.Element.prototype, "requestPointerLock", (_, element) => {
    const active = clock.peek() - pointer.activeAt <= ACTIVE_MS;
    // Without a click it gets no lock, and no error: a page is not at fault for getting no click.
    if (!(active || pointer.letGo || pointer.lockedElement())) return Promise.resolve();
    return new Promise((resolve) => pointer.change(realm, element, () => resolve(undefined)));
  });
  wrap(g.Document.prototype, "exitPointerLock", () => {
    if (!pointer.lockedElement()) return;
    pointer.letGo = true;
    pointer.change(realm, null);
  });
  for (const owner of [g.Document.prototype, g.ShadowRoot.prototype]) {
    pin(owner, "pointerLockElement", (root) => {
      let element = pointer.lockedElement();
      while (element && element.getRootNode() !== root) element = element.getRootNode().host;
      return element ?? null;
    });
  }

  for (const [axis, name] of ["movementX", "movementY"].entries()) {
    const native = Object.getOwnPropertyDescriptor(g.MouseEvent.prototype, name)?.get;
    pin(g.MouseEvent.prototype, name, (event) => {
      if (!event.isTrusted || !pointer.movement)
        return Reflect.apply(/** @type {any} */ (native), event, []);
      return /move|rawupdate/.test(event.type) ? pointer.movement[axis] : 0;
    });
  }
  // A locked pointer enters and leaves nothing.
  for (const type of ["over", "out", "enter", "leave"].flatMap((end) => [
    `mouse${end}`,
    `pointer${end}`,
  ])) {
    listen(g, type, (event) => {
      if (event.isTrusted && pointer.lockedElement()) event.stopImmediatePropagation();
    });
  }
  // The browser's own drag and drop would take the mouse from the page, in real time.
  listen(g, "dragstart", (event) => event.isTrusted && event.preventDefault());
}
