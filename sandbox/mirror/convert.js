// Converts one file of the package in the current folder to an ES module. converter.py runs it.
//
// A file must be evaluated once however it is reached, or a library's state would be split. So an
// ES module is converted alone, and keeps its imports. Only a main file that reaches many others
// is bundled, and exports their namespaces as `__files`. A CommonJS file includes what it requires.
//
// In the output, "worldseal-package:NAME" and "worldseal-file:PATH" stand for URLs.

const PACKAGE_MARK = "worldseal-package:";
const FILE_MARK = "worldseal-file:";
const MAX_FILES_UNBUNDLED = 12;

// @ts-expect-error: the types of Node.js are not installed
const [load, node] = /** @type {[(name: string) => any, any]} */ ([require, process]);
const fs = load("node:fs");
const paths = load("node:path");
const { builtinModules } = load("node:module");
const esbuild = load("esbuild");
const esLexer = load("es-module-lexer");
const cjsLexer = load("cjs-module-lexer");

const root = node.cwd();
const read = (/** @type {string} */ file) => fs.readFileSync(file, "utf8");
const quoted = JSON.stringify;
const manifest = load(paths.join(root, "package.json"));
const declared = { ...manifest.peerDependencies, ...manifest.dependencies };

/** What `require` returns for a module: its `module.exports` if it had one, else its exports. */
const required = (/** @type {string} */ mark) => `
  import * as all from ${quoted(mark)};
  export default "module.exports" in all ? all["module.exports"] : { __esModule: true, ...all };`;

/**
 * The plugin that decides where each import leads.
 * @param {(file: string) => boolean} includes whether a file of the package goes into this build
 */
function linker(includes) {
  /** @param {any} build */
  function setup(build) {
    const empty = { path: "empty", namespace: "ours", pluginData: "module.exports = {};" };
    build.onLoad({ filter: /^/, namespace: "ours" }, (/** @type {any} */ { pluginData }) => ({
      contents: pluginData,
    }));
    build.onResolve({ filter: /^/ }, async (/** @type {any} */ request) => {
      const { path, kind, resolveDir, importer, pluginData } = request;
      /** @param {string} mark */
      const link = (mark) => {
        if (kind !== "require-call") return { path: mark, external: true };
        const pluginData = `module.exports = require(${quoted(`required:${mark}`)}).default;`;
        return { path: `require:${mark}`, namespace: "ours", pluginData };
      };
      if (pluginData === "resolving") return;
      if (kind === "entry-point") return { path: paths.join(root, path) };
      if (path.startsWith("required:")) {
        return { path, namespace: "ours", pluginData: required(path.slice("required:".length)) };
      }
      if (/^(worldseal-\w+|https?|data):/.test(path)) return { path, external: true };
      if (path.endsWith(".css") || manifest.browser?.[path] === false) return empty;
      if (!/^[./#]/.test(path)) {
        const swapped = manifest.browser?.[path];
        const isBuiltIn = path.startsWith("node:") || builtinModules.includes(path);
        if (isBuiltIn && !(path in declared) && !swapped) return empty;
        if (!swapped?.startsWith(".")) return link(PACKAGE_MARK + (swapped ?? path));
      }
      const options = { kind, resolveDir, importer, pluginData: "resolving" };
      const found = await build.resolve(path, options);
      if (found.errors.length) return; // esbuild lets a `require` fail inside a `try`
      const file = paths.relative(root, found.path);
      if (file.startsWith("..")) return { errors: [{ text: `${path} is outside the package` }] };
      return includes(file) || file.endsWith(".json") ? undefined : link(FILE_MARK + file);
    });
  }
  return { name: "linker", setup };
}

/**
 * @param {{file: string} | {source: string}} entry
 * @param {(file: string) => boolean} includes
 */
async function build(entry, includes) {
  const { outputFiles, metafile } = await esbuild.build({
    ...("file" in entry
      ? { entryPoints: [`./${entry.file}`] }
      : { stdin: { contents: entry.source, resolveDir: root } }),
    absWorkingDir: root,
    bundle: true,
    format: "esm",
    platform: "browser",
    define: {
      "process.env.NODE_ENV": '"production"',
      "process.env": '{"NODE_ENV":"production"}',
      global: "globalThis",
    },
    ignoreAnnotations: true,
    preserveSymlinks: true,
    tsconfigRaw: {},
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    logLevel: "silent",
    metafile: true,
    write: false,
    plugins: [linker(includes)],
  });
  const [output] = Object.values(metafile.outputs);
  return { code: outputFiles[0].text, inputs: metafile.inputs, output };
}

/** The files that `file` reaches without a dynamic import. */
function reached(/** @type {string} */ file, /** @type {any} */ inputs) {
  const files = new Set([file]);
  for (const importer of files) {
    for (const { path, kind } of inputs[importer].imports) {
      if (kind !== "dynamic-import" && path in inputs && !path.includes(":")) files.add(path);
    }
  }
  return [...files].sort();
}

/**
 * What an ES module exports, through any number of `export * from`.
 * @param {string} file @param {any} inputs
 */
function moduleExports(file, inputs) {
  const [names, stars, files] = [new Set(), new Set(), new Set([file])];
  for (const each of files) {
    if (inputs[each].format === "cjs") continue;
    const source = read(each);
    const [imports, exports] = esLexer.parse(source);
    for (const { n } of exports) if (n !== "default" || each === file) names.add(n);
    for (const { n, ss, s } of imports) {
      if (!/^export\s*\*\s*from/.test(source.slice(ss, s))) continue;
      const target = inputs[each].imports.find((/** @type {any} */ to) => to.original === n);
      if (target && target.path in inputs) files.add(target.path);
      else if (!n.startsWith(".")) stars.add(n);
    }
  }
  return { names: [...names].sort(), stars: [...stars].sort() };
}

/**
 * The names that a CommonJS file may export. A UMD build hides them from the lexer, so there each
 * property that its code mentions is exported, though most of them are undefined.
 * @param {string} file @param {any} inputs @param {string} code
 */
async function commonExports(file, inputs, code) {
  const [names, stars, files] = [new Set(), new Set(), new Set([file])];
  for (const each of files) {
    if (each.endsWith(".json")) continue;
    const define = { "process.env.NODE_ENV": '"production"' };
    const live = await esbuild.transform(read(each), { define, minifySyntax: true });
    const { exports, reexports } = cjsLexer.parse(live.code);
    for (const name of [...exports, ...cjsLexer.parse(read(each)).exports]) names.add(name);
    for (const name of reexports) {
      const target = inputs[each].imports.find((/** @type {any} */ to) => to.original === name);
      if (target && target.path in inputs && !target.path.includes(":")) files.add(target.path);
      else if (name in declared) stars.add(name);
    }
  }
  const reserved = ["default", "__esModule", "__proto__", "then", "module.exports"];
  const usable = (/** @type {string} */ name) => /^[\w$]+$/.test(name) && !reserved.includes(name);
  if ([...names].filter(usable).length <= 1 && !stars.size) {
    const options = { mangleProps: /^/, mangleQuoted: true, mangleCache: {} };
    const { mangleCache } = await esbuild.transform(code, options);
    for (const name of Object.keys(mangleCache)) names.add(name);
  }
  return { names: [...names].filter(usable).sort(), stars: [...stars].sort() };
}

const passOn = (/** @type {string[]} */ stars) =>
  stars.map((name) => `export * from ${quoted(PACKAGE_MARK + name)};`).join("");

/** @param {string} file @param {(file: string) => boolean} includes */
async function convertCommon(file, includes) {
  const { inputs, code } = await build({ file }, includes);
  const { names, stars } = await commonExports(file, inputs, code);
  // A getter may throw, as `caller` does on a function.
  const source = `
    const all = require(${quoted(`./${file}`)});
    const get = (name) => { try { return all[name]; } catch {} };
    export default get("__esModule") && "default" in all ? all.default : all;
    export { all as "module.exports" };
    ${passOn(stars)}
    ${names.map((n, i) => `const e${i} = get(${quoted(n)}); export { e${i} as ${quoted(n)} };`).join("")}`;
  return build({ source }, includes);
}

/** @param {string} main @param {string[]} graph @param {any} inputs */
async function bundle(main, graph, inputs) {
  const others = graph.filter((file) => file !== main && inputs[file].format === "esm");
  const { names, stars } = moduleExports(main, inputs);
  const from = (/** @type {string} */ file) => `from ${quoted(`./${file}`)};`;
  const source = `
    export * ${from(main)}
    ${names.includes("default") ? `export { default } ${from(main)}` : ""}
    ${passOn(stars)}
    ${others.map((file, i) => `import * as m${i} ${from(file)}`).join("")}
    export const __files = { ${others.map((file, i) => `${quoted(file)}: m${i}`).join(",")} };`;
  const members = Object.fromEntries(others.map((file) => [file, moduleExports(file, inputs)]));
  return { ...(await build({ source }, () => true)), members };
}

/** @param {{file: string, main: string | null}} order */
async function convert({ file, main }) {
  const alone = await build({ file }, (other) => other === file);
  const whole = file === main ? await build({ file }, () => true) : null;
  const graph = whole ? reached(file, whole.inputs) : [];
  /** @type {{code: string, output: any, members?: object}} */
  let built = alone;
  if (alone.inputs[file].format === "cjs") {
    built = await convertCommon(file, (other) => file === main || other !== main);
  } else if (whole && graph.length > MAX_FILES_UNBUNDLED) {
    built = await bundle(file, graph, whole.inputs);
  }
  /** @param {string} mark @param {any[]} imports */
  const marked = (mark, imports) => {
    const found = imports.filter(({ path }) => path.startsWith(mark));
    return [...new Set(found.map(({ path }) => path.slice(mark.length)))].sort();
  };
  const everyImport = [built, whole].flatMap((each) => each?.output.imports ?? []);
  return {
    code: built.code,
    has_default: built.output.exports.includes("default"),
    packages: marked(PACKAGE_MARK, everyImport),
    files: marked(FILE_MARK, built.output.imports),
    graph,
    members: built.members ?? {},
  };
}

/**
 * What is wrong with the library's code, if that is why esbuild or a lexer threw this error.
 * @param {any} error @returns {string | undefined}
 */
function faultInCode(error) {
  if (error.stack.includes("-module-lexer")) return error.message;
  const isOurs = (/** @type {any} */ { text, detail }) => detail || text.startsWith("Cannot read");
  return error.errors?.some(isOurs) ? undefined : error.errors?.[0].text;
}

async function main() {
  await esLexer.init;
  const order = JSON.parse(fs.readFileSync(0, "utf8"));
  const result = await convert(order).catch((error) => {
    const fault = faultInCode(error);
    if (!fault) throw error; // which ends this program, and is our fault
    const cause = `${order.file} cannot be an ES module: ${fault}`.replaceAll(root, "");
    return { code: `throw new Error(${quoted(cause)});` };
  });
  node.stdout.write(JSON.stringify(result));
}

main();
