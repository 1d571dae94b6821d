"""Serve the page and its WebSocket. Only the page that carries this job's key may connect."""

import json
import logging
import queue
import secrets
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from arm_core.support.errors import TrgailError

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
MAX_MESSAGE_BYTES, MAX_WAITING = 1000, 1000


class PageServer:
    """`scene` is sent once to each page and `frame` again and again. What pages say is queued."""

    def __init__(self, host: str, port: int, scene: dict[str, Any]) -> None:
        self._key, self._scene = secrets.token_urlsafe(16), json.dumps({"scene": scene})
        self.frame = "{}"
        self.inbox = queue.Queue[tuple[float, dict[str, Any]]](MAX_WAITING)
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

    def close(self) -> None:
        self._server.shutdown()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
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
        with suppress(ConnectionClosed):
            connection.send(self._scene)
            while True:
                connection.send(self.frame)
                due = time.monotonic() + FRAME_SECONDS
                while (left := due - time.monotonic()) > 0:
                    with suppress(TimeoutError, ValueError, queue.Full):
                        if isinstance(message := json.loads(connection.recv(left)), dict):
                            self.inbox.put_nowait((time.monotonic(), message))
