"""Where Chromium is, and the flags and environment that make it draw the same way every time."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal

from worldseal.sandbox.errors import Unavailable

Rasteriser = Literal["llvmpipe", "swiftshader"]

PACKAGES = (
    "chromium-headless-shell libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri "
    "fonts-dejavu-core fonts-liberation"
)
DEBIAN_HEADLESS_SHELL = "/usr/lib/chromium/chromium-headless-shell"

_KNOWN_PLACES = (
    DEBIAN_HEADLESS_SHELL,
    "/usr/lib/chromium/chromium",
    "/usr/lib64/chromium-browser/headless_shell",
    "/usr/lib64/chromium-browser/chromium-browser",
)
_GOOGLE_CHROME = "/opt/google/chrome/chrome"

_RASTERISER_FLAGS: dict[Rasteriser, tuple[str, ...]] = {
    "llvmpipe": ("--use-gl=angle", "--use-angle=gl-egl", "--enable-gpu"),
    "swiftshader": ("--use-gl=angle", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
}

_DISABLED_FEATURES = (
    # Loading stays on the page's main thread, so an idle main thread means that it has ended.
    "ScriptStreaming",
    "ScriptStreamingForNonHTTP",
    "PrecompileInlineScripts",
    "ThreadedBodyLoader",
    "ThreadedPreloadScanner",
    "BackgroundResourceFetch",
    # All frames share a process, and with it our scripts and our interception.
    "IsolateSandboxedIframes",
    "PaintHolding",
    "SpareRendererForSitePerProcess",
    "Translate",
    "OptimizationHints",
    "MediaRouter",
)

_ENABLED_FEATURES = (
    # A quicker start. The network service has no sandbox of its own even as a process.
    "NetworkServiceInProcess2",
    # A screenshot is copied from the next frame, and does not first wait for it to be shown.
    "CDPScreenshotNewSurface",
)

_MOUSE = "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"

NO_NAME_LOOKUPS = "--host-resolver-rules=MAP * ~NOTFOUND"

_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--ignore-gpu-blocklist",
    "--webgl-antialiasing-mode=none",  # multisampling doubles a frame's cost
    "--disable-site-isolation-trials",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    f"--enable-features={','.join(_ENABLED_FEATURES)}",
    "--disable-gpu-shader-disk-cache",
    "--disable-accelerated-video-decode",
    "--disable-accelerated-video-encode",
    # Nothing of the browser's own goes out or pops up.
    NO_NAME_LOOKUPS,
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-quic",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    "--mute-audio",
    "--autoplay-policy=no-user-gesture-required",
    "--disable-dev-shm-usage",
    # The browser's own time-outs run on the wall clock, so a busy machine would trip them.
    "--disable-gpu-watchdog",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-backgrounding-occluded-windows",
    "--disable-new-content-rendering-timeout",
    # Only WebGL uses the rasteriser; the rest is painted whole, in software, before each frame.
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--disable-accelerated-2d-canvas",
    "--disable-partial-raster",
    "--disable-checker-imaging",
    "--disable-threaded-animation",
    "--disable-skia-runtime-opts",
    "--disable-lcd-text",
    "--font-render-hinting=none",
    "--force-color-profile=srgb",
    "--force-device-scale-factor=1",
    "--hide-scrollbars",
    "--disable-smooth-scrolling",
    "--lang=en-US",
    # The largest heap that V8 allows, so that a memory hog meets the sandbox's cap first.
    "--js-flags=--max-old-space-size=4096",
)


def flags(rasteriser: Rasteriser, *, paced: bool = True, smil: bool = False) -> list[str]:
    """Chromium's command line, less the program and its profile folder.

    Unless `paced`, a screenshot waits for no 60 Hz tick. That suits only a page of our own:
    another could keep the compositor spinning, at the cost of its CPU budget.
    `smil` lets SVG animate itself, on the pinned clock. The same switch lets GIFs play, in real
    time, so it is only for a page that needs it.
    """
    blink = _MOUSE if smil else f"{_MOUSE},imageAnimationPolicy=2"
    unpaced = () if paced else ("--disable-frame-rate-limit",)
    return [*_FLAGS, f"--blink-settings={blink}", *_RASTERISER_FLAGS[rasteriser], *unpaced]


def environment(home: str) -> dict[str, str]:
    """The browser's whole environment: nothing of the grader's is passed on."""
    return {
        "HOME": home,
        "TMPDIR": home,
        "TZ": "UTC",
        "LANG": "C.UTF-8",
        "EGL_PLATFORM": "surfaceless",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "GALLIUM_DRIVER": "llvmpipe",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }


def find() -> Path:
    """The browser's own binary (not a launcher script), from WORLDSEAL_CHROMIUM or the system."""
    chosen = os.environ.get("WORLDSEAL_CHROMIUM")
    on_path = (shutil.which(name) for name in ("chrome-headless-shell", "chromium", "chrome"))
    for place in [chosen] if chosen else [*_KNOWN_PLACES, _playwrights(), _GOOGLE_CHROME, *on_path]:
        if place and Path(place).is_file() and _is_binary(Path(place)):
            return Path(place).resolve()
    if chosen:
        raise Unavailable(
            f"WORLDSEAL_CHROMIUM is {chosen}, which is not a browser binary; "
            f"name the program itself, such as {DEBIAN_HEADLESS_SHELL}"
        )
    raise Unavailable(
        f"Chromium is not installed; on Debian run `apt-get install {PACKAGES}`; on Ubuntu, whose "
        "snap cannot be used, `pip install playwright` and `playwright install --with-deps "
        "--only-shell chromium`; or set WORLDSEAL_CHROMIUM to its binary"
    )


def _playwrights() -> str | None:
    """The newest headless shell that `playwright install` has fetched."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright")
    found = sorted(map(str, folder.glob("chromium_headless_shell-*/*/*headless[-_]shell")))
    return max(found, key=_revision, default=None)


def _revision(path: str) -> int:
    return int("0" + re.findall(r"chromium_headless_shell-(\d*)", path)[-1])


def _is_binary(path: Path) -> bool:
    if path.resolve().name == "snap":  # /snap/bin/chromium is a link to snap's launcher
        return False
    with path.open("rb") as file:
        return file.read(2) != b"#!" and os.access(path, os.X_OK)
