"""`train --task ID` and `train --from RUN`, on a task that takes microseconds a step."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

import trgail_ros
from arm_core import load_episodes, load_policy
from arm_core.datasets import save_episodes
from arm_core.rollouts import roll_out
from arm_core.support.gymnasium_ids import arguments_of, as_word, with_arguments
from arm_core.support.trust import is_trusted
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask
from trgail_ros.algorithms.on_policy import OnPolicyTrgail
from trgail_ros.training.trgail.presets import load_settings

STORED = Path(__file__).parents[1]
TINY = """
arms: 16
clone_updates: 100
policy_layers: [16]
critic_layers: [32]
discriminator_layers: [16]
discriminator_updates: 3
discriminator_batch: 64
cloned_spread: 1.5
"""


class Ledge(gymnasium.Env):
    """Walk right to the goal. A step too far to the left falls off, which ends the episode too."""

    observation_space = Box(-9, 9, (1,))
    action_space = Box(-1, 1, (2,))  # The second does nothing, but gives the demos different SLIs.

    def __init__(self, goal=1.0, key="is_success", stops=True, seeded=True):
        self.goal, self.key, self.stops, self.seeded = goal, key, stops, seeded

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed if self.seeded else None)
        self.place = self.np_random.uniform(-0.1, 0.3, 1)
        return self.place, {}

    def step(self, action):
        assert abs(action[0]) <= 1
        self.place = self.place + 0.25 * action[0]
        success = abs(self.place[0] - self.goal) < 0.2
        has_ended = self.stops and (success or self.place[0] < -0.3)
        return self.place, self.place[0], has_ended, False, {self.key: success}


gymnasium.register("Ledge-v0", Ledge, max_episode_steps=12)


def walks(speed, task="Ledge-v0", arms=3):
    env = GymnasiumEnv(GymnasiumTask(task), arms)
    rng = np.random.default_rng(0)
    rollout = roll_out(env, lambda _: rng.normal(speed, 0.1, (arms, 2)).astype("f4"), 0)
    return rollout, rollout.episodes(env.layout, "Ledge-v0")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(TINY)
    save_episodes("slow.hdf5", walks(0.2)[1])  # too slow to arrive
    save_episodes("good.hdf5", walks(0.7)[1])
    return {"task": "Ledge-v0", "preset": "tiny.yaml"}


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("trgail_ros.training.trgail.trainer.Trainer.write_report", lambda *_: None)


def test_each_arm_ends_at_its_own_time():
    rollout, episodes = walks(0.3, arms=12)
    assert len(set(rollout.lengths)) > 2
    assert rollout.terminated.tolist() == rollout.outcomes.tolist() != [True] * 12
    for arm, episode in enumerate(episodes):
        assert len(episode) == rollout.lengths[arm]
        assert episode.success.sum() == episode.success[-1] == episode.outcome
        assert not rollout.rewards[len(episode) :, arm].any()


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_neither_falling_early_nor_delaying_success_pays(alpha):
    """Whatever the discriminator thinks of the steps, by the returns that the critic is given."""
    task = GymnasiumTask("Ledge-v0")
    settings = replace(load_settings(task), alpha=alpha, gae_lambda=1.0, fade_imitation=False)
    speeds = {"falls": -1, "falls late": -0.15, "arrives late": 0.45, "arrives": 1}
    env = GymnasiumEnv(task, len(speeds), is_for_training=True)
    learner = OnPolicyTrgail(env, walks(0.7)[1], settings, seed=0)
    actions = learner.policy.actions(
        torch.tensor([[speed, 0] for speed in speeds.values()]).float()
    )
    learner.policy.mean = lambda _: actions
    learner.policy.log_std.data.fill_(-20)
    experience = learner.collect(0)
    assert experience.rollout.terminated.tolist() == [True, True, True, True]

    targets = []
    learner.critic.update = lambda _, returns, __: targets.append(returns) or 0.0
    learner._warmup = 1
    learner.update(experience, 0)
    assert len(targets[0]) == experience.rollout.lengths.sum()
    falls, falls_late, arrives_late, arrives = targets[0][: len(speeds)]
    assert falls <= falls_late < arrives_late < arrives


def test_ppo_learns_and_resumes_exactly(files, run):
    options = {**files, "demos": "slow.hdf5", "task_args": {"goal": 0.95}}
    whole = trgail_ros.train(**options, steps=3000, out="whole")
    assert whole.start_success < 0.5 < 0.9 < whole.success
    assert "goal=0.95" in whole.report.read_text()
    assert load_policy("whole").task == "Ledge-v0 goal=0.95"
    assert json.loads(run("eval", "whole", "--json"))["success_rate"] > 0.8
    far = json.loads(run("eval", "whole", "--task-args", "goal=9", "--json"))
    assert (far["task"], far["success_rate"]) == ("Ledge-v0 goal=9", 0)

    trgail_ros.train(**options, steps=0, out="runs/parts")
    run("train", "--resume", "--task", "Ledge-v0", "--steps", 3000)
    weights = [torch.load(f"{out}/checkpoint.pt")["learner"] for out in ("whole", "runs/parts")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_eval_says_which_success_it_leads_with(files, run, no_report, capsys):
    trgail_ros.train(**files, demos="good.hdf5", steps=0, out="run")
    passing = ["eval", "run", "--task-args", "stops=false"]
    assert "0.0% (95% interval 0.0% to 16.1%), at the last step" in run(*passing)
    figures = json.loads(run(*passing, "key=success", "--json"))
    assert figures["success_counted_at"] == "any step"
    assert figures["success_rate"] == figures["success_at_any_step"] == 1
    assert figures["success_at_last_step"] == 0

    trgail_ros.evaluate("run")
    assert "seed" not in capsys.readouterr().err
    trgail_ros.evaluate("run", task_args={"seeded": False})
    assert "ignores the seed" in capsys.readouterr().err


def test_without_any_success_the_return_chooses(files, no_report, capsys):
    result = trgail_ros.train(**files, demos="good.hdf5", task_args=["key=other"], steps=200)
    assert "mean return" in result.summary
    assert "has not yet put 'success'" in capsys.readouterr().err


def test_arguments_survive_in_a_name_and_must_be_trusted():
    arguments = {"a": "it's 1", "b": "1", "c": [1, 2.5], "d": None, "e": True, "f": "x=y", "g": ""}
    name = with_arguments("Ledge-v0", [as_word(*pair) for pair in arguments.items()])
    assert arguments_of(name) == arguments
    assert is_trusted("Ledge-v0") and not is_trusted(name)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--task Ledge-v0", "comes with no demos"),
        ("--task Lodge-v0 --demos good.hdf5", "cannot make"),
        ("--task CartPole-v1 --demos good.hdf5", "actions are Discrete(2)"),
        ("--task Ledge-v0 --demos good.hdf5 --task-args gaol=1", "'gaol'"),
        ("--task Ledge-v0 --demos good.hdf5 --task-args 1.5", "KEY=VALUE"),
        ("--task Ledge-v0 --demos good.hdf5 --press", "Leave out --press"),
        ("--task Pendulum-v1 --demos good.hdf5", "does not fit"),
        ("--task-args goal=1", "only a Gymnasium id"),
        ("--from nowhere", "no such file"),
        (f"--from {STORED}/format_1 --task franka_push", "does not fit"),
        (f"--from {STORED}/format_1 --actions hand", "Leave out --actions"),
    ],
)
def test_bad_input(arguments, cause, files, refusal):
    assert cause in refusal("train", "--steps", 0, *arguments.split())


@pytest.mark.parametrize("network", ["mlp", "lstm"])
def test_a_clone_is_started_from_at_its_beta_and_may_then_go(network, files, run, no_report):
    Path("bc.yaml").write_text("layers: [8, 8]\nmemory: 4\nupdates: 100\nbatch: 64\nrate: 0.03\n")
    save_episodes("mixed.hdf5", [*load_episodes("slow.hdf5"), *load_episodes("good.hdf5")])
    options = ["--task", "Ledge-v0", "--preset", "bc.yaml", "--network", network]
    run("bc", "mixed.hdf5", *options, "--beta", 0.3, "--out", "clone")
    shutil.copy("good.hdf5", "clone")
    clone = load_policy("clone")
    common = ["train", "--from", "clone", "--preset", "tiny.yaml", "--steps", 0]
    run(*common, "--out", "ppo")
    run(*common, "--out", "replay", "--learner", "replay", "--demos", "clone/good.hdf5")
    shutil.rmtree("clone")

    def actions(policy):
        act = policy.start_episode()
        return np.array([act(row) for row in load_episodes("good.hdf5")[0].observations])

    assert np.array_equal(actions(load_policy("ppo")), actions(clone))
    tolerance = 1e-5 if network == "mlp" else 0.1
    assert actions(load_policy("replay")) == pytest.approx(actions(clone), abs=tolerance)
    for out in ("ppo", "replay"):
        assert "Done after" in run("train", "--resume", "--out", out, "--steps", 10)


def test_a_released_run_is_started_from(files, no_report):
    old = STORED / "format_1"
    demos = old / "demos.hdf5"
    Path("lab.yaml").write_text("object_mass: 3\n")
    options = {"learner": "replay", "no_ros": True, "steps": 0, "vary": "lab.yaml"}
    result = trgail_ros.train(from_=old, demos=demos, **options)
    rows = load_episodes(demos)[0].observations
    new = load_policy(result.policy)
    assert new.act(rows) == pytest.approx(load_policy(old).act(rows), abs=1e-5)
    assert new.origin.variation.object_mass == 3
