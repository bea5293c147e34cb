// A page may overwrite any built-in, and we share its global object. So our scripts have private
// copies of what they use most, and the other originals are put back for as long as our code runs.

/** What our scripts see under the names of globals. Called before the page runs. */
function privateGlobals() {
  const g = /** @type {any} */ (globalThis);
  /** @param {any} from @param {any} to */
  function copy(from, to) {
    const { constructor: _, ...members } = g.Object.getOwnPropertyDescriptors(from);
    return g.Object.defineProperties(to, members);
  }
  /** @type {any} */
  const copies = { Math: copy(g.Math, {}), Reflect: copy(g.Reflect, {}), JSON: copy(g.JSON, {}) };
  for (const name of ["Map", "Set", "WeakMap", "WeakSet"]) {
    copies[name] = class extends g[name] {};
    copy(g[name].prototype, copies[name].prototype);
  }
  return new g.Proxy(copies, {
    get: (/** @type {any} */ own, /** @type {string} */ name) => own[name] ?? g[name],
  });
}

/**
 * Calls a method of a document or a shadow root, even if an element has taken its name.
 * @param {object} root @param {"querySelectorAll" | "getAnimations"} name @param {string} [selector]
 * @returns {any[]}
 */
function listIn(root, name, selector) {
  return [
    .../** @type {any} */ (
      Reflect.apply(Object.getPrototypeOf(root)[name], root, selector ? [selector] : [])
    ),
  ];
}

/**
 * @typedef {object} Member a property of a built-in
 * @property {any} owner
 * @property {string | symbol} key
 * @property {PropertyDescriptor | undefined} original undefined if it must not exist
 * @property {unknown} value
 * @property {unknown} [getter]
 * @property {boolean} forGood
 */

/**
 * The code here runs while anything may be overwritten, so it uses no method of a built-in.
 * @param {string[]} usedNames every property name that occurs in our scripts
 */
function createBuiltIns(usedNames) {
  const { defineProperty, deleteProperty, getPrototypeOf, ownKeys, setPrototypeOf } = Reflect;
  const { getOwnPropertyDescriptor } = Reflect;
  const getterOf = Function.prototype.call.bind(Reflect.get(Object.prototype, "__lookupGetter__"));
  const MAX_REALMS = 4;
  const CLASSES = `EventTarget Event MessageEvent Node Element HTMLElement Document ShadowRoot
    DocumentFragment NodeList HTMLCollection TreeWalker Range DOMRect DOMRectReadOnly MessagePort
    HTMLCanvasElement CSSStyleDeclaration CSSStyleSheet Animation AnimationEffect KeyframeEffect
    SVGSVGElement`.split(/\s+/);
  const GLOBALS = `getComputedStyle innerWidth innerHeight frameElement CSSStyleSheet
    DocumentTimeline AnimationEvent TransitionEvent`.split(/\s+/);
  const used = new Set([
    ...usedNames,
    "querySelectorAll",
    "next",
    Symbol.iterator,
    Symbol.species,
    Symbol.replace,
  ]);
  /** @type {Member[]} methods of the language, which are quick to check */
  const language = bareArray();
  /** @type {Member[]} */
  const dom = bareArray();
  /** @type {{owner: object, keys: Set<string | symbol>}[]} objects that must gain no property */
  const closed = bareArray();
  /** @type {{member: Member, changed: PropertyDescriptor | undefined}[]} */
  const displaced = bareArray();

  /** An array that inherits nothing. @returns {any[]} */
  function bareArray() {
    const list = /** @type {any[]} */ ([]);
    setPrototypeOf(list, null);
    return list;
  }

  /** @param {object} owner @param {string | symbol} key */
  function describe(owner, key) {
    const descriptor = getOwnPropertyDescriptor(owner, key);
    if (descriptor) setPrototypeOf(descriptor, null);
    return descriptor;
  }

  /** @param {Member} member @param {PropertyDescriptor | undefined} descriptor */
  function define({ owner, key }, descriptor) {
    if (!descriptor) deleteProperty(owner, key);
    else if (!defineProperty(owner, key, descriptor) && "value" in descriptor) {
      // A `function` at the top of a script makes a global that can only be assigned to.
      defineProperty(owner, key, /** @type {any} */ ({ __proto__: null, value: descriptor.value }));
    }
  }

  /** @param {Member} member */
  function putBack(member) {
    const changed = describe(member.owner, member.key);
    if (changed?.value === member.value && changed?.get === member.original?.get) return;
    builtIns.overwritten = true;
    // Every `await` of ours reads a promise's constructor, so the page does not get that one back.
    if (!member.forGood) displaced[displaced.length] = { member, changed };
    define(member, member.original);
  }

  /** Asked of hundreds of members after every task, so it makes no descriptor. @param {Member} member */
  function isUntouched({ owner, key, value, getter }) {
    if (getterOf(owner, key) !== getter) return false;
    return getter ? true : value !== undefined && owner[key] === value;
  }

  function restoreLanguage() {
    for (let i = 0; i < language.length; i++) {
      const member = language[i];
      try {
        if (member.owner[member.key] === member.value) continue;
      } catch {} // the page made it a getter
      putBack(member);
    }
  }

  const builtIns = {
    /** Whether the page was ever seen to have changed something that our scripts use. */
    overwritten: false,
    /** Takes a realm's built-ins, as they are now, for the originals. @param {any} g */
    record(g) {
      if (closed.length >= MAX_REALMS) return;
      /** @param {Member[]} list @param {any} owner @param {(string | symbol)[]} keys */
      function add(list, owner, keys) {
        for (const key of keys) {
          const original = describe(owner, key);
          const forGood = owner === g.Promise.prototype && key === "constructor";
          const [value, getter] = [original?.value, original?.get];
          list[list.length] = { owner, key, original, value, getter, forGood };
        }
      }
      const usedKeys = (/** @type {object} */ owner) => ownKeys(owner).filter((k) => used.has(k));
      const iterators = [g.Array, g.Map, g.Set].map((kind) => getPrototypeOf(new kind().values()));
      const kinds = [g.Array, g.String, g.RegExp, g.Function, g.Promise];
      const prototypes = kinds.map((kind) => kind.prototype);
      for (const owner of [...prototypes, ...iterators, g.Object, g.Array, g.Number, g.Promise]) {
        const isMethod = (/** @type {any} */ key) =>
          typeof describe(owner, key)?.value === "function";
        add(language, owner, usedKeys(owner).filter(isMethod));
      }
      add(language, g.Object.prototype, ["then", "get", "set", "value", "toJSON"]);
      const others = [...CLASSES, "Number", "Error"].map((name) => g[name]?.prototype);
      for (const owner of [...others, getPrototypeOf(g.Uint8Array.prototype)]) {
        if (owner) add(dom, owner, usedKeys(owner));
      }
      if (g.document) {
        add(dom, g, GLOBALS);
        add(dom, g.document, ["createTreeWalker"]);
      }
      const owner = g.Object.prototype;
      closed[closed.length] = { owner, keys: new Set(ownKeys(owner)) };
    },
    /** Puts every original back, until `giveBack`. */
    restore() {
      restoreLanguage();
      for (let i = 0; i < dom.length; i++) {
        try {
          if (!isUntouched(dom[i])) putBack(dom[i]);
        } catch {} // its frame has gone to another origin
      }
      for (let i = 0; i < closed.length; i++) {
        const { owner, keys } = closed[i];
        const now = ownKeys(owner);
        for (let k = 0; k < now.length; k++) {
          if (!keys.has(now[k]))
            putBack({ owner, key: now[k], original: undefined, value: undefined, forGood: false });
        }
      }
    },
    /** Gives the page its own versions again. */
    giveBack(keep = 0) {
      for (; displaced.length > keep; displaced.length--) {
        const { member, changed } = displaced[displaced.length - 1];
        define(member, changed);
      }
    },
    /**
     * Runs our code, which the page has called, with the language's methods as they were.
     * @param {Function} ours @param {unknown} [a] @param {unknown} [b] @param {unknown} [c]
     */
    asOurs(ours, a, b, c) {
      const keep = displaced.length;
      restoreLanguage();
      try {
        return ours(a, b, c);
      } finally {
        builtIns.giveBack(keep);
      }
    },
    /** Runs the page's code from within ours. @template T @param {() => T} work */
    asThePage(work) {
      const members = bareArray();
      for (let i = 0; i < displaced.length; i++) members[i] = displaced[i].member;
      builtIns.giveBack();
      try {
        return work();
      } finally {
        for (let i = 0; i < members.length; i++) putBack(members[i]);
        restoreLanguage();
      }
    },
  };
  return builtIns;
}
