"""Spin a node whose subscriptions are on the critical path."""

import time

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


class QuickSpinner:
    """Waits on the node's present subscriptions alone, as `rclpy.wait_for_message` does.

    The executor gathers every service and event anew for each message, which takes several
    times as long as the message itself. Here it gets a turn only now and then.
    """

    def __init__(
        self, node: Node, executor: SingleThreadedExecutor, service_seconds: float = 0.05
    ) -> None:
        self._executor, self._subscriptions = executor, list(node.subscriptions)
        sizes = len(self._subscriptions), 0, 0, 0, 0, 0
        self._wait_set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        self._served_at, self._service_seconds = time.monotonic(), service_seconds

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
            if taken := subscription.handle.take_message(subscription.msg_type, False):
                subscription.callback(taken[0])

    def serve(self) -> bool:
        """Give the executor its turn, if that is due. It may take a message too."""
        if due := time.monotonic() - self._served_at > self._service_seconds:
            self._executor.spin_once(0)
            self._served_at = time.monotonic()
        return due
