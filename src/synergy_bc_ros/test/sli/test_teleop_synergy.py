from dataclasses import replace

import numpy as np
import pytest

from arm_core import load_episodes
from arm_core.datasets.episode import Episode
from arm_core.robot import rotations
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_sim_bridge.setups.task_loading import load_task
from synergy_bc_ros.sli.inspection import Inspection


@pytest.fixture(params=["franka_push", "franka_can", "pusher"])
def takes(request):
    return load_episodes(load_task(request.param).shipped_demos)


def with_steps(take, observations, actions):
    return replace(take, observations=observations, actions=actions, success=None, rewards=None)


@pytest.mark.parametrize("ends", [(40, 0), (0, 40), (40, 40)])
def test_two_idle_seconds_hardly_move_beta(takes, ends):
    before = Inspection(takes, "teleop").beta
    rng = np.random.default_rng(0)
    for index, take in enumerate(takes):
        observations = np.pad(take.observations, (ends, (0, 0)), "edge")
        observations += rng.normal(0, 1e-4, observations.shape)
        idle = with_steps(take, observations, np.pad(take.actions, (ends, (0, 0))))
        after = Inspection([*takes[:index], idle, *takes[index + 1 :]], "teleop").beta
        assert abs(after[index] - before[index]) < 0.25


def test_a_take_given_up_early_is_not_among_the_best(takes):
    for take in takes[:10]:
        found = Inspection(
            [*takes, with_steps(take, take.observations[:20], take.actions[:20])], "teleop"
        )
        assert len(takes) not in found.ranking[: len(takes) // 4]


@pytest.mark.parametrize("seen", ["joint_position", "hand"])
def test_a_hand_that_only_turns_is_not_idle(seen):
    """It shifts, and then turns in place, each with actions along one line of their own."""
    steps = np.arange(80)
    shift = 0.005 * steps.clip(max=40)
    yaw = 0.05 * (steps - 40).clip(min=0)
    signs = np.where(steps % 7 < 3, -1, 1)[:, None]
    if seen == "joint_position":
        field = Field(seen, "joint_angles", (2,))
        observations = np.c_[4 * shift, yaw]
    else:
        field = Field.pose(seen)
        observations = np.c_[shift, 0 * shift, 0 * shift, signs * rotations.from_yaw(yaw)]
    swing = (-1.0) ** steps
    actions = np.c_[swing * (steps < 40), swing * (steps >= 40)]
    layout = Layout((field,), 2, "joint_delta", 20.0, ("slide", "wrist"))
    resting = np.pad(observations, ((0, 20), (0, 0)), "edge")
    resting[80::2, 3:] *= -1
    take = Episode(layout, resting, np.r_[actions, np.ones((20, 2))])
    assert Inspection([take], "teleop").sli[0] == pytest.approx(0.75, abs=0.02)


def test_the_gripper_has_no_part_in_it(shared_data):
    takes = load_episodes(shared_data / "robomimic/ph_lift_low_dim.hdf5")
    never_closed = [
        replace(take, actions=np.c_[take.actions[:, :6], -np.ones(len(take))]) for take in takes
    ]
    assert Inspection(takes).kind == "teleop"
    assert Inspection(never_closed).sli == pytest.approx(Inspection(takes).sli)
    assert Inspection(load_episodes(shared_data / "d4rl/hopper_medium-v2.hdf5")).kind == "paper"
