"""Serve the page and its WebSockets. Only the page that carries this job's key may connect.

Pictures have sockets of their own, so that they never hold up a Stop.
"""

import json
import logging
import queue
import secrets
import socket
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from trgail_ros.page.camera_view import CameraView
from trgail_ros.page.input_clock import InputClock
from trgail_ros.page.job_news import JobEnding
from trgail_ros.page.presence import Visitor
from trgail_ros.page.view import Picture, SceneView, ViewRequest

STATIC = Path(__file__).parent / "static"
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
FILES = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in CONTENT_TYPES}
FILES["/"] = FILES["/index.html"]
SAFE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
VIEW_PATH = "/view"  # after the key
CAMERAS_PATH = "/cameras"
CAMERA_SECONDS = 1 / 15
FRAME_SECONDS = 1 / 20
PICTURE_SECONDS = 1 / 25
FAREWELL_SECONDS = 0.4
MAX_MESSAGE_BYTES = 1000
MAX_WAITING = 1000  # messages


@dataclass(frozen=True)
class Input:
    """What a page said."""

    sent_at: float  # s on the monotonic clock. If it is not known, the earliest it can be.
    content: dict[str, Any]
    visitor: Visitor


class PageServer:
    """Sends each page the scene once, then the latest frame again and again, and then the end."""

    def __init__(
        self, listener: socket.socket, scene: dict[str, Any], view: SceneView, cameras: CameraView
    ) -> None:
        self.key = secrets.token_urlsafe(16)
        self._scene = json.dumps({"scene": scene})
        self._view = view
        self._cameras = cameras
        self._frame = "{}"
        self._ending: JobEnding | None = None
        self._visitors: set[Visitor] = set()
        self._inbox: queue.Queue[Input] = queue.Queue(MAX_WAITING)
        quiet = logging.getLogger(__name__)
        quiet.disabled = True
        self._server = serve(
            self._talk,
            sock=listener,
            process_request=self._answer,
            max_size=MAX_MESSAGE_BYTES,
            compression=None,
            close_timeout=0.2,
            logger=quiet,
        )
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def show(self, frame: dict[str, Any]) -> None:
        self._frame = json.dumps(frame | {"time": time.monotonic()})

    def receive(self, seconds: float) -> Input | None:
        """The next input, if one comes within `seconds`."""
        try:
            return self._inbox.get(timeout=seconds)
        except queue.Empty:
            return None

    def close(self, ending: JobEnding) -> None:
        """A page that is not told of the end takes the link for lost."""
        self._ending = ending
        deadline = time.monotonic() + FAREWELL_SECONDS
        while self._visitors and time.monotonic() < deadline:
            time.sleep(FRAME_SECONDS / 4)
        self._server.shutdown()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """A file or a refusal, or None to let the WebSocket open."""
        if request.path in FILES:
            path = FILES[request.path]
            body = path.read_bytes()
            kind = f"{CONTENT_TYPES[path.suffix]}; charset=utf-8"
            content = {"Content-Type": kind, "Content-Length": str(len(body))}
            return Response(HTTPStatus.OK, "OK", Headers(SAFE_HEADERS | content), body)
        own_page = request.headers.get("Origin") == f"http://{request.headers.get('Host')}"
        given = request.path.removesuffix(VIEW_PATH).removesuffix(CAMERAS_PATH)
        if own_page and secrets.compare_digest(given.encode(), f"/{self.key}".encode()):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that trgail printed.\n")

    def _talk(self, connection: ServerConnection) -> None:
        assert connection.request
        with suppress(ConnectionClosed):
            if connection.request.path.endswith(VIEW_PATH):
                self._send_pictures(connection)
            elif connection.request.path.endswith(CAMERAS_PATH):
                self._send_cameras(connection)
            else:
                self._send_frames(connection)

    def _send_frames(self, connection: ServerConnection) -> None:
        clock = InputClock(time.monotonic())
        visitor = Visitor()
        self._visitors.add(visitor)
        try:
            connection.send(self._scene)
            while self._ending is None:
                connection.send(self._frame)
                self._listen(connection, clock, visitor, until=time.monotonic() + FRAME_SECONDS)
            connection.send(self._frame)
            connection.send(json.dumps({"ending": asdict(self._ending)}))
        finally:
            visitor.is_connected = False
            self._visitors.discard(visitor)

    def _listen(
        self, connection: ServerConnection, clock: InputClock, visitor: Visitor, until: float
    ) -> None:
        while time.monotonic() < until:
            try:
                content = json.loads(connection.recv(max(until - time.monotonic(), 0)))
            except (TimeoutError, ValueError):
                content = None
            now = time.monotonic()
            clock.tick(now)
            if not isinstance(content, dict):
                continue
            seen = content.pop("seen", None)
            if isinstance(seen, int | float) and seen <= now:
                visitor.seen = seen
            visitor.is_hidden = bool(content.pop("hidden", False))
            if content:
                with suppress(queue.Full):
                    self._inbox.put_nowait(Input(clock.sent_at(seen), content, visitor))

    def _send_cameras(self, connection: ServerConnection) -> None:
        """One answer to each request, which may name a take and a step."""
        for message in connection:
            due = time.monotonic() + CAMERA_SECONDS
            try:
                request = json.loads(message)
                take = None if request.get("take") is None else int(request["take"])
                step = int(request.get("step", 0))
            except (AttributeError, OverflowError, TypeError, ValueError):
                return
            connection.send(json.dumps(self._cameras.answer(take, step)))
            time.sleep(max(due - time.monotonic(), 0))

    def _send_pictures(self, connection: ServerConnection) -> None:
        """One answer to each request, so a slow page gets fewer pictures and never older ones."""
        last: Picture | None = None
        due = 0.0
        for message in connection:
            try:
                request = ViewRequest.from_page(json.loads(message))
            except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
                return
            time.sleep(max(due - time.monotonic(), 0))
            due = max(due + PICTURE_SECONDS, time.monotonic() + PICTURE_SECONDS / 2)
            picture = self._view.picture(request, last)
            if picture is None or picture is last:
                connection.send("{}")
            else:
                if picture.jpeg:
                    connection.send(picture.jpeg)
                connection.send(json.dumps(picture.facts))
            last = picture
