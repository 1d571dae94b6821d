"""The one loop that runs a learner: it resumes, saves, logs, obeys Ctrl-C and writes the report."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing

import torch

from arm_core.runs.checkpoints import REMEDY, load_checkpoint, save_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Learner, State
from arm_core.runs.progress import ProgressBar
from arm_core.runs.tensorboard_log import TensorBoardLog
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest


class Runner:
    """`identity` is all that must stay the same for a checkpoint to belong to the run.

    A quiet run shows no progress and writes no report.
    """

    def __init__(
        self,
        folder: RunFolder,
        identity: Mapping[str, object],
        stop: StopRequest,
        quiet: bool = False,
    ) -> None:
        self._folder = folder
        self._identity = dict(identity)
        self._stop = stop
        self._quiet = quiet
        self._saved_at = -math.inf
        self._written_policy: bytes | None = None

    def run[L: Learner](
        self,
        make_learner: Callable[[State | None], L],
        watch: Callable[[L], None] = lambda _: None,
    ) -> L:
        """Return the learner when it has finished, or has been stopped and saved.

        `make_learner` gets the stored state, if the run has begun. `watch` sees each step's result.
        """
        with self._folder.locked():
            with ExitStack() as cleanup:
                # Learners choose their number of threads, and the caller keeps its own.
                cleanup.callback(torch.set_num_threads, torch.get_num_threads())
                learner = cleanup.enter_context(closing(make_learner(self._stored_state())))
                log = cleanup.enter_context(closing(TensorBoardLog(self._folder.tensorboard)))
                progress = cleanup.enter_context(ProgressBar(self._quiet))

                def show() -> None:
                    log.add(learner.curves())
                    progress.show(learner.status())
                    watch(learner)

                self._write_policy(learner)  # A kill may have come just after the checkpoint.
                self._work_to_the_end(learner, show)
            if learner.policy_file() and not self._quiet:
                learner.write_report(self._folder)
        return learner

    def _work_to_the_end(self, learner: Learner, show: Callable[[], None]) -> None:
        is_saved = True
        try:
            show()
            while not learner.is_finished:
                self._stop.check()
                learner.work(self._stop.check)
                is_saved = time.monotonic() - self._saved_at >= learner.checkpoint_seconds
                if is_saved:
                    self._save(learner)
                show()
        except KeyboardInterrupt:
            if not self._stop.requested:
                raise  # It did not come from `check_stop`, so the state may be half updated.
        if not is_saved:
            self._save(learner)

    def _stored_state(self) -> State | None:
        path = self._folder.checkpoint
        if not path.exists():
            return None
        content = load_checkpoint(path)
        if content["identity"] != self._identity:
            raise InputError(f"{path}: is not of the run in config.yaml. {REMEDY}")
        return content

    def _save(self, learner: Learner) -> None:
        save_checkpoint(self._folder.checkpoint, {"identity": self._identity, **learner.state()})
        self._write_policy(learner)
        self._saved_at = time.monotonic()

    def _write_policy(self, learner: Learner) -> None:
        content = learner.policy_file()
        if content and content != self._written_policy:
            write_atomically(self._folder.policy, content)
            self._written_policy = content
