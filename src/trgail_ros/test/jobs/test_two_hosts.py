"""Two hosts, as network namespaces that reach each other and nothing else."""

import os
import re
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from arm_core.runs.checkpoints import load_checkpoint

BIN = Path(sys.executable).parent
ADDRESSES = ("10.9.0.1", "10.9.0.2")
SWEEP = """
{methods: [random, bc, trgail], demos: 3, expert_steps: 0, seeds: [0, 1],
 steps: 16000, episodes: 50, preset: small.yaml}
"""
SWEEP_IN_SHORT_STRETCHES = """
from trgail_ros.cli.main import main
from trgail_ros.sweeps import ray_pool
ray_pool.STRETCH_SECONDS = 1
main()
"""
ENVIRONMENT = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
}


class Host:
    def __init__(self, start, cable, *settings):
        wire = sys.executable, Path(__file__).with_name("wire.py"), cable.fileno(), *settings
        self.wire = start("unshare", "--net", "--mount", *wire, pass_fds=[cable.fileno()])
        self.wire.wait_for("ready")
        self._start = start
        self._network = self._network_of(self.wire.process.pid)
        self.run("mount", "-t", "tmpfs", "none", "/dev/shm").finish()  # or DDS would share it

    def run(self, *command):
        enter = "nsenter", "--net", "--mount", "--wd", "--target", self.wire.process.pid
        return self._start(*enter, *command, env=os.environ | ENVIRONMENT)

    def processes(self):
        everything = (p for p in psutil.process_iter() if p.pid != self.wire.process.pid)
        return [p for p in everything if self._network_of(p.pid) == self._network]

    def kill_processes(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    @staticmethod
    def _network_of(pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/ns/net").readlink()


@pytest.fixture
def connect_hosts(start):
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("network namespaces need root and iproute2")
    hosts = []

    def connect_hosts(loss, delay):
        for cable, address in zip(
            socket.socketpair(type=socket.SOCK_DGRAM), ADDRESSES, strict=True
        ):
            hosts.append(Host(start, cable, address, loss, delay))
            cable.close()
        return hosts

    yield connect_hosts
    for host in hosts:
        host.kill_processes()


@pytest.mark.usefixtures("no_animation")
def test_a_simulator_across_a_bad_network_gives_the_same_policy(
    connect_hosts, run, small, tmp_path
):
    near, far = connect_hosts(loss=0.03, delay=0.002)
    options = [*small, "--steps", 3200, "--seed", 4]
    learner = near.run(BIN / "trgail", "train", *options, "--remote", "--out", "remote")
    learner.wait_for("On the other host: .*\n")
    _, *arguments = shlex.split(re.search("On the other host: (.*)", learner.output)[1])
    sim = far.run(BIN / "trgail", *arguments)
    run("train", *options, "--no-ros", "--out", "local")
    learner.finish()
    sim.finish()
    local, remote = (tmp_path / out for out in ("local", "remote"))
    assert (local / "policy.onnx").read_bytes() == (remote / "policy.onnx").read_bytes()
    found, expected = (load_checkpoint(out / "checkpoint.pt")["learner"] for out in (remote, local))
    assert all(found[name].equal(expected[name]) for name in expected)


@pytest.mark.long
def test_a_sweep_on_ray_loses_a_node_and_gives_the_local_table(
    connect_hosts, trgail, small, tmp_path, wait_until
):
    head, worker = connect_hosts(loss=0, delay=0)
    shutil.copy(small[1], tmp_path / "small.yaml")
    (tmp_path / "mine.yaml").write_text(SWEEP)
    (tmp_path / "ray").mkdir()
    worker.run("mount", "-t", "tmpfs", "none", "ray").finish()  # it does not see the results
    local = trgail("sweep", "mine.yaml", "--out", "local")
    address = f"{ADDRESSES[0]}:6379"
    node = BIN / "ray", "start", "--num-cpus=1", "--object-store-memory=100000000"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # for socket paths
        head.run(*node, "--head", "--include-dashboard=false", f"--temp-dir={short}").finish()
        worker.run(*node, f"--address={address}").finish()
        arguments = "sweep", "mine.yaml", "--ray", address, "--out", "ray"
        job = head.run(sys.executable, "-c", SWEEP_IN_SHORT_STRETCHES, *arguments)

        def is_working(process):
            with suppress(psutil.Error):
                return "ray::run_stretch" in " ".join(process.cmdline())

        job.wait_for("bc-seed.*done")
        wait_until(lambda: any(map(is_working, worker.processes())))
        worker.kill_processes()
        job.finish(), local.finish()

    def results(folder):
        patterns = "results.md", "trials/*.json", "trials/*/policy.onnx"
        return {p.relative_to(folder): p.read_bytes() for g in patterns for p in folder.glob(g)}

    expected = results(tmp_path / "local")
    assert len(expected) == 13
    assert results(tmp_path / "ray") == expected
    trial = next(tmp_path.glob("ray/trials/*trgail-seed0*/"))
    assert len(list(trial.glob("tensorboard/*"))) == 1
    assert str(tmp_path / "ray/trials") in (trial / "config.yaml").read_text()
