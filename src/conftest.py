"""Fixtures for every package's tests."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DOMAIN_ID": str(60 + os.getpid() % 40),
    "ROS_PYTHON_CHECK_FIELDS": "1",
    "COLUMNS": "200",
}
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public recordings in ../shared/data are absent")
    return SHARED_DATA


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session", name="wait_until")
def wait_until_fixture():
    return wait_until


class Job:
    """A real process in a group of its own, as a shell would start it."""

    def __init__(self, command, folder, log, env=None, terminal=None):
        def take_terminal():
            os.setsid()
            os.close(os.open(terminal, os.O_RDWR))

        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                process_group=None if terminal else 0,
                preexec_fn=take_terminal if terminal else None,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.output) or self.process.poll() is not None)
        assert re.search(pattern, self.output), self.output

    def wait(self, seconds=240):
        return self.process.wait(seconds)

    def finish(self):
        assert self.wait() == 0, self.output
        return self

    def node(self, executable):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return next(child for child in children if executable in " ".join(child.cmdline()))

    def survivors(self):
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.Error):
                if os.getpgid(process.pid) == self.process.pid and process.status() != "zombie":
                    found.append(process)
        return found

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def start(tmp_path, tmp_path_factory):
    """Starts a command in the test's folder, and kills what is left of it afterwards."""
    logs, jobs = tmp_path_factory.mktemp("logs"), []

    def start(*command, **options):
        jobs.append(Job(command, tmp_path, logs / f"{len(jobs)}.txt", **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()


@pytest.fixture
def trgail(start):
    return lambda *arguments: start(Path(sys.executable).with_name("trgail"), *arguments)


@pytest.fixture
def ros_node():
    """A node of the test's own under /sim/test, and its executor."""
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("tester", namespace="/sim/test", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node, executor
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown(context=context)
