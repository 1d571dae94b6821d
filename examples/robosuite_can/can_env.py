"""robosuite's PickPlaceCan as the Gymnasium environment `can_env:Can-v0`, as robomimic uses it."""

import logging

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

logging.disable(logging.WARNING)  # robosuite greets each import with advice

import robosuite  # noqa: E402

# robomimic's name for each observation, and robosuite's.
FIELDS = {
    "object": "object-state",
    "robot0_eef_pos": "robot0_eef_pos",
    "robot0_eef_quat": "robot0_eef_quat",
    "robot0_gripper_qpos": "robot0_gripper_qpos",
}


class Can(gymnasium.Env):
    """An action moves the hand (3), turns it (3) and works the gripper. Success ends an episode."""

    dt = 0.05

    def __init__(self):
        self.suite = robosuite.make(
            "PickPlaceCan",
            robots="Panda",
            control_freq=round(1 / self.dt),
            has_offscreen_renderer=False,
            use_camera_obs=False,
            ignore_done=True,
            hard_reset=False,
        )
        sizes = {name: len(values) for name, values in self._fields(self.suite.reset()).items()}
        self.observation_space = Dict(
            {name: Box(-np.inf, np.inf, (n,)) for name, n in sizes.items()}
        )
        self.action_space = Box(-1, 1, (7,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        # Its samplers hold on to this generator, so it is reseeded in place.
        self.suite.rng.bit_generator.state = self.np_random.spawn(1)[0].bit_generator.state
        self.suite.reset()
        return self._fields(self.suite._get_observations(force_update=True)), {}

    def step(self, action):
        observation, *_ = self.suite.step(action)
        success = bool(self.suite._check_success())
        return self._fields(observation), float(success), success, False, {"is_success": success}

    def _fields(self, observation):
        return {name: observation[theirs].astype(np.float32) for name, theirs in FIELDS.items()}


gymnasium.register("Can-v0", Can, max_episode_steps=500)
