"""The run that `train --from` names, and what follows from it for the new one."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from arm_core.policy.graph_splitting import split_policy
from arm_core.policy.graph_weights import read_mlp
from arm_core.policy.policy_file import load_policy
from arm_core.runs.checkpoints import load_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.support.errors import InputError
from arm_core.support.lookup import POLICY_FILE, STANDIN, suits_task
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from trgail_ros.algorithms.hyperparameters import Settings
from trgail_ros.options import Train
from trgail_ros.training.evaluating.policy_setup import own_arm, task_for
from trgail_ros.training.trgail.run_config import DemoSource, RunConfig, is_trgail_run
from trgail_ros.training.trgail.start_source import StartSource


class EarlierRun:
    """A run's folder, or only its policy file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.policy = load_policy(path)
        file = path / POLICY_FILE if path.is_dir() else path
        self.content = file.read_bytes()
        self.folder = RunFolder(file.parent)
        self._config: dict[str, Any] = {}
        if file.name == POLICY_FILE:
            with suppress(InputError):  # The file may have been copied out of its run.
                self._config = self.folder.read_config()
        if self.policy.cameras and split_policy(self.content) is None:
            cause = "has a pretrained encoder, and only the small one can be trained further"
            raise InputError(f"{path}: {cause}. Clone it again without --encoder.")

    def complete(self, options: Train) -> Train:
        """With its cameras, and its task and simulated arm unless others are named. No --robot."""
        task = task_for(self.path, self.policy, options.task, options.task_args)
        if task is None:
            cause = "was cloned from demos of no known task"
            raise InputError(f"{self.path}: {cause}. Name one with --task.")
        arm = options.arm
        if arm is None and options.robot in (None, STANDIN):
            arm = own_arm(self.path, self.policy, task)
        return replace(options, task=task, task_args=(), arm=arm, cameras=self._cameras(options))

    def _cameras(self, options: Train) -> tuple[str, ...]:
        own = tuple(self.policy.cameras)
        if options.cameras and set(options.cameras) != set(own):
            cause = f"sees through {' and '.join(own) or 'no camera'}, and so does a run from it"
            raise InputError(f"{self.path}: {cause}. Leave out --cameras.")
        return own

    def require_fit(self, setup: Setup, options: Train) -> None:
        if options.actions not in (None, self._actions):
            cause = f"has {self._actions} actions, and so has a run that starts from it"
            raise InputError(f"{self.path}: {cause}. Leave out --actions.")
        robot = setup.robot if isinstance(setup, ArmSetup) else None
        wrong = self.policy.observe_within(setup.layout, robot)
        if wrong:
            target = options.arm or setup.task_name
            remedy = "Use the task that it learned. Only hand actions suit another arm."
            raise InputError(f"{self.path}: does not fit {target}: {'; '.join(wrong)}. {remedy}")

    def source(self) -> StartSource:
        return StartSource.of(self.path, self.content, self._spread())

    def suit(self, settings: Settings) -> Settings:
        """With its kind of action, and with its network's shape if that is a plain MLP."""
        settings = replace(settings, actions=self._actions)
        mlp = read_mlp(self.content, self.policy.layout.action_dim, self.policy.beta)
        if mlp is None:
            return settings
        return replace(settings, policy_layers=mlp.layers, activation=mlp.activation)

    def demos(self, task: str) -> DemoSource | None:
        """Those that it learned this task from, if they are still there. A clone's count is 0."""
        config = self._config
        learned = self.policy.task
        if not config or (learned and not suits_task(learned, task)):
            return None
        if is_trgail_run(config):
            source = RunConfig.read(self.folder).demos
        else:
            source = DemoSource(str(config.get("from")), 0, str(config.get("demos")))
        return source if source and Path(source.path).exists() else None

    def holds(self, path: Path) -> bool:
        return bool(self._config) and path.resolve().is_relative_to(self.folder.path.resolve())

    @property
    def _actions(self) -> Literal["joint", "hand"]:
        return "hand" if self.policy.layout.moves_hand else "joint"

    def _spread(self) -> tuple[float, ...] | None:
        """A policy that PPO has made precise would be spoilt by the noise that suits a clone."""
        if not self._config or not is_trgail_run(self._config) or self._config.get("replay"):
            return None
        try:
            log_std = load_checkpoint(self.folder.checkpoint)["learner"]["actor.policy.log_std"]
        except (InputError, KeyError):
            return None
        return tuple(log_std.exp().tolist())


def with_network_of(stored: Settings, settings: Settings) -> Settings:
    """What a run took over from the earlier one, no preset changes."""
    return replace(
        settings,
        actions=stored.actions,
        policy_layers=stored.policy_layers,
        activation=stored.activation,
    )
