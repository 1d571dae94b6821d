"""Run TRGAIL in its folder, on whichever environment it is given."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from arm_core.datasets.episode import Episode
from arm_core.rollouts import Environment
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import State
from arm_core.runs.runner import Runner
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.setup import ArmSetup
from arm_sim_bridge.sim.late_press import ArmWithLatePress
from synergy_bc_ros.sli.weighting import weighted_by_sli
from trgail_ros.training.trgail.ppo_trainer import PpoTrainer
from trgail_ros.training.trgail.replay_trainer import ReplayTrainer
from trgail_ros.training.trgail.result import TrainResult
from trgail_ros.training.trgail.run_config import RunConfig
from trgail_ros.training.trgail.trainer import Trainer

type Watch = Callable[[Trainer], None]
"""Is shown the trainer after each step of its work."""


def simulated_env(config: RunConfig, setup: ArmSetup, threads: int = 0) -> Environment:
    """For a run in one process."""
    if config.press:
        assert setup.task
        return ArmWithLatePress(setup.task)
    return setup.simulate(config.arms, threads)


def run_trgail(
    folder: RunFolder,
    config: RunConfig,
    setup: ArmSetup,
    demos: Sequence[Episode],
    env: Environment,
    stop: StopRequest,
    quiet: bool = False,
    watch: Watch = lambda _: None,
) -> TrainResult:
    """Return at the end or on `stop`. This closes the environment."""

    def make_trainer(stored: State | None) -> Trainer:
        kind = ReplayTrainer if config.replay else PpoTrainer
        return kind(config, setup, env, demos_to_learn_from(config, demos), stored)

    with closing(env):
        trainer = Runner(folder, config.identity(), stop, quiet).run(make_trainer, watch)
    if not trainer.has_begun:
        return TrainResult(folder.path, False, 0, None, None, "Interrupted before training began.")
    history = trainer.history
    return TrainResult(
        folder=folder.path,
        is_finished=trainer.is_finished,
        steps=history.steps,
        start_success=history.validations[0]["success"],
        success=history.best["success"],
        summary=trainer.summary(),
    )


def demos_to_learn_from(config: RunConfig, demos: Sequence[Episode]) -> Sequence[Episode]:
    if config.sli_weights:
        demos = weighted_by_sli(demos)
    if config.success_topic:  # What the demos record may be the success of another goal.
        return [replace(episode, success=None, outcome=None) for episode in demos]
    return demos
