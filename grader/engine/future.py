"""A future that can be cancelled while its trial runs."""

import threading
from concurrent.futures import Future

from worldseal.grader.engine.trial import TrialResult


class TrialFuture(Future[TrialResult]):
    """A running Future refuses `cancel`, so this one stays pending until it has its result."""

    def __init__(self) -> None:
        super().__init__()
        self.stop = threading.Event()
        self.started = False

    def cancel(self) -> bool:
        """Stop this trial alone. False if it has finished already."""
        if cancelled := super().cancel():
            self.stop.set()
        return cancelled

    def running(self) -> bool:
        return self.started and not self.done()
