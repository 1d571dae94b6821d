"""The replay learner on a task that is small enough to be learned in seconds."""

import numpy as np

from arm_core.policy.export import export_policy
from arm_core.policy.policy_file import Policy
from arm_core.rollouts import Environment, Step, roll_out
from arm_core.runs.evaluation import evaluate
from arm_core.spaces.layout import Layout
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.algorithms.off_policy import OffPolicyTrgail
from trgail_ros.options.preset_files import preset_path
from trgail_ros.training.trgail.presets import load_replay_settings, load_settings


class Reaching(Environment):
    """A point on a line must come to rest at its goal."""

    def __init__(self, arms):
        limit = np.ones(1, np.float32)
        super().__init__(Layout.from_widths(2, 1), arms, -limit, limit)

    def reset(self, seed, ready=None):
        self.steps = 0
        goals = np.random.default_rng(seed).uniform(0.5, 1.5, self.arms)
        self.state = np.c_[np.zeros(self.arms), goals].astype(np.float32)
        return self.state.copy()

    def step(self, actions):
        self.steps += 1
        self.state[:, 0] += 0.3 * actions[:, 0].clip(-1, 1)
        success = np.abs(self.state[:, 1] - self.state[:, 0]) < 0.15
        return Step(self.state.copy(), success.astype(float), success, self.steps == 12)


def flawed_demos():
    """Their operator stops a fifth short of the goal, so only those with a near goal succeed."""
    env = Reaching(8)
    rollout = roll_out(env, lambda rows: (2 * (0.8 * rows[:, 1:] - rows[:, :1])).clip(-1, 1), 0)
    return rollout.episodes(env.layout)


def test_the_replay_learner_improves_on_its_clone():
    task = load_task("pusher")
    presets = [preset_path("replay")]
    settings = load_settings(task, presets, {"clone_updates": 300})
    env = Reaching(1)
    learner = OffPolicyTrgail(env, flawed_demos(), settings, load_replay_settings(task, presets), 0)

    def success_rate():
        policy = Policy(export_policy(learner.averaged, None))
        return evaluate(Reaching(200), policy.start_episode, 200, seed=1).success_rate

    learner.start()
    assert success_rate() < 0.5
    for seed in range(100):
        (episode,) = roll_out(env, learner.explorer(), seed).episodes(env.layout)
        learner.remember(episode, pressed=False)
        learner.update()
    assert success_rate() > 0.8
