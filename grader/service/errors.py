"""Why a request is refused."""


class Refusal(Exception):
    """A request that is not carried out. `detail` is safe to show to whoever sent it."""

    def __init__(self, status: int, detail: str, retry_after_s: int | None = None) -> None:
        super().__init__(detail)
        self.status, self.detail, self.retry_after_s = status, detail, retry_after_s
