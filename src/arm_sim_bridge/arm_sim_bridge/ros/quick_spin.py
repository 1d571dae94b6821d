"""Spin a node whose subscriptions are on the critical path."""

import time

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

SERVICE_SECONDS = 0.05


class QuickSpinner:
    """Waits on the node's present subscriptions alone, as `rclpy.wait_for_message` does.

    The executor gathers every service and event anew for each message, which takes several
    times as long as the message itself. Here it gets a turn only now and then.
    """

    def __init__(self, node: Node, executor: SingleThreadedExecutor) -> None:
        self._executor, self._subscriptions = executor, list(node.subscriptions)
        sizes = len(self._subscriptions), 0, 0, 0, 0, 0
        self._wait_set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        self._served_at = time.monotonic()

    def spin_once(self, seconds: float) -> None:
        self._wait_set.clear_entities()
        for subscription in self._subscriptions:
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(round(seconds * 1e9))
        for subscription in self._subscriptions:
            if taken := subscription.handle.take_message(subscription.msg_type, False):
                subscription.callback(taken[0])
        if time.monotonic() - self._served_at > SERVICE_SECONDS:
            self._executor.spin_once(0)
            self._served_at = time.monotonic()
