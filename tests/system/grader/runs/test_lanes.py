"""Lanes, through the vendors' real clients, against a server on loopback."""

import contextlib
import itertools
import json
import re
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from pydantic import ValidationError

from tests.support.chat_server import Answer, ChatServer, chunk, drop, fail, hang, say
from worldseal.grader import UsageError
from worldseal.grader.lanes import (
    Journal,
    Keys,
    LaneFault,
    Message,
    ModelClients,
    Route,
    Stopped,
    Tool,
)

KEY = "sk-test-0123456789abcdef"
HELLO = [Message("user", "hello")]
SWEEP = pytest.mark.sweep


@pytest.fixture
def server():
    with ChatServer(None) as server:
        yield server


@pytest.fixture
def open_lane(tmp_path, server):
    @contextlib.contextmanager
    def open_lane(*answers, environment=None, **stated):
        """The server gives these answers in turn, and the last one for ever."""
        turns = itertools.chain(answers, itertools.repeat(answers[-1]))
        keys = Keys(tmp_path / ".env", environment=environment or {})
        server.script, server.requests = lambda _: next(turns), []
        server.said = []
        with (
            Journal(tmp_path / "journal.sqlite") as journal,
            ModelClients(journal, keys, server.said.append) as board,
        ):
            usual = {"name": "a", "model": "openai:m", "base_url": server.url, "backoff_s": 0}
            server.board = board
            yield board.lane(Route(**usual | stated)), server

    return open_lane


def test_a_reply_is_paid_for_once_and_another_tag_is_another_request(open_lane, tmp_path):
    with open_lane("first", "second", price={"input": 2, "output": 10}) as (lane, server):
        first = lane.ask(HELLO)
        assert (first.text, first.input_tokens, first.output_tokens) == ("first", 100, 50)
        assert first.cost_usd == pytest.approx(0.0007)
        assert lane.ask(HELLO, tag="again").text == "second"
    with open_lane("third") as (lane, server):
        assert lane.ask(HELLO) == first
        assert not server.requests
    with contextlib.closing(sqlite3.connect(tmp_path / "journal.sqlite")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_settings_effort_pictures_and_tool_results_reach_the_server(open_lane):
    calls = say(None, tool_calls=[("look", {"line": 3}), ("look", "{broken")])
    stated = {"effort": "high", "settings": {"temperature": 0.5, "max_tokens": 9}}
    tools = [Tool("look", "Read a line.", {"type": "object", "properties": {}})]
    with open_lane(calls, "done", **stated) as (lane, server):
        asked = [Message("system", "be brief"), Message("user", ("see", b"\x89PNG"))]
        reply = lane.ask(asked, tools=tools)
        assert [call.arguments for call in reply.tool_calls] == [{"line": 3}, None]
        results = [Message("tool", "line three", call=call) for call in reply.tool_calls]
        assert lane.ask([*asked, reply.message, *results], tools=tools).text == "done"
    first, second = server.requests
    sent = {name: first.body[name] for name in ("reasoning_effort", "temperature", "max_tokens")}
    assert sent == {"reasoning_effort": "high", "temperature": 0.5, "max_tokens": 9}
    assert (first.path, first.images) == ("/v1/chat/completions", [b"\x89PNG"])
    assert [m["role"] for m in second.messages] == ["system", "user", "assistant", "tool", "tool"]


@pytest.mark.parametrize(
    ("answer", "kind", "requests"),
    [
        (hang(30), "timeout", 2),
        (drop(), "connection", 2),
        (fail(429), "rate-limit", 2),
        (fail(429, retry_after=86400), "rate-limit", 1),
        (fail(500), "server", 2),
        (fail(503), "server", 2),
        (Answer(200, b"<html>a proxy's page</html>"), "bad-response", 2),
        (Answer(200, {"choices": []}), "bad-response", 2),
        (fail(401), "key", 1),
        (fail(404, code="model_not_found"), "unknown-model", 1),
        (fail(429, code="insufficient_quota"), "quota", 1),
        (fail(400), "refused-request", 1),
        (fail(400, code="context_length_exceeded"), "context-window", 1),
        (fail(400, "the request exceeds the available context size"), "context-window", 1),
        (fail(400, code="content_filter"), "content-filter", 1),
        (fail(400, "Content Exists Risk"), "content-filter", 1),
        (fail(403, 'm requires moderation. Your input was flagged for "x"'), "content-filter", 1),
        (fail(503, "the content filter is down"), "server", 2),
        (fail(400, "It was rejected because it was considered high risk"), "content-filter", 1),
        (fail(400, "The input token count (9) exceeds the maximum (8)"), "context-window", 1),
        (fail(400, "This model's maximum prompt length is 8"), "context-window", 1),
        (fail(400, "Range of input length should be [1, 8]"), "context-window", 1),
        (fail(200, "Its maximum context length is 8 tokens", code=400), "context-window", 1),
        (fail(200, "the content filter is down", code=503), "bad-response", 2),
        (Answer(200, [chunk("half"), {"object": "error"}, b"data: [DONE]\n\n"]), "server", 2),
        (say("half", finish="rate_limit"), "server", 2),
        (say("half", finish="error"), "server", 2),
        (say("half", finish="abort"), "server", 2),
        (say("half", finish="insufficient_system_resource"), "server", 2),
        (replace(say("half", finish="abort"), whole=True), "server", 2),
        (Answer(200, [chunk("half")]), "connection", 2),
        (Answer(200, [chunk("half"), {"error": {"code": 502, "message": "gone"}}]), "server", 2),
    ],
)
def test_a_fault_is_named_and_retried_only_where_that_can_help(open_lane, answer, kind, requests):
    timeout_s = 0.5 if kind == "timeout" else 60
    with open_lane(answer, retries=1, timeout_s=timeout_s) as (lane, _):
        with pytest.raises(LaneFault) as lost:
            lane.ask(HELLO)
        assert [fault.kind for fault in lost.value.faults] == [kind] * requests
        assert lane.recall(HELLO) is None


@pytest.mark.parametrize("answer", [say(""), say(None), say("", finish="content_filter")])
def test_an_empty_reply_or_a_refusal_is_the_models_own(open_lane, answer):
    with open_lane(answer) as (lane, server):
        assert (lane.ask(HELLO).text, len(server.requests)) == ("", 1)


@pytest.mark.parametrize(
    ("answer", "finish"),
    [
        (say("hi", finish="eos"), "stop"),
        (say("hi", finish="model_length"), "length"),
        (replace(say("hi"), whole=True), "stop"),
        (Answer(200, [chunk("hi"), b"data: [DONE]\n\n"]), "stop"),
    ],
)
def test_a_finished_reply_is_asked_for_once_however_it_comes(open_lane, answer, finish):
    with open_lane(answer) as (lane, server):
        reply = lane.ask(HELLO)
    assert (reply.text, reply.finish, len(server.requests)) == ("hi", finish, 1)


def test_a_server_that_refuses_to_stream_is_asked_for_whole_replies(open_lane):
    with open_lane(fail(400, "Unsupported value: 'stream'"), "hi", retries=0) as (lane, server):
        assert [lane.ask(HELLO, tag=tag).text for tag in "ab"] == ["hi", "hi"]
    assert [bool(request.body.get("stream")) for request in server.requests] == [True, False, False]


def test_streaming_can_be_turned_off(open_lane):
    with open_lane("hi", stream=False) as (lane, server):
        assert (lane.ask(HELLO).input_tokens, server.requests[0].body["stream"]) == (100, False)


def test_a_reply_without_end_is_dropped(open_lane, monkeypatch):
    monkeypatch.setattr("worldseal.grader.lanes.traffic._MAX_RESPONSE_BYTES", 1 << 20)
    endless = Answer(200, [chunk("x" * 100_000)] * 50)
    with open_lane(endless, retries=0) as (lane, _), pytest.raises(LaneFault) as lost:
        lane.ask(HELLO)
    assert 0 < lost.value.faults[0].output_tokens < 500_000


def test_a_reply_that_keeps_coming_outlasts_the_time_out(open_lane):
    slow = [*[chunk("x"), 0.1, b": busy\n\n", 0.1] * 12, chunk(finish="stop")]
    with open_lane(Answer(200, slow), timeout_s=2, retries=0) as (lane, _):
        assert lane.ask(HELLO).text == "x" * 12


@SWEEP
def test_keep_alive_lines_do_not_hold_a_request_for_ever(open_lane):
    idle = Answer(200, [b": busy\n\n", 0.05] * 2000)
    with open_lane(idle, timeout_s=0.5, retries=0) as (lane, _):
        with pytest.raises(LaneFault) as lost:
            lane.ask(HELLO)
        assert lost.value.kind == "timeout"


@pytest.mark.parametrize(
    ("answer", "output_tokens"),
    [(Answer(200, [chunk("x" * 3000), 60]), 1000), (say("x", finish="abort", usage=(2, 900)), 900)],
    ids=["silence", "abort"],
)
def test_failed_requests_count_toward_the_limit_after_a_restart_too(
    open_lane, tmp_path, answer, output_tokens
):
    stated = {"price": {"input": 0, "output": 1000}, "max_cost_usd": 1.5, "timeout_s": 1}
    for requests in (2, 0):
        with open_lane(answer, **stated) as (lane, server), pytest.raises(LaneFault) as lost:
            lane.ask(HELLO)
        assert (lost.value.kind, len(server.requests)) == ("spending-limit", requests)
    with Journal(tmp_path / "journal.sqlite") as journal:
        failed = journal.failed_spending("a")
    assert failed == [(output_tokens / 1000, output_tokens + 2)] * 2


@pytest.mark.parametrize(
    ("usage", "output_tokens", "cost_usd"),
    [
        ({"total_tokens": 60, "completion_tokens_details": {"reasoning_tokens": 30}}, 50, 50),
        ({"total_tokens": 60}, 50, 50),
        ({"completion_tokens_details": {"reasoning_tokens": 30}}, 50, 50),
        ({"completion_tokens_details": {"reasoning_tokens": 15}}, 20, 20),
        ({"cost": 0.25}, 20, 0.25),
        ({"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 20, 3),
        ({"cost": 0}, 20, 20),
        ({"cost": -1}, 20, 20),
    ],
)
def test_all_reasoning_is_counted_once_and_a_reported_cost_is_used(
    open_lane, usage, output_tokens, cost_usd
):
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 30, **usage}
    repeated = Answer(200, [chunk("x", usage=usage), chunk(finish="stop", usage=usage)])
    with open_lane(repeated, price={"input": 0, "output": 1e6}) as (lane, _):
        reply = lane.ask(HELLO)
    assert (reply.input_tokens, reply.output_tokens) == (10, output_tokens)
    assert reply.cost_usd == cost_usd


def test_an_overflow_that_max_tokens_causes_is_not_the_models(open_lane):
    refusal = fail(400, "The maximum context length is 4096 tokens (2 + 32000 in the completion)")
    with open_lane(refusal, settings={"max_tokens": 32000}) as (lane, _):
        with pytest.raises(LaneFault, match=r"refused-request.*lower settings.max_tokens"):
            lane.ask(HELLO)
        with pytest.raises(LaneFault, match="context-window"):
            lane.ask([Message("user", "long " * 9000)])


def test_retry_after_is_waited_for_and_the_fault_stays_with_the_reply(open_lane):
    with open_lane(fail(429, retry_after=1), "late") as (lane, server):
        assert [fault.status for fault in lane.ask(HELLO).faults] == [429]
    assert server.requests[1].at - server.requests[0].at >= 1


def test_a_lane_that_keeps_failing_is_closed_but_one_loss_does_not_close_it(open_lane):
    with open_lane(fail(401), "fine", fail(401)) as (lane, server):
        for tag in range(9):
            with contextlib.suppress(LaneFault):
                lane.ask(HELLO, tag=str(tag))
        assert (len(server.requests), lane.ask(HELLO, tag="1").text) == (5, "fine")


@pytest.mark.parametrize("limit", [{"max_cost_usd": 0.002}, {"max_total_tokens": 400}])
def test_a_spending_limit_holds_side_by_side_and_after_a_restart(open_lane, limit):
    for expected in (3, 0):
        stated = {"price": {"input": 2, "output": 10}, "concurrency": 8, **limit}
        with open_lane(say("x", delay_s=0.05), **stated) as (lane, server):
            with ThreadPoolExecutor(8) as pool:
                asked = [pool.submit(lane.ask, HELLO, tag=f"{expected} {n}") for n in range(8)]
            assert len(server.requests) == expected
            assert {a.exception().kind for a in asked if a.exception()} == {"spending-limit"}


def test_unknown_cost_is_unknown_and_no_limit_pretends_otherwise(open_lane):
    with open_lane("x", model="openai:gpt-4o") as (lane, _):
        assert lane.ask(HELLO).cost_usd is None
    with pytest.raises(UsageError, match="no list price"), open_lane("x", max_cost_usd=1):
        pass
    stated = {"name": "b", "price": {"input": 1, "output": 1}, "max_cost_usd": 1}
    with open_lane(say("x", usage=None), **stated) as (lane, _):
        reply = lane.ask(HELLO)
        assert (reply.cost_usd, reply.input_tokens) == (None, None)
        with pytest.raises(LaneFault, match="reports no usage"):
            lane.ask(HELLO, tag="next")


def test_requests_a_minute_are_spread_out(open_lane):
    with open_lane("x", requests_per_minute=300) as (lane, server):
        started = time.monotonic()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda tag: lane.ask(HELLO, tag=tag), "abcd"))
    assert server.requests[-1].at - started >= 0.6


def test_draining_keeps_a_reply_on_its_way_and_drops_one_that_hangs(open_lane):
    arrived = threading.Semaphore(0)
    with open_lane("x") as (lane, server), ThreadPoolExecutor(2) as pool:
        server.script = lambda r: arrived.release() or say("kept", delay_s=float(r.text))
        soon, never = (pool.submit(lane.ask, [Message("user", s)]) for s in ("0.1", "600"))
        assert arrived.acquire(timeout=60) and arrived.acquire(timeout=60)
        server.board.drain(2)
        assert soon.result().text == "kept"
        assert isinstance(never.exception(), Stopped)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_in_dot_env_is_sent_and_never_comes_back(open_lane, tmp_path, encoding):
    (tmp_path / ".env").write_text(f'export MY_KEY = "{KEY}"\r\n', encoding=encoding)
    with open_lane(fail(500, f"bad {KEY}"), f"yours is {KEY}", key_env="MY_KEY") as (lane, server):
        assert lane.ask(HELLO).text == "yours is [key]"
        assert server.requests[0].key == KEY
        assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.glob("journal*"))


def test_a_word_that_stands_in_for_a_key_is_left_in_a_reply_but_not_in_an_error(open_lane):
    page, environment = "<input placeholder=name>", {"OPENAI_API_KEY": "placeholder"}
    with open_lane(fail(500, page), page, environment=environment) as (lane, _):
        reply = lane.ask(HELLO)
    assert (reply.text, reply.faults[0].detail) == (page, "<input [key]=name>")


def test_a_missing_key_or_an_unknown_provider_is_wrong_usage(open_lane):
    for stated, cause in [
        ({"base_url": None}, "set OPENAI_API_KEY"),
        ({"key_env": "MY_KEY"}, "set MY_KEY"),
        ({"model": "nobody:m"}, "nobody"),
    ]:
        with pytest.raises(UsageError, match=cause), open_lane("x", **stated):
            pass


@pytest.mark.parametrize(
    "stated",
    [
        {"base_url": f"http://user:{KEY}@127.0.0.1/v1"},
        {"base_url": f"http://127.0.0.1/v1?key={KEY}"},
        {"key_env": KEY},
        {"api_key": KEY},
        {"settings": {"extra_headers": {"x": KEY}}},
        {"settings": {"extra_body": {"api_key": KEY}}},
    ],
)
def test_a_key_in_the_configuration_is_refused_and_not_repeated(stated):
    with pytest.raises(ValidationError) as refusal:
        Route(name="a", model="openai:m", **stated)
    assert KEY not in str(refusal.value)


def test_routes_to_one_model_have_one_upstream():
    names = ["anthropic:claude-opus-4-1", "openrouter:anthropic/claude-opus-4.1", "openai:o3"]
    direct, routed, other = (Route(name="a", model=name) for name in names)
    assert direct.upstream_model == routed.upstream_model != other.upstream_model
    assert (routed.model_family, other.model_family) == ("claude", "gpt")


def test_two_processes_cannot_pay_for_one_job(tmp_path):
    with Journal(tmp_path / "j.sqlite"), pytest.raises(UsageError, match="another process"):
        Journal(tmp_path / "j.sqlite")


def test_a_vendors_key_is_not_offered_to_a_strangers_server(monkeypatch):
    def may_have(**stated):
        return Route(name="a", model="openai:m", **stated).may_have_usual_key

    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert may_have() and may_have(base_url="http://localhost:1/v1")
    assert not may_have(base_url="https://stranger.invalid/v1")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.invalid/v1/")
    assert may_have() and not may_have(base_url="https://stranger.invalid/v1")
    assert Route(name="a", model="openai:m").identity()["base_url"] == "https://gateway.invalid/v1"


_ANTHROPIC = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": "hi"}],
    "stop_reason": "max_tokens",
    "usage": {"input_tokens": 7, "output_tokens": 2},
}
_GOOGLE = {
    "candidates": [
        {"content": {"role": "model", "parts": [{"text": "hi"}]}, "finishReason": "MAX_TOKENS"}
    ],
    "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 2},
}
_RESPONSES = {
    "id": "r",
    "object": "response",
    "created_at": 1,
    "status": "incomplete",
    "incomplete_details": {"reason": "max_output_tokens"},
    "output": [
        {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "status": "incomplete",
            "content": [{"type": "output_text", "text": "hi", "annotations": []}],
        }
    ],
    "usage": {"input_tokens": 7, "output_tokens": 2, "total_tokens": 9},
}


_ANTHROPIC_EVENTS = [
    {"type": "message_start", "message": _ANTHROPIC | {"content": [], "stop_reason": None}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "hi"}},
    {"type": "content_block_stop", "index": 0},
    {
        "type": "message_delta",
        "delta": {"stop_reason": "max_tokens"},
        "usage": {"output_tokens": 2},
    },
    {"type": "message_stop"},
]
_GOOGLE_EVENTS = [
    {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]} for text in "hi"
] + [_GOOGLE | {"candidates": [{"finishReason": "MAX_TOKENS"}]}]
_TEXT_DELTA = {"item_id": "m", "output_index": 0, "content_index": 0, "delta": "hi"}
_BEGUN = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
_RESPONSES_EVENTS = [
    {"type": "response.created", "response": _RESPONSES | _BEGUN | {"model": "m"}},
    {"type": "response.output_text.delta", **_TEXT_DELTA},
    {"type": "response.incomplete", "response": _RESPONSES | {"model": "m"}},
]


@pytest.mark.parametrize(
    ("model", "variable", "body", "events", "not_sent"),
    [
        (
            *("openai-responses:gpt-6.2-sol", "OPENAI_API_KEY", _RESPONSES, _RESPONSES_EVENTS),
            "seed top_k temperature stop_sequences",
        ),
        pytest.param(
            *("anthropic:claude-sonnet-5-5", "ANTHROPIC_API_KEY", _ANTHROPIC, _ANTHROPIC_EVENTS),
            "seed top_k temperature",
            marks=SWEEP,
        ),
        pytest.param(
            *("google:gemini-3.8-flash", "GOOGLE_API_KEY", _GOOGLE, _GOOGLE_EVENTS),
            "top_k temperature",  # this model ignores them, so the client leaves them out
            marks=SWEEP,
        ),
    ],
    ids=["responses", "anthropic", "google"],
)
def test_each_vendors_own_protocol_gives_the_same_reply(
    open_lane, model, variable, body, events, not_sent
):
    odd = {"seed": 4711, "top_k": 37, "temperature": 0.125, "stop_sequences": ["HALT"]}
    stated = {"model": model, "effort": "low", "settings": {"max_tokens": 32000, **odd}}
    answers = (fail(503), Answer(200, events[:-1][:3]), Answer(200, events), Answer(200, body))
    with open_lane(*answers, environment={variable: KEY}, **stated) as (lane, server):
        reply = lane.ask(HELLO)
        assert (reply.text, reply.finish, reply.input_tokens) == ("hi", "length", 7)
        assert [fault.kind for fault in reply.faults] == ["server", "connection"]
        assert lane.ask([*HELLO, reply.message, *HELLO]).text == "hi"
    assert [request.key for request in server.requests] == [KEY] * 4
    first = server.requests[0]
    assert first.body.get("stream") or "streamGenerateContent" in first.path
    assert re.search("effort|thinking", json.dumps(first.body))
    missing = [name for name in odd if json.dumps(odd[name]) not in json.dumps(first.body)]
    assert list(reply.not_sent) == missing == not_sent.split()
    assert reply.sent.items() <= first.body.items() and "hello" not in json.dumps(reply.sent)


def test_a_vendors_model_has_its_list_price_on_record():
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.usage import RequestUsage

    from worldseal.grader.lanes.prices import estimate

    def priced(name):
        usage = RequestUsage(input_tokens=1000, output_tokens=100)
        response = ModelResponse([], usage=usage, model_name=name, provider_name="openai")
        return estimate(Route(name="a", model=f"openai:{name}", base_url=None), response)

    cost_usd, price = priced("gpt-4o")
    assert cost_usd == pytest.approx(
        (10 * float(price["input_mtok"]) + float(price["output_mtok"])) / 1e4
    )
    assert cost_usd > 0 and price["source"].startswith("genai-prices")
    assert priced("no-such-model") == (None, None)
