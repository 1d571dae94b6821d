"""Run a job's nodes as child processes, for machines without `ros2 launch`."""

import ctypes
import importlib.util
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from trgail_ros.jobs import nodes
from trgail_ros.jobs.nodes import NodeSpec

PR_SET_PDEATHSIG = 1
POLL_SECONDS = 0.05
NO_SIGNAL = 0

Process = subprocess.Popen[bytes]


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise TrgailError(
            "rclpy is not installed. Source your ROS 2, install trgail with its [ros] extra, "
            "or train with --no-ros."
        )


def supervise(specs: Sequence[NodeSpec]) -> None:
    """Return once every node has ended well. However it goes, none is left running."""
    stop = StopRequest.on_signals()
    processes = [_start(spec) for spec in specs]
    try:
        ended = _await_end(specs, processes, stop)
        if ended is None:
            _signal(processes, signal.SIGINT, nodes.SECONDS_TO_WRITE_REPORT)
            raise KeyboardInterrupt
        spec, status = ended
        if status < 0:
            cause = f"was killed by {signal.Signals(-status).name}"
            print(f"trgail: The {spec.name} node {cause}.", file=sys.stderr, flush=True)
        if status < 0 or (status and not spec.ends_job):
            _signal(processes, NO_SIGNAL, nodes.SECONDS_TO_NOTICE)
        _signal(processes, signal.SIGINT, nodes.SECONDS_TO_OBEY)
        if status:
            sys.exit(1)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _await_end(
    specs: Sequence[NodeSpec], processes: Sequence[Process], stop: StopRequest
) -> tuple[NodeSpec, int] | None:
    """The node that ended the job and its exit status, or None on Ctrl-C."""
    while not stop.requested:
        for spec, process in zip(specs, processes, strict=True):
            if process.poll() or (process.returncode == 0 and spec.ends_job):
                return None if stop.requested else (spec, process.returncode)
        time.sleep(POLL_SECONDS)
    return None


def _start(spec: NodeSpec) -> Process:
    # -P keeps the working folder off the module path.
    command = [sys.executable, "-P", "-m", f"{spec.package}.nodes.{spec.executable}", "--ros-args"]
    for old, new in {"__ns": spec.namespace, "__node": spec.name, **spec.remappings}.items():
        command += ["-r", f"{old}:={new}"]
    for name, value in spec.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    prctl = ctypes.CDLL(None).prctl

    def tie_to_parent() -> None:
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # Until the node has its own handler, Ctrl-C would end it with a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    return subprocess.Popen(command, env=os.environ | spec.environment, preexec_fn=tie_to_parent)


def _signal(processes: Sequence[Process], number: int, seconds: float) -> None:
    """Send a signal until each has ended: one that is still starting ignores it."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(process.poll() is None for process in processes):
        for process in processes:
            process.send_signal(number)
        time.sleep(POLL_SECONDS)
