"""What `/metrics` reports. No label holds a party's name, or any text from a request."""

from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

_TRIAL_BUCKETS_S = (0.01, 0.1, 1, 3, 10, 30, 100, 300, 1000)


class Metrics:
    """One server's figures. `uploads` gives the number of a round's uploads in each state."""

    def __init__(self, uploads: Callable[[], Mapping[str, int]] | None = None) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        if uploads:
            registry.register(_Uploads(uploads))
        self._requests = Counter(
            "worldseal_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._request_seconds = Histogram(
            "worldseal_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self._trials = Counter(
            "worldseal_trials", "Trials ended; `fault` is ours.", ["status"], registry=registry
        )
        self._trial_seconds = Histogram(
            "worldseal_trial_seconds", "Time to grade.", buckets=_TRIAL_BUCKETS_S, registry=registry
        )

    def answered(self, route: str, status: int, seconds: float) -> None:
        """Count a request, under its route's pattern."""
        self._requests.labels(route, status).inc()
        self._request_seconds.labels(route).observe(seconds)

    def graded(self, status: str, seconds: float) -> None:
        """Count a trial."""
        self._trials.labels(status).inc()
        self._trial_seconds.observe(seconds)


class _Uploads(Collector):
    def __init__(self, count: Callable[[], Mapping[str, int]]) -> None:
        self._count = count

    def collect(self) -> Iterator[GaugeMetricFamily]:
        gauge = GaugeMetricFamily("worldseal_uploads", "The round's uploads.", labels=["state"])
        for state, count in self._count().items():
            gauge.add_metric([state], count)
        yield gauge
