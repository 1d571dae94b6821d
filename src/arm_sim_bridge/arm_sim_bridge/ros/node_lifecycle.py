"""Start and stop a node cleanly."""

import hashlib
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from arm_core.support.errors import InputError, TrgailError
from arm_core.support.node_outcomes import hand_over_error
from arm_core.support.stopping import StopRequest
from arm_core.support.system_errors import explaining_system_errors


def run_node(name: str, body: Callable[[Node, SingleThreadedExecutor, StopRequest], None]) -> None:
    """Run `body` and exit: with 0 when it ends or on Ctrl-C, with 1 and its message on an error."""
    # rclpy's own handler would let a second Ctrl-C, which launch sends, kill the clean-up.
    stop = StopRequest.on_signals()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = Node(name)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        with explaining_system_errors(), _claim_name(node), suppress(KeyboardInterrupt):
            body(node, executor, stop)
    except TrgailError as error:
        hand_over_error(name, str(error))
        sys.exit(f"{name}: {error}")
    finally:
        node.destroy_node()
        rclpy.shutdown()
    if stop.received not in (None, signal.SIGINT):
        sys.exit(f"{name}: stopped by {signal.Signals(stop.received).name}.")


def number_parameter(node: Node, name: str, default: float) -> float:
    """A parameter that is declared as a double would refuse `beta:=1`."""
    value = node.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)).value
    if type(value) not in (int, float):
        raise InputError(f"The parameter '{name}' is {value!r}. Give a number.")
    return float(value)


def _claim_name(node: Node) -> socket.socket:
    """Refuse a second node of this name before it can disturb the first one's run.

    Discovery is too slow for that. An abstract socket is a lock that dies with its process.
    """
    name = node.get_fully_qualified_name()
    key = hashlib.sha256(f"{node.context.get_domain_id()}{name}".encode()).hexdigest()
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0trgail-{key}")
    except OSError as error:
        raise TrgailError(f"{name} is already running. Choose another --namespace.") from error
    return claim
