// One global object (a frame or a worker): its untouched built-ins, and tools to replace them.

/** @param {BuiltIns} builtIns */
function createRealm(builtIns) {
  const g = /** @type {any} */ (globalThis);
  const { apply, construct } = Reflect;
  const { defineProperty, getOwnPropertyDescriptor } = Object;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const { asOurs, asThePage, restore, giveBack } = builtIns;
  const isWindow = "document" in g;
  const postTask = g.scheduler.postTask.bind(g.scheduler);
  const requestFrame = g.requestAnimationFrame?.bind(g);
  const reportError = g.reportError.bind(g);
  const urgent = { __proto__: null, priority: "user-blocking" };
  const last = { __proto__: null, priority: "background" };
  let errors = 0;

  /** @typedef {(original: Function, self: any, args: any[]) => unknown} Replacement */

  /**
   * `wrap` for a method that is called very often. The page's versions of the built-ins stay in
   * place, so the replacement may use only our private copies.
   * @param {any} owner @param {string} name @param {Replacement} replacement
   */
  function wrapBare(owner, name, replacement) {
    if (typeof owner?.[name] !== "function") return;
    owner[name] = new Proxy(
      owner[name],
      /** @type {any} */ ({ __proto__: null, apply: replacement }),
    );
  }

  /**
   * Replaces a method, if this browser has it, by one that still looks native.
   * @param {any} owner @param {string} name @param {Replacement} replacement
   */
  function wrap(owner, name, replacement) {
    wrapBare(owner, name, (original, self, args) => asOurs(replacement, original, self, args));
  }

  /** The page runs until the task is due; then the built-ins are ours again. @param {object} when */
  function task(when) {
    giveBack();
    return /** @type {Promise<void>} */ (postTask(restore, when));
  }

  /** Lets the page run until `done` is called. @param {(done: () => void) => void} begin */
  async function wait(begin) {
    const done = new Promise((resolve) => begin(() => resolve(undefined)));
    giveBack();
    await done;
    await task(urgent);
  }

  return {
    g,
    isWindow,
    builtIns,
    /** A frame that has loaded another document is not closed, but nothing in it runs again. */
    alive: () => !isWindow || Boolean(document.defaultView),
    /** Ends the current task, so that every promise reaction runs. */
    nextTask: () => task(urgent),
    /** Lets everything that the browser has queued run. */
    async idle() {
      await task(last);
      await task(last);
    },
    wait,
    /** Waits until the browser has really laid out and composited a frame. */
    async realFrame() {
      await wait((done) => requestFrame(done));
      await task(last);
    },
    /**
     * Calls the page's code as the browser would: an error is reported, not thrown.
     * @param {Function} callback @param {unknown[]} args
     */
    invoke(callback, args) {
      try {
        asThePage(() => apply(callback, g, args));
      } catch (error) {
        if (errors++ < 200) asThePage(() => reportError(error));
      }
    },
    /**
     * Listens ahead of the page, whose listeners are added later or do not capture.
     * @param {EventTarget} target @param {string} type @param {(event: any) => void} listener
     */
    listen: (target, type, listener) =>
      apply(addEventListener, target, [
        type,
        (/** @type {Event} */ event) => asOurs(listener, event),
        true,
      ]),
    /** @param {EventTarget} target @param {Event} event */
    dispatch: (target, event) => asThePage(() => apply(dispatchEvent, target, [event])),
    wrap,
    wrapBare,
    /**
     * Calls `note` ahead of every call of a method. If it trips over a built-in that the page has
     * overwritten, it is called once more, with the originals.
     * @param {any} owner @param {string} name @param {(self: any, args: any[]) => void} note
     */
    before: (owner, name, note) =>
      wrapBare(owner, name, (original, self, args) => {
        try {
          note(self, args);
        } catch {
          asOurs(note, self, args);
        }
        return apply(original, self, args);
      }),
    /**
     * Replaces a constructor. `make` builds the real object from the arguments it is given.
     * @param {string} name @param {(make: (args: any[]) => any, args: any[], newTarget: any) => any} replacement
     */
    wrapClass(name, replacement) {
      if (!g[name]) return;
      /** @param {any} original @param {any[]} args @param {any} newTarget */
      const create = (original, args, newTarget) =>
        replacement((changed) => construct(original, changed, newTarget), args, newTarget);
      const handler = {
        __proto__: null,
        construct: (
          /** @type {any} */ original,
          /** @type {any[]} */ args,
          /** @type {any} */ newTarget,
        ) => asOurs(create, original, args, newTarget),
      };
      g[name] = new Proxy(g[name], handler);
      defineProperty(g[name].prototype, "constructor", { value: g[name] });
    },
    /**
     * Replaces a getter, and with `write` its setter, if this browser has it.
     * @param {any} owner @param {string} name @param {(self: any) => unknown} read
     * @param {(self: any, value: any) => void} [write]
     */
    pin(owner, name, read, write) {
      if (!owner || !(name in owner)) return;
      defineProperty(owner, name, {
        configurable: true,
        get() {
          return asOurs(read, this);
        },
      });
      if (!write) return;
      defineProperty(owner, name, {
        set(value) {
          asOurs(write, this, value);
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
          asOurs(after, this);
        },
      });
    },
  };
}
