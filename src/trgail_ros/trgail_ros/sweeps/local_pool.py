"""Run trials on this machine's cores, each in a process of its own."""

import multiprocessing
import multiprocessing.connection
import os
import sys
import threading
from multiprocessing.process import BaseProcess

from arm_core.support.cores import usable_cores
from arm_core.support.stopping import INTERRUPTED, StopRequest
from trgail_ros.sweeps.scheduler import Work
from trgail_ros.sweeps.sweep_folder import SweepFolder
from trgail_ros.sweeps.trials import Trial


class LocalPool:
    def __init__(self, folder: SweepFolder, workers: int | None, trials: int) -> None:
        self._folder = folder
        self._running: dict[Trial, BaseProcess] = {}
        self.size = min(workers or usable_cores(), trials)
        # Each trial is forked from a process that has already imported torch.
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["trgail_ros.sweeps.worker"])

    def start(self, trial: Trial, work: Work) -> None:
        threads = max(usable_cores() // self.size, 1)
        arguments = (self._folder, trial, work, threads)
        self._running[trial] = self._context.Process(target=_run, args=arguments, daemon=True)
        self._running[trial].start()

    def ended(self, seconds: float) -> list[Trial]:
        sentinels = [process.sentinel for process in self._running.values()]
        multiprocessing.connection.wait(sentinels, seconds)
        ended = [trial for trial, process in self._running.items() if process.exitcode is not None]
        for trial in ended:
            status = self._running.pop(trial).exitcode
            if status not in (0, INTERRUPTED):
                self._folder.fail(trial, f"Its process ended with status {status}.")
        return ended

    def stop(self) -> None:
        for process in self._running.values():
            process.terminate()  # It saves a checkpoint first.
        for process in self._running.values():
            process.join()


def _run(folder: SweepFolder, trial: Trial, work: Work, threads: int) -> None:
    from trgail_ros.sweeps.worker import run_trial

    threading.Thread(target=_exit_with_the_sweep, daemon=True).start()
    try:
        run_trial(folder, trial, work, threads, StopRequest.on_signals())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _exit_with_the_sweep() -> None:
    """A worker that outlived a killed sweep would keep its trial locked against the next one."""
    sweep = multiprocessing.parent_process()
    assert sweep
    sweep.join()
    os._exit(INTERRUPTED)
