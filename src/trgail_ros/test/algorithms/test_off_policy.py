"""The replay learner on a task that is small enough to be learned in seconds."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from arm_core.datasets.episode import Episode
from arm_core.policy.export import export_policy
from arm_core.policy.layers import mlp
from arm_core.policy.policy_file import Policy
from arm_core.rollouts import Environment, Step, roll_out
from arm_core.runs.evaluation import evaluate
from arm_core.spaces.layout import Layout
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.algorithms.fast_mlp import FastMlp
from trgail_ros.algorithms.off_policy import OffPolicyTrgail
from trgail_ros.algorithms.replay_buffer import Transitions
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
        learner.remember(episode, is_over=False)
        learner.update()
    assert success_rate() > 0.8


def test_returns_stop_at_an_episodes_end_which_is_bootstrapped_only_after_a_time_out():
    failure = Episode(Layout.from_widths(1, 1), np.zeros((3, 1)), np.zeros((3, 1)), outcome=False)
    ends = [(failure, False), (replace(failure, outcome=True), True), (failure, True)]
    steps = Transitions.joined([Transitions.of(*end) for end in ends])
    end_values = torch.where(steps.ends_achieved, 8, -4)
    rewards = torch.tensor([1.0, 2, 4] * 3)
    returns, last_rows, weights = steps.n_step_returns(rewards, 2, 0.5, end_values)
    assert returns.tolist() == [2, 4, 4, 2, 4 + 2, 4 + 4, 2, 4 - 1, 4 - 2]
    assert last_rows.tolist() == [1, 2, 2, 4, 5, 5, 7, 8, 8]
    assert weights.tolist() == [0.25, 0.25, 0.5, 0.25, 0, 0, 0.25, 0, 0]


def test_a_persons_steps_are_cloned_most_and_the_steps_before_them_not_at_all():
    task = load_task("pusher")
    presets = [preset_path("replay")]
    settings = load_settings(task, presets, {"clone_updates": 100, "alpha": 0})
    replay = replace(load_replay_settings(task, presets), warmup=1)
    replay = replace(replay, updates_per_step=20, averaging_rate=0.1)
    learner = OffPolicyTrgail(Reaching(1), flawed_demos(), settings, replay, 0)
    learner.start()
    # In a state that no demo shows, the policy went one way, and then a person the other.
    observations = np.tile(np.float32([-1, 3]), (20, 1))
    intervened = np.arange(20) >= 10
    actions = np.where(intervened, -0.8, 0.8).astype(np.float32)[:, None]
    episode = Episode(learner.policy.layout, observations, actions, intervened=intervened)
    learner.remember(replace(episode, outcome=True), is_over=False)
    learner.update()
    assert learner.averaged(torch.tensor(observations[0])).item() == pytest.approx(-0.8, abs=0.1)


@pytest.mark.parametrize(("activation", "normalise"), [("relu", True), ("tanh", False)])
def test_the_written_out_backward_pass_is_autograds(activation, normalise):
    torch.manual_seed(0)
    layers = mlp([5, 8, 8, 2], activation)
    fast = FastMlp(layers, activation, normalise)
    inputs = torch.randn(7, 5, requires_grad=True)
    outputs = inputs
    for layer in layers:
        if normalise and not isinstance(layer, torch.nn.Linear):
            outputs = torch.nn.functional.rms_norm(outputs, (8,), eps=1e-5)
        outputs = layer(outputs)
    gradient = torch.randn(7, 2)
    outputs.backward(gradient)

    assert fast.forward(inputs.detach().numpy()) == pytest.approx(outputs.detach(), abs=1e-5)
    assert fast.input_gradient(gradient.numpy()) == pytest.approx(inputs.grad, abs=1e-5)
    fast.descend(gradient.numpy(), 0.01)
    torch.optim.AdamW(layers.parameters(), 0.01, weight_decay=0.01).step()
    expected = torch.nn.utils.parameters_to_vector(layers.parameters()).detach()
    assert fast.weights.numpy() == pytest.approx(expected, abs=1e-5)
