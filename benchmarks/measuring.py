"""Run a command, and measure its wall time and the memory of all its processes."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

import psutil

TRGAIL = Path(sys.executable).with_name("trgail")
SAMPLE_SECONDS = 0.5


@dataclass
class Measured:
    seconds: float
    megabytes: float  # the peak sum of resident sizes, which counts shared pages more than once
    output: str

    def json(self):
        return json.loads(self.output.splitlines()[-1])


def measure(*command, **options):
    started, peak = time.perf_counter(), 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(list(map(str, command)), **pipes, **options)
    while True:
        try:
            output, errors = process.communicate(timeout=SAMPLE_SECONDS)
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if process.returncode:
        sys.exit(f"{command} failed:\n{output}{errors}")
    return Measured(time.perf_counter() - started, peak / 1e6, output)


def spread(values, style=",.0f"):
    return f"{median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def mean_and_range(values, style):
    return f"{mean(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
