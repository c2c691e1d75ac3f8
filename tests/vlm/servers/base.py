"""What the four servers share: HTTP, limits, faults, token counts, a prompt cache and signatures."""

import base64
import email
import hashlib
import io
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import PIL.Image

KEY = "sk-test-0123456789abcdefSECRET"
IMAGE_TOKENS = 300


class Reject(Exception):
    def __init__(self, message, status=400, code=None, headers=None):
        self.message, self.status, self.code, self.headers = message, status, code, headers or {}


def require(condition, message):
    if not condition:
        raise Reject(message)


def only_keys(value, allowed, where):
    require(not (unknown := set(value) - set(allowed)), f"{where}: unknown parameter {unknown}")


@dataclass
class Said:
    """A model's reply. Each call is (name, arguments); arguments that are text go out as they are."""

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str = "end"
    thinks: bool = True
    image: bytes = b""
    reasoning: str = ""


@dataclass
class Seen:
    """A request. Each item is (kind, value), where the kind is text, image, result or reply."""

    model: str
    system: str = ""
    tools: dict = field(default_factory=dict)
    items: list = field(default_factory=list)
    cached: bool = True
    cache_reaches: bool = True
    body: dict = None

    def of(self, kind):
        return [value for item_kind, value in self.items if item_kind == kind]

    @property
    def turn(self):
        return len(self.of("reply")) + 1

    @property
    def latest(self):
        """The text that was added since the last reply."""
        start = max((n for n, item in enumerate(self.items) if item[0] == "reply"), default=-1) + 1
        return "\n".join(value for kind, value in self.items[start:] if kind != "image")

    def add_image(self, media_type, encoded):
        data = base64.b64decode(encoded, altchars=b"-_" if "-" in encoded or "_" in encoded else None)
        require(PIL.Image.MIME[PIL.Image.open(io.BytesIO(data)).format] == media_type, "Wrong media type")
        self.items.append(("image", data))

    def signature(self, count=None):
        """Ties a reply to all that came before it, image bytes included."""
        return hashlib.sha256(repr((self.system, self.tools, self.items[:count])).encode()).hexdigest()[:24]

    def tokens(self, count=None):
        sizes = (IMAGE_TOKENS if kind == "image" else len(str(v)) // 4 + 1 for kind, v in self.items[:count])
        return (len(self.system) + len(str(self.tools))) // 4 + sum(sizes)


class Server:
    """`model` maps a Seen to a Said. `faults` maps a request's number, from 1, to what happens instead."""

    def __init__(self, wire, model, faults=None, max_images=10**6, max_tokens=10**9, max_bytes=10**9):
        self.wire, self.model, self.faults, self.name = wire, model, faults or {}, wire.model
        self.max_images, self.max_tokens, self.max_bytes = max_images, max_tokens, max_bytes
        self.arrivals, self.answered, self.rejected, self.billed = [], [], [], []
        self.pages = {}
        """What a GET finds, by path."""
        self.count_tokens, self.checks_signatures = Seen.tokens, True
        self._cache, self._lock, self.closing = set(), threading.Lock(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}{wire.prefix}"
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def options(self):
        return "--model", f"{self.wire.provider}:{self.name}", "--base-url", self.url

    @property
    def turns(self):
        return [seen.turn for seen in self.answered]

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, path, headers, raw):
        """(status, headers, body); the body is cut short if the status is None."""
        with self._lock:
            self.arrivals.append(time.monotonic())
            fault = self.faults.get(len(self.arrivals))
        try:
            if len(raw) > self.max_bytes:
                raise Reject("Request exceeds the maximum size", 413, "request_too_large")
            seen = self.wire.read(path, headers, body := _body(headers, raw))
            seen.body = body
            self._check(seen)
            if isinstance(fault, Reject):
                raise fault
        except Reject as reject:
            self.rejected.append(reject.message)
            return reject.status, reject.headers, json.dumps(self.wire.error(reject)).encode()
        if fault == "stall":
            self.closing.wait(30)
        if fault in ("stall", "cut"):
            return None, {}, b'{"id": "cut sho'
        if fault == "html":
            return 200, {"Content-Type": "text/html"}, b"<html>Gateway login</html>"
        if fault == "hollow":
            return 200, {}, b"{}"
        said = fault if isinstance(fault, Said) else self.model(seen)
        usage = self._usage(seen, said)
        self.answered.append(seen)
        self.billed.append(usage)
        reply = self.wire.write(seen, said, seen.signature(), *usage)
        if isinstance(seen.body, dict) and seen.body.get("stream"):
            events = self.wire.events(reply)[: -2 if fault == "unfinished" else None]
            stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
            return 200, {"Content-Type": "text/event-stream"}, stream.encode()
        return 200, {}, json.dumps(reply).encode()

    def _check(self, seen):
        if seen.model != self.name:
            raise self.wire.unknown_model(seen.model)
        if len(seen.of("image")) > self.max_images:
            raise Reject(self.wire.too_many_images.format(len(seen.of("image")), self.max_images))
        if seen.tokens() > self.max_tokens:
            message = self.wire.too_many_tokens.format(seen.tokens(), self.max_tokens)
            raise Reject(message, code="context_length_exceeded")
        for position, (kind, reply) in enumerate(seen.items):
            if kind == "reply" and reply["signature"] is not None and self.checks_signatures:
                require(reply["signature"] == seen.signature(position), "Invalid signature")

    def _usage(self, seen, said):
        """Tokens in, read from the cache, and out."""
        last_reply = max((n for n, item in enumerate(seen.items) if item[0] == "reply"), default=0)
        hit = seen.cached and seen.cache_reaches and last_reply and seen.signature(last_reply) in self._cache
        if seen.cached:
            self._cache.add(seen.signature())
        written = len(said.text) // 4 + len(str(said.calls)) // 4 + 40 * said.thinks
        total = self.count_tokens(seen)
        return total, min(seen.tokens(last_reply), total) if hit else 0, written if total else 0


def _body(headers, raw):
    """JSON, or a form as a list of (media type, content) for each name."""
    if not headers["Content-Type"].startswith("multipart/form-data"):
        return json.loads(raw)
    form = {}
    for part in email.message_from_bytes(
        f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + raw
    ).get_payload():
        name = part.get_param("name", header="Content-Disposition")
        form.setdefault(name, []).append((part["Content-Type"], part.get_payload(decode=True)))
    return form


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Clients are killed on purpose.
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(raw) < length:
            raise ConnectionError
        self._answer(*self.server.owner.answer(self.path, self.headers, raw))

    def do_GET(self):
        page = self.server.owner.pages.get(self.path)
        self._answer(200 if page else 404, {}, json.dumps(page).encode())

    def _answer(self, status, headers, body):
        self.send_response(status or 200)
        length = len(body) + 100 * (status is None)
        for name, value in {"Content-Type": "application/json", "Content-Length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = status is None

    def log_message(self, *arguments):
        pass
