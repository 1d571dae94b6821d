"""Run TRGAIL in its folder, on whichever environment it is given."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from arm_core.datasets.episode import Episode
from arm_core.datasets.hand_actions import in_hand_view, needs_turning
from arm_core.policy.policy_file import Policy
from arm_core.rollouts import Environment
from arm_core.rollouts.chosen_fields import WithChosenFields
from arm_core.rollouts.hand_actions import WithHandActions
from arm_core.rollouts.varied_demos import vary_demos
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import State
from arm_core.runs.runner import Runner
from arm_core.spaces.actions.hand_delta import HandPoseDelta
from arm_core.spaces.hand_view import HandView
from arm_core.success.classifier import load_classifier
from arm_core.success.judged_env import WithLearnedSuccess
from arm_core.support.seeds import Stream, derive_seed
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv
from arm_sim_bridge.setups.setup import ArmSetup, GymnasiumSetup, Setup
from arm_sim_bridge.sim.late_press import ArmWithLatePress
from arm_sim_bridge.teleop.scripted_takeovers import WithScriptedTakeovers
from synergy_bc_ros.sli.weighting import weighted_by_sli
from trgail_ros.training.trgail.camera_trainer import CameraTrainer
from trgail_ros.training.trgail.given_policy import GivenPolicy
from trgail_ros.training.trgail.history import History
from trgail_ros.training.trgail.learned_success import judged_by, with_cameras_for
from trgail_ros.training.trgail.ppo_trainer import PpoTrainer
from trgail_ros.training.trgail.replay_trainer import ReplayTrainer
from trgail_ros.training.trgail.result import TrainResult
from trgail_ros.training.trgail.run_config import RunConfig
from trgail_ros.training.trgail.start_source import other_arms_with_demos
from trgail_ros.training.trgail.trainer import Trainer

type Watch = Callable[[Trainer], None]
"""Is shown the trainer after each step of its work."""


def simulated_env(config: RunConfig, setup: Setup, threads: int = 0) -> Environment:
    """For a run in one process."""
    if isinstance(setup, GymnasiumSetup):
        return GymnasiumEnv(setup.task, config.arms, is_for_training=True)
    if config.press:
        assert setup.task
        return ArmWithLatePress(setup.task, config.settings.vary, setup.layout.cameras)
    if config.success:
        classifier = load_classifier(config.success)
        watched = with_cameras_for(classifier, setup)
        env = watched.simulate(config.arms, threads, config.settings.vary)
        return WithLearnedSuccess(env, classifier)
    return setup.simulate(config.arms, threads, config.settings.vary)


def run_trgail(
    folder: RunFolder,
    config: RunConfig,
    setup: Setup,
    demos: Sequence[Episode],
    env: Environment,
    stop: StopRequest,
    quiet: bool = False,
    watch: Watch = lambda _: None,
) -> TrainResult:
    """Return at the end or on `stop`. This closes the environment."""

    def make_trainer(stored: State | None) -> Trainer:
        seen_env = env
        seen_demos = demos_to_learn_from(config, demos)  # SLI is of the joints' steps.
        if isinstance(setup, ArmSetup):
            supervised_env = _with_scripted_takeovers(config, setup, env, stored)
            seen_env, seen_demos = _as_learner_sees(
                folder, config, setup, supervised_env, seen_demos
            )
            if config.cameras:
                return CameraTrainer(config, setup, seen_env, seen_demos, stored, folder)
        given = None
        start = None
        if config.start and not stored:
            given = GivenPolicy(config.start.read_copy(folder), config, setup, seen_env)
            start = given.network(seen_demos, stop.check)
        if config.replay:
            return ReplayTrainer(config, setup, seen_env, seen_demos, stored, start)
        return PpoTrainer(config, setup, seen_env, seen_demos, stored, start, given)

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


def _with_scripted_takeovers(
    config: RunConfig, setup: ArmSetup, env: Environment, stored: State | None
) -> Environment:
    """With what is left of their budget, if the run has one."""
    if not config.takeover_seconds:
        return env
    assert setup.task
    spent = History(**stored["history"]).takeover_seconds if stored else 0.0
    return WithScriptedTakeovers(env, setup.task, config.takeover_seconds - spent)


def _as_learner_sees(
    folder: RunFolder,
    config: RunConfig,
    setup: ArmSetup,
    env: Environment,
    demos: Sequence[Episode],
) -> tuple[Environment, Sequence[Episode]]:
    """With the tracker's errors, and with the run's kind of action."""
    variation = config.settings.vary
    if config.cameras or config.success:
        env = WithChosenFields(env, setup.layout)
    if variation:
        env = setup.with_tracker_errors(env, variation)
    if config.settings.actions == "hand":
        view = setup.hand_view(hand_turns(folder, config, setup, demos))
        env = WithHandActions(env, view)
        demos = in_hand_view(demos, _view_of_demos(folder, config, setup, demos, view))
    if variation and demos and not config.replay:
        seed = derive_seed(config.seed, Stream.CLONING)
        assert setup.task
        tracked = setup.interface.measured_poses
        demos = vary_demos(demos, tracked, variation, setup.task.movable, seed)
    return env, demos


def hand_turns(
    folder: RunFolder, config: RunConfig, setup: ArmSetup, demos: Sequence[Episode]
) -> bool:
    """Whether the run's hand actions turn the hand too."""
    if config.start:
        return Policy(config.start.read_copy(folder)).layout.action_kind == HandPoseDelta.name
    return needs_turning(setup.interface, demos)


def _view_of_demos(
    folder: RunFolder, config: RunConfig, setup: ArmSetup, demos: Sequence[Episode], view: HandView
) -> HandView:
    """With --from, they may be of another arm than the one that `view` is of."""
    if config.start:
        for arm in other_arms_with_demos(setup, Policy(config.start.read_copy(folder))):
            if arm.layout.joints == demos[0].layout.joints:
                return HandView(arm.interface, view.layout, setup.robot.gripper)
    return view


def demos_to_learn_from(config: RunConfig, demos: Sequence[Episode]) -> Sequence[Episode]:
    if config.success:
        demos = judged_by(load_classifier(config.success), demos)
    if config.sli_weights:
        demos = weighted_by_sli(demos)
    if config.success_topic:  # What the demos record may be the success of another goal.
        return [replace(episode, success=None, outcome=None) for episode in demos]
    return demos
