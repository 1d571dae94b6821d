import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.spaces.fields.pose import ROUND
from arm_sim_bridge.safety.scene_watch import TrackerWatch

PLACE = np.array([0.5, 0.0, 0.02])
METRE = np.array([0.0, 1.0, 0.0])


def watching(in_episode=True, stamp=10**12):
    watch = TrackerWatch("task/object", timeout=0.5)
    watch.take(0, stamp, PLACE)
    watch.set_in_episode(in_episode)
    return watch


@pytest.mark.parametrize("rate", [2.5, 5, 60, 1000])
def test_a_jump_is_a_problem_until_the_episode_ends_even_if_the_pose_comes_back(rate):
    watch = watching()
    watch.take(1 / rate, 0, PLACE + METRE)
    watch.take(2 / rate, 0, PLACE)
    assert watch.problem(2 / rate) == "task/object jumped by 1.00 m within an episode"
    watch.set_in_episode(False)
    watch.take(3 / rate, 0, PLACE + METRE)
    assert watch.problem(3 / rate) is None


@pytest.mark.parametrize("rate", [5, 30, 200])
def test_an_object_that_falls_off_the_table_does_not_jump(rate):
    watch = watching()
    for now in np.arange(1 / rate, 0.42, 1 / rate):
        watch.take(now, 0, PLACE - (0, 0, 9.81 / 2 * now**2))
        assert watch.problem(now) is None


def test_millimetres_are_refused_before_an_episode_too():
    watch = watching(in_episode=False)
    watch.take(0.1, 0, 1000 * PLACE)
    assert "500.4 m from the base. Publish metres" in watch.problem(0.1)
    assert watch.values.tolist() == PLACE.tolist()


def test_stamps_are_compared_with_the_joint_states_unless_they_are_zero():
    assert "30 s behind the joint" in watching().clock_problem(10**12 + 30 * 10**9, 0)
    assert "30 s ahead of the joint" in watching().clock_problem(10**12 - 30 * 10**9, 0)
    assert watching().clock_problem(10**12 + 500_000_000, 0.2) is None
    assert watching(stamp=0).clock_problem(10**12, 0) is None


def test_a_fixed_pose_is_fresh_only_with_new_stamps_or_none():
    for stamp, expected in ((0, None), (10**12 + 10**9, None), (10**12, "task/object is stale")):
        watch = watching()
        watch.take(1, stamp, PLACE)
        assert watch.problem(1) == expected


@pytest.mark.parametrize(
    ("symmetry", "turn", "flip"),
    [
        (1, (0, 0, 0.3), None),
        (1, (0, 0, 2 * np.pi), None),  # from q to −q
        (1, (0, 0, np.pi / 2), 90),
        (2, (0, 0, np.pi), None),
        (2, (0, 0, -np.pi / 2), 90),
        (4, (0, 0, 3 * np.pi / 2), None),
        (4, (np.pi / 2, 0, 0), 90),
        (ROUND, (0, 0, 2), None),
        (ROUND, (0, np.pi, 0), 180),
    ],
)
def test_a_flip_is_a_problem_unless_the_body_looks_the_same(symmetry, turn, flip):
    lying = rotations.from_vector(np.array([1.2, -0.7, 0.4]))
    turned = rotations.multiply(lying, rotations.from_vector(np.array(turn)))
    watch = TrackerWatch("task/object", 0.5, symmetry)
    watch.take(0, 0, np.r_[PLACE, lying])
    watch.set_in_episode(True)
    watch.take(1 / 30, 0, np.r_[PLACE, turned])
    assert watch.problem(1 / 30) == (flip and f"task/object flipped by {flip}° within an episode")
