// Goes before Tailwind 4's browser build, where that stands in for the host that serves Tailwind 3.
// It adds what pages written for version 3 count on: `tailwind.config`, and `bg-opacity-50`,
// without which a tinted overlay would hide the scene.
(() => {
  const style = Object.assign(document.createElement("style"), { type: "text/tailwindcss" });
  const UTILITIES = `
    @property --tw-bg-opacity { syntax: "*"; inherits: false; }
    @utility bg-opacity-* { --tw-bg-opacity: calc(--value(integer) * 1%); }
    @utility bg-* {
      background-color: color-mix(in srgb, --value(--color-*) var(--tw-bg-opacity, 100%), transparent);
    }`;

  /** @param {string} name @param {unknown} value @returns {string} */
  function variables(name, value) {
    if (typeof value !== "object" || Array.isArray(value)) return `${name}: ${value};`;
    return Object.entries(value ?? {})
      .map(([key, inner]) => variables(key === "DEFAULT" ? name : `${name}-${key}`, inner))
      .join("");
  }

  /** @param {any} config */
  function apply(config) {
    const { colors, fontFamily } = { ...config?.theme, ...config?.theme?.extend };
    const theme = variables("--color", colors ?? {}) + variables("--font", fontFamily ?? {});
    style.textContent = `@theme { ${theme} } ${UTILITIES}`;
  }

  let current = {};
  apply(current);
  document.head.append(style);
  const tailwind = {
    get config() {
      return current;
    },
    set config(config) {
      current = config;
      apply(config);
    },
  };
  Object.assign(window, { tailwind });
})();
