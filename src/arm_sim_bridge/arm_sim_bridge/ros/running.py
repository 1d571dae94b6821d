"""Start and stop a node cleanly."""

import sys
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from arm_core.errors import TrgailError
from arm_core.stopping import StopRequest


def run_node(name: str, body: Callable[[Node, SingleThreadedExecutor, StopRequest], int]) -> None:
    """Exit with the status that `body` returns, or with 1 and the message of its error."""
    # rclpy's own handler would let a second Ctrl-C, which launch sends, kill the clean-up.
    stop = StopRequest.on_signals()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        status = body(node, executor, stop)
    except TrgailError as error:
        print(f"{name}: {error}", file=sys.stderr, flush=True)
        status = 1
    finally:
        node.destroy_node()
        rclpy.shutdown()
    sys.exit(status)
