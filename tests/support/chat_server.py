"""A chat-completions server on loopback that answers as its script says."""

import base64
import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    body: dict
    key: str
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        return "\n".join(part["text"] for part in self._parts() if part["type"] == "text")

    @property
    def images(self):
        urls = [part["image_url"]["url"] for part in self._parts() if part["type"] == "image_url"]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]

    def _parts(self):
        for message in self.messages:
            content = message.get("content") or ""
            yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


@dataclass
class Answer:
    """`body` is JSON or bytes. With no status the connection is closed after `delay_s`.

    A completion is streamed if the request asks for that, unless it is `whole`. A list is streamed
    as it is: a dict is an event, bytes are sent as they are, and a number is a pause in seconds.
    """

    status: int | None
    body: object = None
    headers: dict = field(default_factory=dict)
    delay_s: float = 0
    whole: bool = False


def say(text, *, finish=None, tool_calls=(), usage=(100, 50), delay_s=0):
    """A reply. `tool_calls` are pairs of a name and arguments; `usage` may be None."""
    message = {"role": "assistant", "content": text}
    if tool_calls:
        message["tool_calls"] = [
            {
                "id": f"call-{number}",
                "type": "function",
                "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
            }
            for number, (name, a) in enumerate(tool_calls)
        ]
    finish = finish or ("tool_calls" if tool_calls else "stop")
    choice = {"index": 0, "message": message, "finish_reason": finish}
    body = {"id": "reply", "object": "chat.completion", "created": 1, "choices": [choice]}
    if usage:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        body["usage"] = dict(zip(names, (*usage, sum(usage)), strict=True))
    return Answer(200, body, delay_s=delay_s)


def chunk(text=None, *, finish=None, **more):
    """One event of a streamed completion."""
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
    head = {"id": "reply", "object": "chat.completion.chunk", "created": 1}
    return {**head, "choices": [choice], **more}


def _as_events(completion):
    (choice,) = completion["choices"]
    text, calls = choice["message"]["content"] or "", choice["message"].get("tool_calls", ())
    events = [chunk(text[: len(text) // 2]), chunk(text[len(text) // 2 :])]
    for index, call in enumerate(calls):
        events.append(chunk())
        events[-1]["choices"][0]["delta"]["tool_calls"] = [{"index": index, **call}]
    events += [chunk(finish=choice["finish_reason"]), chunk() | {"choices": []}]
    rest = {name: completion[name] for name in ("model",) if name in completion}
    events[-1]["usage"] = completion.get("usage")
    return [*(event | rest for event in events), b"data: [DONE]\n\n"]


def fail(status, message="it failed", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Answer(status, {"error": {"message": message, "code": code}}, headers)


def hang(seconds):
    return Answer(None, delay_s=seconds)


def drop():
    return Answer(None)


class ChatServer(ThreadingHTTPServer):
    """`script` takes a Request, and gives a text or an Answer. It is called on many threads."""

    request_queue_size = 128

    def __init__(self, script, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.requests = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        except (OSError, ValueError):  # the client was killed as it wrote
            return
        keys = (self.headers[name] for name in ("Authorization", "X-Api-Key", "X-Goog-Api-Key"))
        request = Request(self.path, body, next(filter(None, keys), "").removeprefix("Bearer "))
        self.server.requests.append(request)
        answer = self.server.script(request)
        answer = say(answer) if isinstance(answer, str) else answer
        self.server.closing.wait(answer.delay_s)
        if answer.status is None:
            return
        data = answer.body
        is_completion = isinstance(data, dict) and data.get("choices")
        if is_completion and body.get("stream") and not answer.whole:
            data = _as_events(data)
        if isinstance(data, list):
            with contextlib.suppress(OSError):
                self._stream(data, request.model)
            return
        if not isinstance(data, bytes):
            data = json.dumps({"model": request.model, **data}).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        with contextlib.suppress(OSError):
            self.send_response(answer.status)
            for name, value in (headers | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def _stream(self, events, model):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            if isinstance(event, dict):
                name = f"event: {event['type']}\n" if "type" in event else ""
                data = json.dumps({"model": model, **event} if "choices" in event else event)
                self.wfile.write(f"{name}data: {data}\n\n".encode())
            elif isinstance(event, bytes):
                self.wfile.write(event)
            else:
                self.server.closing.wait(event)

    def log_message(self, *_):
        pass
