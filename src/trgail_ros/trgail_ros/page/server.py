"""Serve the page and its WebSocket. Only the page that carries this job's key may connect."""

import json
import logging
import queue
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from arm_core.support.errors import TrgailError
from trgail_ros.page.input_clock import InputClock

STATIC = Path(__file__).parent / "static"
FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/view.js": ("view.js", "text/javascript"),
}
SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
FRAME_SECONDS = 1 / 30
MAX_MESSAGE_BYTES = 1000
MAX_WAITING = 1000  # messages


@dataclass(frozen=True)
class Input:
    """What a page said."""

    sent_at: float  # s on the monotonic clock. If it is not known, the earliest it can be.
    content: dict[str, Any]


class PageServer:
    """Sends each page the scene once, and then the latest frame again and again."""

    def __init__(self, host: str, port: int, scene: dict[str, Any]) -> None:
        self._key = secrets.token_urlsafe(16)
        self._scene = json.dumps({"scene": scene})
        self._frame = "{}"
        self._inbox: queue.Queue[Input] = queue.Queue(MAX_WAITING)
        quiet = logging.getLogger(__name__)
        quiet.disabled = True
        try:
            self._server = serve(
                self._talk,
                host,
                port,
                process_request=self._answer,
                max_size=MAX_MESSAGE_BYTES,
                compression=None,
                close_timeout=0.2,
                logger=quiet,
            )
        except OSError as error:
            remedy = "Choose another --host or --port."
            raise TrgailError(
                f"Cannot listen on {host}:{port} ({error.strerror}). {remedy}"
            ) from error
        # After #, the key reaches no log and no other site.
        self.address = f"http://{host}:{self._server.socket.getsockname()[1]}/#{self._key}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def show(self, frame: dict[str, Any]) -> None:
        self._frame = json.dumps(frame | {"time": time.monotonic()})

    def receive(self, seconds: float) -> Input | None:
        """The next input, if one comes within `seconds`."""
        try:
            return self._inbox.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._server.shutdown()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """A file or a refusal, or None to let the WebSocket open."""
        if request.path in FILES:
            name, kind = FILES[request.path]
            body = (STATIC / name).read_bytes()
            content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
            return Response(HTTPStatus.OK, "OK", Headers(SAFE_HEADERS | content), body)
        own_page = request.headers.get("Origin") == f"http://{request.headers.get('Host')}"
        if own_page and secrets.compare_digest(request.path.encode(), f"/{self._key}".encode()):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that trgail printed.\n")

    def _talk(self, connection: ServerConnection) -> None:
        clock = InputClock(time.monotonic())
        with suppress(ConnectionClosed):
            connection.send(self._scene)
            while True:
                connection.send(self._frame)
                self._listen(connection, clock, until=time.monotonic() + FRAME_SECONDS)

    def _listen(self, connection: ServerConnection, clock: InputClock, until: float) -> None:
        while time.monotonic() < until:
            try:
                content = json.loads(connection.recv(max(until - time.monotonic(), 0)))
            except (TimeoutError, ValueError):
                content = None
            clock.tick(time.monotonic())
            if isinstance(content, dict):
                with suppress(queue.Full):
                    self._inbox.put_nowait(Input(clock.sent_at(content.get("seen")), content))
