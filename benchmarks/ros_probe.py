"""A benchmark's own node, on this machine alone and in a namespace of its own."""

import os
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger


class Probe:
    def __init__(self, prefix="/sim"):
        os.environ |= {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
        rclpy.init(args=[])
        self.name = f"benchmark_{os.getpid()}"
        self.namespace = f"{prefix}/{self.name}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self._clients = {}
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.executor.spin_once(max(deadline - time.monotonic(), 0))

    def request(self, service):
        """The future answer, or None if nothing offers the service."""
        if service not in self._clients:
            self._clients[service] = self.node.create_client(Trigger, service)
        client = self._clients[service]
        return client.call_async(Trigger.Request()) if client.service_is_ready() else None

    def call(self, service):
        """Whether the service has answered within 2 s, and with success."""
        answer = self.request(service)
        if answer is None:
            return False
        self.executor.spin_until_future_complete(answer, 2)
        return answer.done() and answer.result().success
