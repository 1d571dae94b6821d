"""Run a command, and measure its wall time and the memory of all its processes."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

TRGAIL = Path(sys.executable).with_name("trgail")
SAMPLE_SECONDS = 0.1
SECONDS_TO_END = 5
# The rclpy wheels set these for this environment alone.
WHEELS_VARIABLES = ("LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE")


@dataclass
class Measured:
    seconds: float
    megabytes: float  # the peak sum of resident sizes, which counts shared pages more than once
    output: str

    def json(self):
        return json.loads(self.output.splitlines()[-1])

    def as_reported(self):
        """With the time that the command has measured itself."""
        return replace(self, seconds=self.json()["seconds"])


class PeakMemory:
    """Samples a process and its children on a thread, until `stop`."""

    def __init__(self, pid):
        self._pid = pid
        self._peak_bytes = 0
        self._ended = threading.Event()
        threading.Thread(target=self._sample, daemon=True).start()

    def stop(self):
        """Returns the peak, in MB."""
        self._ended.set()
        return self._peak_bytes / 1e6

    def _sample(self):
        import psutil  # which not every peer's environment has

        while not self._ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                parent = psutil.Process(self._pid)
                family = [parent, *parent.children(recursive=True)]
                total = sum(member.memory_info().rss for member in family)
                self._peak_bytes = max(self._peak_bytes, total)


def measure(*command, status=0, **options):
    """Run it to its end, which must be with `status`. `options` go to `subprocess.Popen`."""
    started = time.perf_counter()
    process = _start(command, stderr=subprocess.PIPE, **options)
    memory = PeakMemory(process.pid)
    output, errors = process.communicate()
    measured = Measured(time.perf_counter() - started, memory.stop(), output)
    if process.returncode != status:
        sys.exit(f"{command} failed:\n{output}{errors}")
    return measured


def measure_until(text, *command):
    """The time is that at which the output holds `text`. Ctrl-C then ends the command."""
    started = time.perf_counter()
    process = _start(command, stderr=subprocess.STDOUT, process_group=0)
    memory = PeakMemory(process.pid)
    output = ""
    for line in process.stdout:
        output += line
        if text in line:
            break
    else:
        sys.exit(f"{command} failed:\n{output}")
    measured = Measured(time.perf_counter() - started, memory.stop(), output)
    os.killpg(process.pid, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=SECONDS_TO_END)
    process.kill()  # a shell's background job ignores Ctrl-C
    return measured


def _start(command, **options):
    return subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options)


def variables_for_another_python():
    """Our environment variables, less those that would break another virtual environment."""
    return {name: value for name, value in os.environ.items() if name not in WHEELS_VARIABLES}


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
    """The median, and the range if there are several."""
    if len(values) == 1:
        return f"{values[0]:{style}}"
    return f"{median(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def mean_and_range(values, style):
    return f"{mean(values):{style}} ({min(values):{style}} to {max(values):{style}})"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
