// One global object (a frame or a worker): its untouched built-ins, and tools to replace them.

function createRealm() {
  const g = /** @type {any} */ (globalThis);
  const { apply, construct } = Reflect;
  const { defineProperty, getOwnPropertyDescriptor } = Object;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const isWindow = "document" in g;
  const postTask = g.scheduler.postTask.bind(g.scheduler);
  const requestFrame = g.requestAnimationFrame?.bind(g);
  const reportError = g.reportError.bind(g);
  const nothing = () => {};
  const urgent = { priority: "user-blocking" };
  const last = { priority: "background" };
  let errors = 0;

  /**
   * Replaces a method, if this browser has it, by one that still looks native.
   * @param {any} owner @param {string} name
   * @param {(original: Function, self: any, args: any[]) => unknown} replacement
   */
  function wrap(owner, name, replacement) {
    if (typeof owner?.[name] === "function") {
      owner[name] = new Proxy(owner[name], { apply: replacement });
    }
  }

  return {
    g,
    isWindow,
    /** A frame that has loaded another document is not closed, but nothing in it runs again. */
    alive: () => !isWindow || Boolean(document.defaultView),
    /** Ends the current task, so that every promise reaction runs. */
    nextTask: () => /** @type {Promise<void>} */ (postTask(nothing, urgent)),
    /** Lets everything that the browser has queued run. */
    async idle() {
      await postTask(nothing, last);
      await postTask(nothing, last);
    },
    /** Waits until the browser has really laid out and composited a frame. */
    async realFrame() {
      await new Promise((resolve) => requestFrame(resolve));
      await postTask(nothing, last);
    },
    /**
     * Calls the page's code as the browser would: an error is reported, not thrown.
     * @param {Function} callback @param {unknown[]} args
     */
    invoke(callback, args) {
      try {
        apply(callback, g, args);
      } catch (error) {
        if (errors++ < 200) reportError(error);
      }
    },
    /**
     * Listens ahead of the page, whose listeners are added later or do not capture.
     * @param {EventTarget} target @param {string} type @param {(event: any) => void} listener
     */
    listen: (target, type, listener) => apply(addEventListener, target, [type, listener, true]),
    /** @param {EventTarget} target @param {Event} event */
    dispatch: (target, event) => apply(dispatchEvent, target, [event]),
    wrap,
    /**
     * Calls `note` ahead of every call of a method.
     * @param {any} owner @param {string} name @param {(self: any, args: any[]) => void} note
     */
    before: (owner, name, note) =>
      wrap(owner, name, (original, self, args) => {
        note(self, args);
        return apply(original, self, args);
      }),
    /**
     * Replaces a constructor. `make` builds the real object from the arguments it is given.
     * @param {string} name @param {(make: (args: any[]) => any, args: any[]) => any} replacement
     */
    wrapClass(name, replacement) {
      if (!g[name]) return;
      g[name] = new Proxy(g[name], {
        construct: (original, args, newTarget) =>
          replacement((changed) => construct(original, changed, newTarget), args),
      });
      defineProperty(g[name].prototype, "constructor", { value: g[name] });
    },
    /**
     * Replaces a getter, if this browser has it.
     * @param {any} owner @param {string} name @param {(self: any) => unknown} read
     */
    pin(owner, name, read) {
      if (!owner || !(name in owner)) return;
      defineProperty(owner, name, {
        configurable: true,
        get() {
          return read(this);
        },
      });
    },
    /**
     * Calls `after` whenever a property has been set.
     * @param {any} owner @param {string} name @param {(self: any) => void} after
     */
    watch(owner, name, after) {
      const set = owner && getOwnPropertyDescriptor(owner, name)?.set;
      if (!set) return;
      defineProperty(owner, name, {
        set(value) {
          apply(set, this, [value]);
          after(this);
        },
      });
    },
  };
}
