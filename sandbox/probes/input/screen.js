// The HTML that a player sees: its text, its controls and their labels, and what a click would hit.

/** @param {Realm} realm @param {World} world */
function createScreenReader(realm, world) {
  const MAX_NODES = 5000;
  const MAX_LINES = 200;
  const MAX_CONTROLS = 400;
  const MAX_LABEL_LETTERS = 120;
  const MIN_OPACITY = 0.1;
  const FIELDS = "input:not([type=hidden]), select, textarea";
  const BUTTONS = `button, a[href], summary, [role=button], input[type=button], input[type=submit]`;
  /** What `controls` last listed: elements, and text nodes. @type {any[]} */
  let listed = [];
  /** @type {(() => void)[]} */
  const undo = [];

  const tidy = (/** @type {unknown} */ text) =>
    String(text ?? "")
      .replace(/\s+/g, " ")
      .replace(/\p{Surrogate}/gu, "?")
      .trim();
  const elementOf = (/** @type {any} */ node) => (node.localName ? node : node.parentElement);
  const alphaOf = (/** @type {string} */ colour) =>
    Number(/(?:^rgba\(.*,|\/)\s*([\d.]+)\)$/.exec(colour)?.[1] ?? 1);
  const opacityOf = (/** @type {any} */ element) =>
    lineage(element).reduce((all, one) => all * Number(styleOf(one).opacity), 1);

  /** Adds a rule to every document, until `freePointer`. @param {string} rule */
  function impose(rule) {
    for (const root of rootsOf(world)) {
      const sheet = new (windowOf(root).CSSStyleSheet)();
      const ours = (/** @type {unknown} */ one) => one === sheet;
      sheet.replaceSync(`@layer { ${rule} }`);
      root.adoptedStyleSheets = [sheet, ...root.adoptedStyleSheets];
      undo.push(() => (root.adoptedStyleSheets = root.adoptedStyleSheets.filter((s) => !ours(s))));
    }
  }

  /** A selector for this element alone, within its document or shadow root. @param {any} element */
  function selectorOf(element) {
    const steps = [];
    for (let at = element; at; at = at.parentElement) {
      const place = [...at.parentNode.children].indexOf(at) + 1;
      steps.unshift(`:nth-child(${place})${at.parentElement ? "" : ":not(* *)"}`);
    }
    return steps.join(" > ");
  }

  /** A text node's box on each of its lines. @param {any} node */
  function rectsOf(node) {
    const range = node.ownerDocument.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()].filter((rect) => rect.width > 1);
  }

  const rectOf = (/** @type {any} */ node) =>
    node.localName ? node.getBoundingClientRect() : (rectsOf(node)[0] ?? { width: 0 });

  /** Whether a text node goes on from another with no space. @param {any} before @param {any} node */
  function touches(before, node) {
    if (before.parentElement.closest(BUTTONS) !== node.parentElement.closest(BUTTONS)) return false;
    const [a, b] = [rectsOf(before).pop(), rectOf(node)];
    const gap = Math.max(b.left - a.right, a.left - b.right);
    return gap < b.height / 8 && Math.max(b.top - a.bottom, a.top - b.bottom) < -b.height / 3;
  }

  /** The middle of the part of a node that lies in its frame's window, if any. @param {any} node */
  function middleOf(node) {
    const rect = rectOf(node);
    const { innerWidth, innerHeight } = windowOf(node);
    const [left, right] = [Math.max(0, rect.left), Math.min(innerWidth, rect.right)];
    const [top, bottom] = [Math.max(0, rect.top), Math.min(innerHeight, rect.bottom)];
    if (!(right - left >= 2 && bottom - top >= 2)) return null;
    return [Math.floor((left + right) / 2), Math.floor((top + bottom) / 2)];
  }

  /** @param {any} node */
  function isShown(node) {
    const element = elementOf(node);
    return (
      element?.checkVisibility({ visibilityProperty: true }) &&
      opacityOf(element) >= MIN_OPACITY &&
      rectOf(node).width > 1
    );
  }

  /** Whether a click in its middle would reach it. @param {any} node */
  function isReached(node) {
    const [at, element] = [middleOf(node), elementOf(node)];
    const hit = at && element.getRootNode().elementFromPoint(...at);
    return Boolean(hit && (element.contains(hit) || hit.closest("label")?.control === element));
  }

  function textNodes() {
    const nodes = [];
    for (const root of rootsOf(world)) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      for (let seen = 0; seen < MAX_NODES && walker.nextNode(); seen++) {
        const node = /** @type {any} */ (walker.currentNode);
        if (node.nodeValue.trim() && isShown(node)) nodes.push(node);
      }
    }
    return nodes;
  }

  /** Whether its letters have a colour, and nothing opaque lies over them. @param {any} node */
  function isLegible(node) {
    const [at, element] = [middleOf(node), node.parentElement];
    const style = styleOf(element);
    const inked =
      alphaOf(style.webkitTextFillColor) >= MIN_OPACITY ||
      Number.parseFloat(style.webkitTextStrokeWidth) > 0 ||
      lineage(element).some((one) => styleOf(one).backgroundClip === "text");
    const stack = at && inked ? element.getRootNode().elementsFromPoint(...at) : [];
    const hides = (/** @type {any} */ one) =>
      opacityOf(one) > 1 - MIN_OPACITY &&
      (one === world.live?.renderer.domElement
        ? !one.style.mixBlendMode && world.live?.renderer.getClearAlpha?.() === 1
        : alphaOf(styleOf(one).backgroundColor) > 0.97);
    const place = stack.indexOf(element);
    return (
      place >= 0 &&
      !stack.slice(0, place).some((/** @type {any} */ one) => !element.contains(one) && hides(one))
    );
  }

  /** A field's label, or else the nearest text before or around it. @param {any} field */
  function labelOf(field) {
    /** @param {any} holder */
    const textIn = (holder) =>
      tidy(
        texts
          .filter((node) => holder.contains(node) && !field.contains(node))
          .map((node) => node.nodeValue)
          .join(" "),
      );
    const named = field.getRootNode().getElementById(field.getAttribute("aria-labelledby") ?? "");
    const stated = [...field.labels, named].filter(Boolean).map(textIn).find(Boolean);
    if (stated) return stated;
    for (let at = field; at.parentElement; at = at.parentElement) {
      const others = [...at.parentElement.querySelectorAll(FIELDS)].filter((one) => one !== field);
      // A slider and its number box share one label.
      if (others.length < 2 && others.every((one) => one.type !== field.type)) {
        if (/\p{L}/u.test(textIn(at.parentElement))) return textIn(at.parentElement);
        continue;
      }
      const side = /^(checkbox|radio)$/.test(field.type) ? "nextSibling" : "previousSibling";
      for (
        let near = at[side];
        near && !others.some((one) => near.contains(one));
        near = near[side]
      ) {
        if (/\p{L}/u.test(textIn(near))) return textIn(near);
      }
      break;
    }
    return tidy(field.getAttribute("aria-label") ?? (field.title || field.placeholder));
  }
  /** The text nodes of the latest list. @type {any[]} */
  let texts = [];

  /** @param {any} node */
  function describe(node) {
    const element = elementOf(node);
    if (!node.localName) {
      const acts = styleOf(element).cursor === "pointer" && !element.closest("label");
      return { label: tidy(node.nodeValue), kind: acts ? "button" : "text" };
    }
    if (node.matches(BUTTONS)) {
      const label = tidy(
        // biome-ignore lint/performance/useDomNodeTextContent: only the text that shows is wanted
        node.innerText || node.value || node.getAttribute("aria-label") || node.title,
      );
      return { label, kind: "button" };
    }
    return { label: labelOf(node), kind: node.localName === "input" ? node.type : node.localName };
  }

  const screen = {
    /** The lines of text that can be read, each from one block. */
    text() {
      impose("* { pointer-events: auto !important }");
      /** @type {Map<any, {words: string, last: any}>} */
      const lines = new Map();
      for (const node of textNodes().filter(isLegible)) {
        const inLine = (/** @type {any} */ one) => /^(inline|contents)/.test(styleOf(one).display);
        const block = lineage(node.parentElement).find((one) => !inLine(one));
        const line = lines.get(block);
        const before = line ? line.words + (touches(line.last, node) ? "" : " ") : "";
        lines.set(block, { words: before + node.nodeValue, last: node });
      }
      screen.freePointer();
      return [...lines.values()].slice(0, MAX_LINES).map(({ words }) => tidy(words));
    },
    controls() {
      texts = textNodes();
      const elements = selectAll(world, `${BUTTONS}, ${FIELDS}`).filter(
        (one) => !one.disabled && isShown(one),
      );
      const loose = texts.filter((node) => !node.parentElement.closest(`${BUTTONS}, select`));
      listed = [...elements, ...loose].slice(0, MAX_CONTROLS);
      return listed
        .map((node, index) => ({
          index,
          ...describe(node),
          covered: Boolean(middleOf(node)) && !isReached(node),
        }))
        .filter(({ label }) => label.length <= MAX_LABEL_LETTERS);
    },
    /** Scrolls a control into view, and says where in the window it is. @param {number} index */
    async reveal(index) {
      const node = listed[index];
      if (!isReached(node)) {
        elementOf(node).scrollIntoView({ block: "nearest", behavior: "instant" });
        await realm.realFrame();
      }
      const at = middleOf(node);
      for (let frame = frameOf(node); at && frame; frame = frameOf(frame)) {
        const outer = frame.getBoundingClientRect();
        at[0] += Math.round(outer.left + frame.clientLeft);
        at[1] += Math.round(outer.top + frame.clientTop);
      }
      return at;
    },
    isFocused: (/** @type {number} */ index) => Boolean(listed[index].matches?.(":focus")),
    isChecked: (/** @type {number} */ index) => listed[index].checked,
    /**
     * Gives a field a value as its picker would, which a headless browser does not show.
     * @param {number} index @param {string} value
     */
    async set(index, value) {
      const field = listed[index];
      const same = (/** @type {string} */ text) => tidy(text).toLowerCase() === value.toLowerCase();
      const options = /** @type {any[]} */ ([...(field.options ?? [])]);
      const option =
        options.find((one) => same(one.text)) ?? options.find((one) => same(one.value));
      if (field.options && !option) return false;
      // Through the prototype, since a framework may watch the element's own `value`.
      Reflect.set(Object.getPrototypeOf(field), "value", option?.value ?? value, field);
      const taken = option || same(field.value) || Number(field.value) === Number(value);
      for (const type of ["input", "change"]) {
        realm.dispatch(field, new (windowOf(field).Event)(type, { bubbles: true, composed: true }));
      }
      await realm.idle();
      return Boolean(taken);
    },
    /** Whether a click at a point would land on a canvas. @param {number} x @param {number} y */
    showsScene(x, y) {
      const hit = /** @type {any} */ (document.elementFromPoint(x, y));
      return Boolean(hit && (/^(canvas|iframe)$/.test(hit.localName) || hit.shadowRoot));
    },
    /**
     * Makes the locked element the only one that a mouse event can hit, and returns a point on it.
     * @param {any} element @param {number} x @param {number} y
     */
    catchPointer(element, x, y) {
      const ours = [element, ...lineage(element).filter((one) => one.localName === "iframe")];
      const box = boxOf(element);
      const empty = !box.width || !box.height;
      const cover = `${selectorOf(element)}::after { content: "" !important;
        position: fixed !important; inset: 0 !important; pointer-events: auto !important }`;
      impose(`*, ::before, ::after { pointer-events: none !important }
        ${ours.map(selectorOf).join(", ")} { pointer-events: auto !important } ${empty ? cover : ""}`);
      if (empty) return [x, y];
      const within = (
        /** @type {number} */ at,
        /** @type {number} */ from,
        /** @type {number} */ size,
      ) => Math.min(Math.max(at, from), from + size - 1);
      return [within(x, box.x, box.width), within(y, box.y, box.height)];
    },
    freePointer() {
      for (const step of undo.splice(0)) step();
    },
  };
  return screen;
}
