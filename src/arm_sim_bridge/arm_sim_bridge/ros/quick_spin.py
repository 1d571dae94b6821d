"""Spin a node whose subscriptions are on the critical path."""

import time

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


class QuickSpinner:
    """Waits on the node's subscriptions alone, as `rclpy.wait_for_message` does.

    The executor gathers every service and event anew for each message, which takes several
    times as long as the message itself. Here it gets a turn only now and then.
    """

    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, service_seconds: float = 0.05
    ) -> None:
        """The executor gets a turn every `service_seconds`."""
        self._executor = executor
        self._node = node
        self._gather()
        self._service_seconds = service_seconds
        self._served_at = time.monotonic()

    def spin_once(self, seconds: float) -> None:
        self.take(seconds)
        self.serve()

    def take(self, seconds: float) -> None:
        """Wait for messages, and call their callbacks."""
        self._wait_set.clear_entities()
        for subscription in self._subscriptions:
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(round(seconds * 1e9))
        for subscription in self._subscriptions:
            taken = subscription.handle.take_message(subscription.msg_type, False)
            if taken:
                message, _ = taken
                subscription.callback(message)

    def serve(self) -> bool:
        """Give the executor its turn, if that is due. It may take a message too."""
        is_due = time.monotonic() - self._served_at > self._service_seconds
        if is_due:
            self._executor.spin_once(0)
            self._served_at = time.monotonic()
            if list(self._node.subscriptions) != self._subscriptions:
                self._gather()
        return is_due

    def _gather(self) -> None:
        self._subscriptions = list(self._node.subscriptions)
        # The zeros are the numbers of guard conditions, timers, clients, services and events.
        self._wait_set = rclpy_implementation.WaitSet(
            len(self._subscriptions), 0, 0, 0, 0, 0, self._node.context.handle
        )
