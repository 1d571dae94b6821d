"""What PPO's trainer and the replay learner's have in common."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from torch import nn

from arm_core.policy.export import export_policy
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.origin import Origin
from arm_core.policy.start_ranges import start_ranges
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Curves, Learner, State, Status
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import TrgailError
from arm_core.support.lookup import short_name
from arm_sim_bridge.setups.setup import Setup
from trgail_ros.training.trgail.history import History
from trgail_ros.training.trgail.run_config import RunConfig


class Trainer(Learner):
    """Every random draw follows from the seed and the iteration, so resuming is exact."""

    def __init__(
        self, config: RunConfig, setup: Setup, algorithm: nn.Module, stored: State | None
    ) -> None:
        self.config = config
        self.setup = setup
        self._weights = algorithm
        self.history = History()
        if stored:
            algorithm.load_state_dict(stored["learner"])
            self.history = History(**stored["history"])

    @property
    def has_begun(self) -> bool:
        """Whether it has made and judged its first policy."""
        return bool(self.history.validations)

    @property
    def has_learned(self) -> bool:
        """Whether it stopped early, because the policy is good enough."""
        return False

    @abstractmethod
    def _describe_kept_policy(self) -> str: ...

    def summary(self) -> str:
        ending = "Interrupted"
        if self.is_finished:
            ending = "Learned" if self.has_learned else "Done"
        return f"{ending} after {self.history.steps:,} steps. {self._describe_kept_policy()}"

    def state(self) -> State:
        return {"learner": self._weights.state_dict(), "history": vars(self.history)}

    def policy_file(self) -> bytes | None:
        return self.history.best_policy or None

    def curves(self) -> Curves:
        return {"training": self.history.iterations, "validation": self.history.validations}

    def status(self) -> Status:
        history = self.history
        text = "starting"
        if self.has_begun:
            exploring = history.iterations[-1]["success"] if history.iterations else 0
            text = (
                f"success {history.best['success']:6.1%} (exploring {exploring:4.0%}) "
                f"{history.steps:,} steps {history.steps_per_second:>6,.0f} steps/s"
            )
        return Status(short_name(self.config.task), history.steps, self.config.budget, text)

    def write_report(self, folder: RunFolder) -> None:
        # matplotlib is slow to import, and a sweep's trials write no report.
        from trgail_ros.training.trgail.training_report import write_training_report

        write_training_report(
            folder, self.config, self.setup, self.history, self.summary(), self.is_finished
        )

    def _export(self, policy: PolicyNetwork, first_observations: Array) -> bytes:
        """`first_observations` (episodes, obs_dim) show where the poses have begun."""
        origin = self._origin(self.setup, policy.layout, first_observations)
        return export_policy(policy, self.config.task, origin=origin)

    def _origin(self, setup: Setup, layout: Layout, first_observations: Array) -> Origin:
        return replace(
            setup.origin(layout.moves_hand),
            starts=start_ranges(layout, first_observations),
            variation=self.config.settings.vary,
        )

    def _record_iteration(self, steps: int, metrics: Mapping[str, float]) -> None:
        if not all(map(math.isfinite, metrics.values())):
            raise TrgailError("Training has diverged. Start a new run with lower learning rates.")
        self.history.steps += steps
        self.history.iterations.append({"steps": self.history.steps, **metrics})
