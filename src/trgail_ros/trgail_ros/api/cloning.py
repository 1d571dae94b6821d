"""`trgail bc` as a function."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from arm_core.policy.policy_file import BetaChoice
from arm_core.support.stopping import Interrupted, catching_signals
from trgail_ros.api.keywords import checked_options
from trgail_ros.options import Bc
from trgail_ros.training.cloning.plan import plan_cloning


@dataclass(frozen=True)
class CloneResult:
    folder: Path
    policy: Path
    report: Path
    task: str | None  # that the policy stores
    beta: BetaChoice
    verdict: str  # on whether SLI tracks the demos' quality


def clone(demos: str | os.PathLike[str], **options: Any) -> CloneResult:
    """Clone demonstrations of mixed quality, conditioned on their synergy score β.

    The keywords are the options of `trgail bc`, as in `clone("mine.hdf5", task="pusher")`.
    What is wrong raises `TrgailError`. Ctrl-C saves the run and raises `KeyboardInterrupt`.
    """
    plan = plan_cloning(checked_options(Bc, {"demos": demos, **options}))
    folder = plan.open_folder()
    with catching_signals() as stop:
        # Importing torch takes seconds, in which Ctrl-C must already be handled.
        from arm_core.runs.runner import Runner
        from trgail_ros.training.cloning.learner import CloningLearner

        make_learner = partial(CloningLearner, plan, folder=folder, check_stop=stop.check)
        learner = Runner(folder, plan.identity, stop).run(make_learner)
    if not learner.is_finished:
        raise Interrupted
    verdict = plan.inspection.verdict()
    return CloneResult(
        folder.path, folder.policy, folder.report, plan.task_name, learner.beta, verdict
    )
