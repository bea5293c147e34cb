"""The pinned clock and seeded randomness, seen from inside a page."""

import json

import pytest

from tests.support import THREE, canvas_page, check, sampled

WORKER = "const spawn = (code, o) => new Worker(URL.createObjectURL(new Blob([code], {type: 'text/javascript'})), o);"
READINGS = """JSON.stringify([Math.random(), crypto.getRandomValues(new Uint32Array(1))[0],
  crypto.randomUUID?.(), Date.now(), Date(), performance.now(), new Event("x").timeStamp,
  new Intl.DateTimeFormat(undefined, { timeStyle: "full" }).format()])"""
LIBRARY = "https://unpkg.com/three@0.160.0"

# Each page writes what it sees to the console, which is sealed: equal ids mean equal readings.
PAGES = {
    "sources of time and chance": f"""setTimeout(() => console.warn({READINGS},
        devicePixelRatio, navigator.language, document.timeline.currentTime,
        new AudioContext().currentTime), 700); animate();""",
    "a worker": f"""{WORKER}
        spawn(`setTimeout(() => postMessage({READINGS}), 300)`).onmessage = ({{ data }}) => {{
          console.warn(data, performance.now()); animate(); }};""",
    "a module worker with an import": f"""{WORKER}
        spawn(`import {{ MathUtils }} from "{LIBRARY}/build/three.module.js";
               onmessage = () => postMessage(MathUtils.generateUUID())`, {{ type: "module" }});
        const worker = spawn("onmessage = ({{ data }}) => postMessage(data + Math.random())");
        worker.onmessage = ({{ data }}) => {{ console.warn(data, performance.now()); animate(); }};
        worker.postMessage(1);""",
    "frames of our origin and another": f"""
        onmessage = ({{ data }}) => {{ console.warn(data); animate(); }};
        for (const sandbox of ["allow-scripts allow-same-origin", "allow-scripts"]) {{
          const frame = Object.assign(document.createElement("iframe"), {{ sandbox, hidden: true }});
          frame.srcdoc = `<script>setTimeout(() => parent.postMessage({READINGS}, "*"), 500)<\\/script>`;
          document.body.append(frame);
        }}""",
    "racing loads": f"""
        const seen = (what) => () => console.warn(what, performance.now(), Math.random());
        setTimeout(() => {{
          fetch("{LIBRARY}/build/three.js").then((r) => r.text()).then(seen("large"));
          fetch("{LIBRARY}/package.json").then((r) => r.json()).then(seen("small"));
          import("{LIBRARY}/build/three.module.js").then(seen("module")).then(() => animate());
          Object.assign(new Image(), {{ onerror: seen("missing"), src: "missing.png" }});
          pen.canvas.toBlob((blob) => {{
            createImageBitmap(blob).then(seen("bitmap"));
            Object.assign(new Image(), {{ onload: seen("image"), src: URL.createObjectURL(blob) }});
          }});
        }}, 50);""",
    "waiting in every way": f"""(async () => {{
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 40)));
        await new Promise((resolve) => requestIdleCallback(resolve));
        await document.fonts.ready;
        await Object.assign(new Image(), {{ src: pen.canvas.toDataURL() }}).decode();
        await document.body.animate({{ color: "red" }}, 200).finished;
        await new Promise((resolve) => new ResizeObserver(resolve).observe(document.body));
        await new Promise((resolve) => (indexedDB.open("a").onsuccess = resolve));
        const request = new XMLHttpRequest();
        request.open("GET", "{LIBRARY}/package.json", false);
        request.send();
        for (const start = Date.now(); Date.now() - start < 20; );
        console.warn(performance.now(), request.status);
        animate();
      }})()""",
    "a loading screen that fades": """
        const cover = document.createElement("div");
        cover.style = "position:fixed;inset:0;background:#333;transition:all 1.5s";
        document.body.append(cover);
        setTimeout(() => (cover.style.opacity = 0), 100);
        cover.ontransitionend = () => { console.warn(performance.now()); cover.remove(); animate(); };""",
}


def console(grade_page):
    return json.loads((grade_page.folder / "evidence.json").read_text())["console"]


@pytest.mark.parametrize(
    "name",
    sampled(
        PAGES, "sources of time and chance", "a worker", "racing loads", "waiting in every way"
    ),
)
def test_the_page_works_and_sees_the_same_each_time(name, grade_page):
    first = grade_page(canvas_page(PAGES[name]))
    readings = console(grade_page)
    assert first.status == "accepted", [one.actual for one in first.checks]
    assert readings
    second = grade_page(canvas_page(PAGES[name]))
    assert console(grade_page) == readings
    assert second.id == first.id


def test_another_seed_gives_other_numbers_and_another_date(grade_page):
    page = canvas_page("console.warn(Math.random()); console.warn(new Date().toJSON()); animate()")
    seen = []
    for seed in (1, 2):
        grade_page(page, seed=seed)
        seen.append(console(grade_page))
    assert seen[0][0] != seen[1][0]
    assert seen[0][1] == "warn: 2025-06-21T12:00:00.000Z"
    assert seen[1][1][:16] > seen[0][1][:16]


def test_timers_and_frames_keep_their_order_and_times(grade_page):
    grade_page(
        canvas_page("""
        const log = (what) => console.warn(what, Math.round(performance.now()));
        setTimeout(() => { log("timer"); Promise.resolve().then(() => log("reaction")); }, 5);
        setTimeout(() => log("next timer"), 5);
        clearTimeout(setTimeout(() => log("cancelled"), 6));
        requestAnimationFrame((ms) => log(`frame ${Math.round(ms)}`));
        let left = 2;
        const id = setInterval(() => { log("interval"); if (!--left) clearInterval(id); }, 30);""")
    )
    assert [line.removeprefix("warn: ") for line in console(grade_page)] == [
        *("timer 5", "reaction 5", "next timer 5", "frame 17 17", "interval 30", "interval 60")
    ]


def test_the_page_finds_no_controls_and_its_source_is_untouched(grade_page):
    page = canvas_page("""
        class Map {} const URL = 1, Promise = 2;
        console.warn(Object.getOwnPropertyNames(window).filter((name) => name[0] === "_").join());
        console.warn(document.scripts.length);
        animate();""")
    assert grade_page(page).status == "accepted"
    assert console(grade_page) == ["warn: ", "warn: 1"]
    assert (grade_page.folder / "submission.html").read_text() == page


def test_an_error_names_the_pages_line_even_from_within_a_library(grade_page):
    page = f"""{THREE}<script type="module">import * as THREE from "three";
        setTimeout(() => new THREE.Vector3().copy(null), 1200);</script>"""
    assert "(world.html line 4, by 1.2 s)" in check(grade_page(page), "loads").actual
