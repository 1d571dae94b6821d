"""Another run's policy, as the learner of this one sees it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import onnx
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.graph_weights import read_mlp
from arm_core.policy.layers import seeded_weights
from arm_core.policy.network import PolicyNetwork
from arm_core.policy.policy_file import Policy
from arm_core.rollouts import Act, Environment
from arm_core.spaces.hand_view import closure_on
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from trgail_ros.algorithms.distilling import distil
from trgail_ros.algorithms.on_policy import set_cloned_spread
from trgail_ros.algorithms.starting_policy import new_policy, stored_policy
from trgail_ros.training.trgail.run_config import RunConfig

TOLERANCE = 1e-3  # within which a network that was read back must act as its file does


class GivenPolicy:
    """`env` is what the learner sees, so it has this policy's kind of action."""

    def __init__(self, content: bytes, config: RunConfig, setup: Setup, env: Environment) -> None:
        self._content = content
        self._config = config
        self._setup = setup
        self._env = env
        self._origin = Policy(content).origin
        # Without an origin it takes and gives what its graph does, and converts nothing.
        self._policy = Policy(_with_metadata(content, origin="{}"))

    def start_episode(self) -> Act:
        self._policy.reset()
        return lambda observations: self._act(self._with_its_gripper(observations))

    def file(self) -> bytes | None:
        """The policy itself, labelled as this run's. None if it was for another arm."""
        ours = self._setup.origin(self._env.layout.moves_hand)
        if self._origin.arm_layout != ours.arm_layout or self._has_other_gripper:
            return None
        origin = replace(
            self._origin, arm=ours.arm, is_other_arm=ours.is_other_arm, robot=ours.robot
        )
        return _with_metadata(self._content, task=self._config.task, origin=origin.to_metadata())

    def network(self, demos: Sequence[Episode], check_stop: Callable[[], None]) -> PolicyNetwork:
        """Its own weights at its own β, if it is a plain MLP. Else a new MLP that imitates it."""
        config = self._config
        assert config.start
        torch.set_num_threads(1)
        network = self._read_back(demos[0].observations)
        spread = config.start.spread if network else None
        if network is None:
            with seeded_weights(config.seed):
                network = new_policy(self._env, config.settings, demos)
            simulator = None if config.replay else self._env  # One arm's steps are too dear.
            teacher = self.start_episode
            distil(network, teacher, demos, simulator, config.settings, config.seed, check_stop)
        set_cloned_spread(network, config.settings)
        if spread and len(spread) == len(network.log_std):
            network.log_std.data = torch.tensor(spread).log()
        return network

    def _act(self, observations: Array) -> Array:
        """It may see only some of the fields, or all of them as one plain vector."""
        own = self._policy.layout
        if own.widths.keys() <= self._env.layout.widths.keys():
            observations = own.join(self._env.layout.split(observations))
        return self._policy.act(observations)

    def _read_back(self, sample: Array) -> PolicyNetwork | None:
        layout = self._env.layout
        policy = self._policy
        mlp = read_mlp(self._content, layout.action_dim, policy.beta)
        if mlp is None or policy.layout.obs_dim != layout.obs_dim:
            return None
        weights = {name: torch.tensor(values) for name, values in mlp.arrays.items()}
        weights["log_std"] = torch.zeros(layout.action_dim)
        try:
            network = stored_policy(self._env, self._config.settings, weights, "")
            with torch.no_grad():
                actions = network(torch.from_numpy(sample)).numpy()
        except RuntimeError:  # Its features were of other kinds of field.
            return None
        policy.reset()
        expected = self._act(sample)
        # A clone's own bounds may be narrower than the environment's.
        actions = actions.clip(expected.min(0), expected.max(0))
        if not np.allclose(
            actions, expected.clip(self._env.lowest, self._env.highest), atol=TOLERANCE
        ):
            return None
        if self._has_other_gripper:
            self._rescale_gripper(network)
        return network

    @property
    def _has_other_gripper(self) -> bool:
        trained_on = self._origin.robot
        if not (isinstance(self._setup, ArmSetup) and trained_on and trained_on.gripper):
            return False
        ours = self._setup.robot.gripper
        is_observed = GRIPPER in self._env.layout.columns
        return is_observed and ours is not None and ours.fingers != trained_on.gripper.fingers

    def _its_closures(self, closures: Array) -> Array:
        trained_on = self._origin.robot
        assert isinstance(self._setup, ArmSetup) and trained_on and trained_on.gripper
        return closure_on(trained_on.gripper, self._setup.robot, closures)

    def _with_its_gripper(self, observations: Array) -> Array:
        if not self._has_other_gripper:
            return observations
        fields = self._env.layout.split(observations)
        fields[GRIPPER] = self._its_closures(fields[GRIPPER])
        return self._env.layout.join(fields)

    def _rescale_gripper(self, network: PolicyNetwork) -> None:
        """So that the same gap between the fingers gives about the same feature as before."""
        closures = np.linspace(0, 1, 50)
        slope, offset = np.polyfit(closures, self._its_closures(closures), 1).tolist()
        scales = network.features.standardiser
        feature = network.features.of_field(GRIPPER)
        scales.mean[feature] = (scales.mean[feature] - offset) / slope
        scales.scale[feature] /= slope


def _with_metadata(content: bytes, **changes: str) -> bytes:
    model = onnx.load_from_string(content)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | changes)
    return model.SerializeToString()
