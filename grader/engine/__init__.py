"""The engine: a long-lived `Grader` takes requests, and gives results and events.

`grade`, `run`, replays and the Inspect scorer are all callers of it.
"""
