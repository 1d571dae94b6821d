"""Train, serve and record for half an hour each, and show each process's memory over time."""

import argparse
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict

import numpy as np
import psutil
from measuring import TRGAIL, measure, print_header, print_row
from ros_probe import Probe
from teleop_results import TASK, ScriptedHand

from arm_sim_bridge.teleop.scripted_operator import ScriptedOperator

SAMPLE_SECONDS = 5
STRETCHES = 6

# Each part returns its job's arguments, and what to do over and over while the job runs.


def training(probe, folder):
    return ["train", "--steps", 10**10], lambda: time.sleep(1)


def serving(probe, folder):
    measure(TRGAIL, "train", "--task", TASK.name, "--steps", 0, "--out", "run", cwd=folder)

    def arm():
        probe.call("guard/arm")
        probe.spin(1)

    return ["run", "run", "--robot", "standin", "--page"], arm


def recording(probe, folder):
    hand = ScriptedHand(probe)
    rng = np.random.default_rng(0)
    command = ["teleop", "--task", TASK.name, "--speed", 1]
    return command, lambda: hand.take(ScriptedOperator(TASK, rng.random(), rng))


def sample(job, samples, ending):
    while not ending.wait(SAMPLE_SECONDS):
        for node in psutil.Process(job.pid).children():
            name = next(word for word in node.cmdline() if word.endswith("_node"))
            samples[name.rpartition(".")[2]].append(node.memory_info().rss / 1e6)


def watch(part, probe, minutes):
    samples = defaultdict(list)
    ending = threading.Event()
    with tempfile.TemporaryDirectory() as folder:
        arguments, attend = part(probe, folder)
        command = list(map(str, [TRGAIL, *arguments, "--namespace", probe.name]))
        with subprocess.Popen(command, cwd=folder, stdout=sys.stderr) as job:
            sampler = threading.Thread(target=sample, args=(job, samples, ending))
            sampler.start()
            deadline = time.monotonic() + 60 * minutes
            try:
                while time.monotonic() < deadline:
                    assert job.poll() is None, f"{part.__name__} ended early"
                    attend()
            finally:
                ending.set()
                sampler.join()
                job.send_signal(signal.SIGINT)
    for node, megabytes in samples.items():
        stretches = np.array_split(megabytes, STRETCHES)
        peaks = [max(stretch, default=np.nan) for stretch in stretches]
        print_row(f"{part.__name__}: `{node}`", *(f"{peak:.0f}" for peak in peaks))


def main():
    parts = {part.__name__: part for part in (training, serving, recording)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--minutes", type=float, default=30)
    args = parser.parse_args()
    probe = Probe()
    ends = np.linspace(0, args.minutes, STRETCHES + 1)[1:]
    print_header("peak MB until minute", *(f"{end:g}" for end in ends))
    for part in args.parts:
        watch(parts[part], probe, args.minutes)


if __name__ == "__main__":
    main()
