"""One page in one fresh sandbox, with our page scripts installed and its clock pinned."""

import base64
import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from worldseal.sandbox import page
from worldseal.sandbox.browser import chromium
from worldseal.sandbox.browser.dates import start_date_ms
from worldseal.sandbox.browser.devtools import DevTools, Json, ProtocolError
from worldseal.sandbox.browser.site import PAGE_URL, Site
from worldseal.sandbox.browser.traffic import PATIENCE_S, Traffic
from worldseal.sandbox.browser.uncaught import Uncaught
from worldseal.sandbox.browser.watchdog import Watchdog
from worldseal.sandbox.errors import InfrastructureError, PageStopped
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.isolation import Sandbox, SandboxProcess
from worldseal.sandbox.isolation.spares import Spares
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.settings import RunSettings

# What a desktop browser allows without asking. All else waits for an answer, and is refused.
_PERMISSIONS = ("screen-wake-lock", "clipboard-write", "accelerometer", "background-sync")
_MAX_LOADS_AT_ONCE = 5000


@dataclass(frozen=True)
class BrowserSetup:
    """How browsers are started. `scale` multiplies CPU budgets; setting `stop` cancels a run.

    `smil` and `fake_webgpu` are for the runs of a page that has shown that it needs them.
    With `spares`, a run that another will follow starts the sandbox for it. `busy` says that more
    trials are likely to come, so that every run does. With `spare_core`, a trial may have two
    sandboxes at work at once.
    """

    sandbox: Sandbox
    rasteriser: chromium.Rasteriser = "llvmpipe"
    mirror: Mirror = field(default_factory=Mirror)
    scale: float = 1.0
    stop: threading.Event = field(default_factory=threading.Event)
    smil: bool = False
    fake_webgpu: bool = False
    spares: Spares | None = None
    busy: bool = False
    spare_core: bool = False


class ScriptFailed(ProtocolError):
    """One of our scripts threw. `in_page_code` if it was in code of the page's that it called."""

    def __init__(self, description: str) -> None:
        super().__init__(f"our page script failed: {description[:500]}")
        innermost = next((line for line in description.splitlines() if "://" in line), "")
        self.in_page_code = page.SOURCE_URL not in innermost


@contextmanager
def open_tab(
    setup: BrowserSetup,
    limits: Limits,
    settings: RunSettings,
    site: Site,
    *,
    paced: bool = True,
    followed: bool = False,
) -> Iterator["Tab"]:
    """An empty tab. Until the page is loaded, every failure is ours."""
    flags = [*chromium.flags(setup.rasteriser, paced=paced, smil=setup.smil), "about:blank"]
    sandbox, spares = setup.sandbox, setup.spares
    process = (spares and spares.take(sandbox, flags, limits)) or sandbox.start(flags, limits)
    try:
        try:
            tab = Tab(process, setup, limits, settings, site)
        except PageStopped as error:
            raise InfrastructureError(f"the browser did not start ({error})") from error
        wanted = followed or setup.busy
        try:
            with spares.preparing(sandbox, flags, limits) if spares and wanted else nullcontext():
                yield tab
            tab.check_rasteriser()
        except (PageStopped, ProtocolError, ValidationError) as error:
            # A process killed for its memory looks at first like any other crash.
            unexplained = not isinstance(error, PageStopped) or error.breach in ("crash", "hang")
            if process.over_memory(thorough=unexplained):
                raise PageStopped("memory") from error
            if not isinstance(error, PageStopped):
                tab.check_document()
                if tab.is_to_blame_for(error):
                    raise PageStopped("interference", str(error)) from error
            raise
    except BaseException:
        if spares:  # no run may follow now, and whatever ended this browser may have ended them
            spares.discard()
        raise
    finally:
        process.close()


class Tab:
    """The DevTools commands and events from which a run is made."""

    def __init__(
        self,
        process: SandboxProcess,
        setup: BrowserSetup,
        limits: Limits,
        settings: RunSettings,
        site: Site,
    ) -> None:
        self.process = process
        self.devtools = tools = DevTools(
            process, Watchdog(process, limits, setup.scale, setup.stop)
        )
        self.uncaught = Uncaught()
        self._setup, self._settings = setup, settings
        self._controls, self._binding = (f"_{secrets.token_hex(16)}" for _ in range(2))
        self._script = ""
        self._ready = False
        self._documents = self._realms = 0
        self._unpinned: set[str] = set()

        self._frame = self._first_tab()
        attached = tools.call("Target.attachToTarget", targetId=self._frame, flatten=True)
        self._session = attached["sessionId"]
        self._traffic = Traffic(tools, self._session, self._frame, site)
        tools.on("Runtime.exceptionThrown", self.uncaught.thrown)
        tools.on("Runtime.exceptionRevoked", self.uncaught.revoked)
        tools.on("Log.entryAdded", site.logged)
        tools.on("Runtime.bindingCalled", self._on_page_message)
        tools.on("Target.attachedToTarget", self._on_worker)
        tools.on("Debugger.paused", self._on_worker_ready)
        tools.on("Page.frameNavigated", self._on_navigated)
        tools.on("Runtime.executionContextCreated", self._on_realm)
        tools.on("Page.javascriptDialogOpening", self._on_dialog)
        tools.on("Inspector.targetCrashed", self._on_crash)
        self._configure()
        self._rasteriser_process = self._gpu_process()

    def load(self, seed: str, *, draw: bool, probes: frozenset[str] = frozenset()) -> None:
        """Open the page and let it load, with the clock at zero and these probes' scripts."""
        settings = {
            "seed": seed,
            "stepsPerSecond": self._settings.steps_per_second,
            "epochMs": start_date_ms(seed),
            "smil": self._setup.smil,
            "fakeWebGPU": self._setup.fake_webgpu,
            "drawWhileLoading": draw,
            "token": secrets.token_hex(16),
            "binding": self._binding,
        }
        self._script = page.bundle(self._controls, settings, probes)
        self._call("Page.addScriptToEvaluateOnNewDocument", source=self._script)
        self.devtools.watchdog.progress()
        if failure := self._call("Page.navigate", url=PAGE_URL).get("errorText"):
            raise InfrastructureError(f"the browser did not open the page: {failure}")
        self.devtools.wait(lambda: self._documents)
        self.finish_loads()

    def control(self, name: str, *arguments: object) -> Any:
        """Call one of the controls that `install.js` makes."""
        returned = self.call(self._controls, name, arguments)
        if not isinstance(returned, str):
            raise ScriptFailed(f"{name} returned no JSON")
        return json.loads(returned)

    def call(self, function: str, *arguments: object) -> Any:
        """Call a function of ours in the page. Its arguments go as data."""
        listed = ", ".join(json.dumps(argument) for argument in arguments)
        expression = f"{function}({listed})"
        options = {"awaitPromise": True, "returnByValue": True}
        return _value(self._call("Runtime.evaluate", expression=expression, **options))

    def finish_loads(self, *, busy: bool = True) -> None:
        """With the clock stopped, finish the page's requests and then its other slow work."""
        traffic = self._traffic
        traffic.begin_round()
        if not (busy or traffic.waiting()):
            return
        for _ in range(_MAX_LOADS_AT_ONCE):
            self._ready = False
            state = self.control("settle")
            if traffic.due():
                traffic.answer_next()
            elif not state["busy"]:
                return
            elif state["ready"] or traffic.waiting():
                self.control("release")
            else:
                self.devtools.wait(lambda: self._ready or traffic.due(), PATIENCE_S)
                if not (self._ready or traffic.due()):
                    self.control("release")  # it is waiting for the clock

    def awaits_requests(self) -> bool:
        """Whether a request of the page's has no answer yet."""
        return self._traffic.waiting()

    def screenshot(self) -> bytes:
        """What the compositor shows now, as a PNG."""
        reply = self._call("Page.captureScreenshot", format="png", optimizeForSpeed=True)
        return base64.b64decode(reply["data"])

    def click(self, x: float, y: float) -> None:
        """Move the mouse to a point of the window, and click there."""
        self._call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def send_input(self, method: str, /, **params: object) -> None:
        """Send a command of the protocol's `Input` domain, whose events the page trusts."""
        self._call(method, **params)

    def check_rasteriser(self) -> None:
        """Raise if the rasteriser crashed: Chromium restarts it silently, and frames go blank."""
        if self._gpu_process() != self._rasteriser_process:
            raise PageStopped("crash", "the rasteriser's process ended")

    def check_document(self) -> None:
        """Raise if the page navigated. A call into it can fail before that event arrives."""
        with suppress(ProtocolError):
            self._call("Runtime.evaluate", expression="0")

    def is_to_blame_for(self, error: ProtocolError | ValidationError) -> bool:
        """Whether the page may have caused a failure to read it. If not, we have a bug."""
        if isinstance(error, ScriptFailed) and error.in_page_code:
            return True
        if str(error).startswith(("Runtime.evaluate:", "Page.captureScreenshot:")):
            return bool(self._documents)  # the browser gave up on a call into the page
        self.uncaught.stamp(0)
        if self.uncaught.errors():
            return True  # it fails to load, whatever else is wrong
        try:
            return bool(self._documents and self.control("overwritten"))
        except ProtocolError:
            return True  # it has broken the simplest of our controls, which the canary can use

    def _first_tab(self) -> str:
        """The id of the blank tab that the browser opens as it starts."""
        tools, tabs = self.devtools, list[str]()
        tools.on("Target.targetCreated", lambda new, _: tabs.append(new["targetInfo"]["targetId"]))
        tools.call("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])
        tools.wait(lambda: tabs)
        tools.call("Target.setDiscoverTargets", discover=False)
        return tabs[0]

    def _gpu_process(self) -> list[int]:
        self.devtools.call("SystemInfo.getInfo")  # answered once that process is up
        processes = self.devtools.call("SystemInfo.getProcessInfo")["processInfo"]
        return [process["id"] for process in processes if process["type"] == "GPU"]

    def _call(self, method: str, /, **params: Any) -> Json:
        return self.devtools.call(method, self._session, **params)

    def _configure(self) -> None:
        width, height = self._settings.width, self._settings.height
        self.devtools.call("Browser.setDownloadBehavior", behavior="deny")
        for name in _PERMISSIONS:
            self.devtools.post(
                "Browser.setPermission", permission={"name": name}, setting="granted"
            )
        self.devtools.call("Fetch.enable")
        for domain in ("Page", "Runtime", "Inspector", "Log"):
            self._call(f"{domain}.enable")
        self._follow_workers(self._session)
        self._call("Runtime.addBinding", name=self._binding)
        self._call("Animation.setPlaybackRate", playbackRate=0)
        self._call("Emulation.setTimezoneOverride", timezoneId="UTC")
        self._call("Emulation.setLocaleOverride", locale="en-US")
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            screenWidth=width,
            screenHeight=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def _follow_workers(self, session: str) -> None:
        post = self.devtools.post
        post("Network.enable", session, maxTotalBufferSize=0, maxResourceBufferSize=0)
        post(
            "Target.setAutoAttach",
            session,
            autoAttach=True,
            waitForDebuggerOnStart=True,
            flatten=True,
        )

    def _on_worker(self, event: Json, _: str | None) -> None:
        session = event["sessionId"]
        if event["targetInfo"]["type"] == "worker":
            self.devtools.post("Runtime.enable", session)
            self._follow_workers(session)
            # A new worker lacks half its globals until just before its first script runs.
            self.devtools.post("Debugger.enable", session)
            self.devtools.post(
                "Debugger.setInstrumentationBreakpoint",
                session,
                instrumentation="beforeScriptExecution",
            )
            self._unpinned.add(session)
        self.devtools.post("Runtime.runIfWaitingForDebugger", session)

    def _on_worker_ready(self, _: Json, session: str | None) -> None:
        if session in self._unpinned:
            self._unpinned.remove(session)
            post = self.devtools.post
            sent = post("Runtime.evaluate", session, expression=self._script, disableBreaks=True)
            self.devtools.on_reply(sent, lambda reply: _value(reply.get("result", {})))
            post("Debugger.disable", session)

    def _on_page_message(self, event: Json, _: str | None) -> None:
        kind, _, url = event["payload"].partition(" ")
        if kind == "blocking":
            self._traffic.expect_blocking(url)
        else:
            self._ready = True

    def _on_navigated(self, event: Json, _: str | None) -> None:
        if event["frame"]["id"] == self._frame and self._script:
            self._documents += 1
            if self._documents > 1:
                raise PageStopped("navigation")

    def _on_realm(self, event: Json, _: str | None) -> None:
        """A `javascript:` URL replaces the document without navigating."""
        about = event["context"].get("auxData", {})
        if self._documents and about.get("frameId") == self._frame and about.get("isDefault"):
            self._realms += 1
            if self._realms > 1:
                raise PageStopped("navigation")

    def _on_dialog(self, _: Json, session: str | None) -> None:
        self.devtools.post("Page.handleJavaScriptDialog", session, accept=False)

    def _on_crash(self, _: Json, session: str | None) -> None:
        if session == self._session:
            raise PageStopped("crash", "the page's process ended")


def _value(evaluated: Json) -> Any:
    """What one of our own scripts returned."""
    if failure := evaluated.get("exceptionDetails"):
        cause = failure.get("exception", {}).get("description", failure["text"])
        raise ScriptFailed(str(cause))
    return evaluated.get("result", {}).get("value")
