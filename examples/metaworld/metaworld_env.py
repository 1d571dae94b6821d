"""Any Meta-World task as the Gymnasium environment `metaworld_env:MetaWorld-v0`."""

from unittest.mock import patch

import gymnasium
import numpy as np
from gymnasium.envs.mujoco import MujocoEnv
from gymnasium.spaces import Box
from metaworld.env_dict import ALL_V3_ENVIRONMENTS

from arm_core.support.errors import suggestion

HELD_STEPS = 2  # of Meta-World's, for each action
MOST_ACTIONS = 100
SEEN = np.r_[0:11, 36:39]  # the hand, the gripper, the first object's pose, and the goal
TASKS = tuple(name.removesuffix("-v3") for name in ALL_V3_ENVIRONMENTS)


class MetaWorld(gymnasium.Env):
    """An action moves the hand (3) and works the gripper. The first success ends an episode.

    The reward is that success alone. The seed of `reset` places the objects and the goal,
    anywhere in Meta-World's own ranges.
    """

    def __init__(self, task="pick-place"):
        self.task = task.removesuffix("-v3")
        if self.task not in TASKS:
            raise ValueError(f"there is no task '{task}'. {suggestion(task, TASKS)}")
        self.sawyer = ALL_V3_ENVIRONMENTS[f"{self.task}-v3"]()
        # What `set_task` does for MT1, which would allow only 50 placements.
        self.sawyer._set_task_called = True
        self.sawyer._partially_observable = False
        del self.sawyer.sawyer_observation_space
        self.sawyer.seeded_rand_vec = True
        self.sawyer.touching_object = self._is_gripped

        self.dt = HELD_STEPS * self.sawyer.dt
        self.observation_space = Box(-np.inf, np.inf, (len(SEEN),))
        self.action_space = Box(-1, 1, (4,))
        self.whole_observation = None  # Meta-World's own, which its experts need

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        sawyer = self.sawyer
        sawyer.np_random = self.np_random
        sawyer.curr_path_length = 0
        # Meta-World builds each scene twice. The first pass moves the fixtures, and its physics
        # is thrown away. So the hand need not settle in it, which halves the time of a reset.
        sawyer._freeze_rand_vec = False
        with patch.object(sawyer, "do_simulation", lambda *_: None):
            sawyer.reset_model()
        sawyer._freeze_rand_vec = True
        observation, _ = MujocoEnv.reset(sawyer)
        observation[18:36] = observation[:18]  # There is no earlier frame.
        return self._observe(observation), {}

    def step(self, action):
        for _ in range(HELD_STEPS):
            observation, _, _, _, info = self.sawyer.step(action)
            success = bool(info["success"])
            if success:
                break
        return self._observe(observation), float(success), success, False, {"success": success}

    def close(self):
        self.sawyer.close()

    def _is_gripped(self, geom):
        """Meta-World's `touching_object`, without the loops that took a quarter of each step."""
        data = self.sawyer.data
        pairs = data.contact.geom
        on_object = (pairs == geom).any(axis=1)
        for pad in ("leftpad_geom", "rightpad_geom"):
            touching = on_object & (pairs == data.geom(pad).id).any(axis=1)
            if not data.efc_force[data.contact.efc_address[touching]].sum() > 0:
                return False
        return True

    def _observe(self, observation):
        self.whole_observation = observation
        return observation[SEEN].astype(np.float32)


gymnasium.register("MetaWorld-v0", MetaWorld, max_episode_steps=MOST_ACTIONS)
