"""The page's socket. A job tries it before it starts anything."""

import socket

from arm_core.support.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        remedy = "Choose another --host or --port."
        raise InputError(f"Cannot listen on {host}:{port} ({cause}). {remedy}") from error


def check_port(host: str, port: int) -> None:
    listen(host, port).close()
