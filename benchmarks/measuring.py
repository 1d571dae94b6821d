"""Run a command, and measure its wall time and the memory of all its processes."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

TRGAIL = Path(sys.executable).with_name("trgail")
SAMPLE_SECONDS, SECONDS_TO_END = 0.1, 5


@dataclass
class Measured:
    seconds: float
    megabytes: float  # the peak sum of resident sizes, which counts shared pages more than once
    output: str

    def json(self):
        return json.loads(self.output.splitlines()[-1])

    def as_reported(self):
        return replace(self, seconds=self.json()["seconds"])


def measure(*command, status=0, until=None, **options):
    """With `until`, the time is that at which the output holds this text. Ctrl-C then ends it."""
    import psutil  # which not every peer's environment has

    peak, ended = 0, threading.Event()

    def sample():
        nonlocal peak
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile("w+") as errors:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT if until else errors}
        started, output = time.perf_counter(), ""
        process = subprocess.Popen(
            list(map(str, command)),
            text=True,
            process_group=0 if until else None,
            **pipes,
            **options,
        )
        threading.Thread(target=sample, daemon=True).start()
        while (line := process.stdout.readline()) and not (until and until in line):
            output += line
        if not line:
            process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        if line:
            os.killpg(process.pid, signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=SECONDS_TO_END)
            process.kill()  # a shell's background job ignores Ctrl-C
        elif until or process.returncode != status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{output}{errors.read()}")
    return Measured(seconds, peak / 1e6, output)


def time_named_case(cases):
    """The command line names a case, which returns what to time and perhaps what to do after."""
    prepared = cases[sys.argv[1]](*sys.argv[2:])
    timed, *afterwards = prepared if isinstance(prepared, tuple) else (prepared,)
    started = time.perf_counter()
    timed()
    print("\n" + json.dumps({"seconds": time.perf_counter() - started}))
    for action in afterwards:
        action()


def spread(values, style=",.0f"):
    extremes = f" ({min(values):{style}} to {max(values):{style}})" * (len(values) > 1)
    return f"{median(values):{style}}{extremes}"


def mean_and_range(values, style):
    return f"{mean(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
