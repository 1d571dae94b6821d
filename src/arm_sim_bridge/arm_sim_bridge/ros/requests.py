"""Trigger services whose requests have an age, and can be answered later."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.service import Service
from std_srvs.srv import Trigger


class Request:
    def __init__(self, name: str, service: Service, header: Any) -> None:
        self.name = name
        self._service = service
        self._header = header

    @property
    def age(self) -> float:
        """Seconds since it was sent, by the sender's wall clock. 0 if the middleware omits that."""
        sent = self._header.source_timestamp
        return max((time.time_ns() - sent) / 1e9, 0) if sent else 0.0

    def answer(self, refusal: str | None, message: str = "") -> None:
        """It succeeds, with `message`, unless there is a `refusal`."""
        response = Trigger.Response(success=refusal is None, message=refusal or message)
        self._service.send_response(response, self._header)


class Requests:
    """Services that the node polls. An executor would not say when a request was sent."""

    def __init__(self, node: Node, service_names: Iterable[str]) -> None:
        group = _HiddenFromExecutor()
        self._services = {
            name: node.create_service(Trigger, name, None, callback_group=group)
            for name in service_names
        }

    def waiting(self) -> Iterator[Request]:
        """Those that have come, service by service in the order of `service_names`."""
        for name, service in self._services.items():
            while True:
                _, header = service.handle.service_take_request(Trigger.Request)
                if header is None:
                    break
                yield Request(name, service, header)


class _HiddenFromExecutor(MutuallyExclusiveCallbackGroup):  # type: ignore[misc]
    def can_execute(self, entity: object) -> bool:
        return False
