"""Run trials on this machine's cores, each in a process of its own."""

import multiprocessing
import multiprocessing.connection
import sys
from multiprocessing.process import BaseProcess

from arm_core.support.cores import usable_cores
from arm_core.support.stopping import INTERRUPTED, StopRequest
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.trials import Trial


class LocalPool:
    def __init__(self, results: Results, workers: int | None, trials: int) -> None:
        self._results, self._running = results, dict[Trial, BaseProcess]()
        self.size = min(workers or usable_cores(), trials)
        # Each trial is forked from a process that has already imported torch.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["trgail_ros.sweeps.worker", "torch.onnx.utils"])

    def start(self, trial: Trial, work: Work) -> None:
        arguments = self._results, trial, work, max(usable_cores() // self.size, 1)
        self._running[trial] = self._context.Process(target=_run, args=arguments, daemon=True)
        self._running[trial].start()

    def ended(self, seconds: float) -> list[Trial]:
        multiprocessing.connection.wait([p.sentinel for p in self._running.values()], seconds)
        ended = [trial for trial, process in self._running.items() if process.exitcode is not None]
        for trial in ended:
            if (status := self._running.pop(trial).exitcode) not in (0, INTERRUPTED):
                self._results.fail(trial, f"Its process ended with status {status}.")
        return ended

    def stop(self) -> None:
        for process in self._running.values():
            process.terminate()  # it saves a checkpoint first
        for process in self._running.values():
            process.join()


def _run(results: Results, trial: Trial, work: Work, threads: int) -> None:
    from trgail_ros.sweeps.worker import run_trial

    try:
        run_trial(results, trial, work, threads, StopRequest.on_signals())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
