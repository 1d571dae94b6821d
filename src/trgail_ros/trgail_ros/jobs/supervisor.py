"""Run a job's nodes as child processes, for machines without `ros2 launch`."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arm_core.support import node_outcomes
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import Interrupted, StopRequest, catching_signals
from trgail_ros.jobs.node_specs import (
    SECONDS_TO_NOTICE,
    SECONDS_TO_OBEY,
    SECONDS_TO_WRITE_REPORT,
    NodeSpec,
)
from trgail_ros.page import job_news

PR_SET_PDEATHSIG = 1
POLL_SECONDS = 0.05
NO_SIGNAL = 0
PAGE = "page"

type Process = subprocess.Popen[bytes]


class NodeError(TrgailError):
    """A node has failed, and that has been printed. `result` is what the job had reached."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


def supervise[R](
    specs: Sequence[NodeSpec], to_result: Callable[[dict[str, Any]], R] | None = None
) -> R | None:
    """Return what a node has handed over, once all have ended well. None is ever left running."""
    with TemporaryDirectory() as name, catching_signals() as stop:
        outcomes = Path(name)
        ended = _run(specs, outcomes, stop)
        handed_over = node_outcomes.read_result(outcomes)
        result = to_result(handed_over) if to_result and handed_over else None
        if ended is None:
            raise Interrupted(result)
        spec, status = ended
        if status != 0:
            raise NodeError(_cause(spec, status, outcomes), result)
        return result


def _run(
    specs: Sequence[NodeSpec], outcomes: Path, stop: StopRequest
) -> tuple[NodeSpec, int] | None:
    """The node that ended the job and its exit status, or None after Ctrl-C."""
    processes: list[Process] = []
    try:
        ended = _start_and_await_end(specs, processes, outcomes, stop)
        if ended is None:
            _signal_until_ended(processes, signal.SIGINT, SECONDS_TO_WRITE_REPORT)
            return None
        spec, status = ended
        ending = job_news.JobEnding("finished")
        if status:
            ending = job_news.JobEnding("crashed", _cause(spec, status, outcomes))
        job_news.announce_ending(outcomes, ending)
        was_killed = status < 0
        if was_killed:
            print(f"trgail: {_describe_end(spec, status)}", file=sys.stderr, flush=True)
        if was_killed or (status and not spec.ends_job):
            # The others get time to notice, and to say what it means for them.
            _signal_until_ended(processes, NO_SIGNAL, SECONDS_TO_NOTICE)
        _signal_until_ended(processes, signal.SIGINT, SECONDS_TO_OBEY)
        return ended
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _start_and_await_end(
    specs: Sequence[NodeSpec], processes: list[Process], outcomes: Path, stop: StopRequest
) -> tuple[NodeSpec, int] | None:
    """Each process is added to `processes`. If there is a page, the others wait until it is up."""
    pages = [spec for spec in specs if spec.name == PAGE]
    specs = pages + [spec for spec in specs if spec.name != PAGE]
    while not stop.requested:
        is_page_up = not pages or job_news.is_listening(outcomes)
        for spec in (specs if is_page_up else pages)[len(processes) :]:
            processes.append(_start(spec, outcomes))
        for spec, process in zip(specs, processes, strict=False):
            status = process.poll()
            if status is not None and (status != 0 or spec.ends_job):
                return None if stop.requested else (spec, status)
        time.sleep(POLL_SECONDS)
    return None


def _cause(spec: NodeSpec, status: int, outcomes: Path) -> str:
    return node_outcomes.read_error(outcomes, spec.name) or _describe_end(spec, status)


def _describe_end(spec: NodeSpec, status: int) -> str:
    if status < 0:
        return f"The {spec.name} node was killed by {signal.Signals(-status).name}."
    return f"The {spec.name} node ended with status {status}."


def _start(spec: NodeSpec, outcomes: Path) -> Process:
    module = f"{spec.package}.nodes.{spec.executable}"
    # -P keeps the working folder off the module path.
    command = [sys.executable, "-P", "-m", module, "--ros-args"]
    for old, new in {"__ns": spec.namespace, "__node": spec.name, **spec.remappings}.items():
        command += ["-r", f"{old}:={new}"]
    for name, value in spec.parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    environment = os.environ | spec.environment | {node_outcomes.FOLDER_VARIABLE: str(outcomes)}
    prctl = ctypes.CDLL(None).prctl

    def tie_to_parent() -> None:
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # Until the node has its own handler, Ctrl-C would end it with a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    return subprocess.Popen(command, env=environment, preexec_fn=tie_to_parent)


def _signal_until_ended(processes: Sequence[Process], number: int, seconds: float) -> None:
    """The signal is repeated, because a node that is still starting ignores it."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(process.poll() is None for process in processes):
        for process in processes:
            process.send_signal(number)
        time.sleep(POLL_SECONDS)
