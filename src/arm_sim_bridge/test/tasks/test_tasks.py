import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from arm_core import load_episodes
from arm_core.rollouts import roll_out
from arm_core.support.errors import InputError
from arm_core.support.lookup import TASK_NAMES, task_class_name
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.environment import SimulatedArms
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.teleop.scripted_operator import ScriptedArms

every_task = pytest.mark.parametrize("task", TASK_NAMES)


def replay(task, episodes):
    """Each step's simulator and observation fields, from the recorded starts and actions."""
    simulator = Simulator(load_task(task), len(episodes))
    simulator.reset_to(np.stack([episode.observations[0] for episode in episodes]))
    for actions in np.stack([episode.actions for episode in episodes], axis=1):
        yield simulator, simulator.task.layout.split(simulator.step(actions))


@pytest.fixture
def published(shared_data):
    return lambda task: load_episodes(shared_data / "published_demos" / f"{task}.hdf5")


@pytest.mark.parametrize(("task", "least"), [("pusher", 8), ("thrower", 9)])
def test_published_episodes_end_in_the_goal(published, task, least):
    *_, (simulator, fields) = replay(task, published(task))
    assert simulator.task.success(fields).sum() >= least


def test_strikers_ball_ends_near_where_it_was_recorded(published):
    episodes = published("striker")
    *_, (simulator, fields), _ = replay("striker", episodes)
    recorded = simulator.task.layout.split(np.stack([e.observations[-1] for e in episodes]))
    assert np.median(np.linalg.norm(fields["object"] - recorded["object"], axis=1)) < 0.06


def test_pushers_tool_never_sinks_a_centimetre_into_the_object(published):
    gaps = []
    for simulator, _ in replay("pusher", published("pusher")):
        model = simulator.batch.model
        data = mujoco.MjData(model)
        cylinder = model.geom("object").id
        for positions in simulator.batch.bind("qpos"):
            data.qpos = positions
            mujoco.mj_forward(model, data)
            gaps += [contact.dist for contact in data.contact if cylinder in contact.geom]
    assert len(gaps) > 50
    assert min(gaps) > -0.01


@every_task
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric and normalized)")
def test_gymnasiums_checker_passes(task):
    check_env(gymnasium.make(f"arm_sim_bridge:Arm{task_class_name(task)}-v0").unwrapped)


@every_task
def test_the_vector_env_keeps_to_its_spaces_and_its_horizon(task):
    env = gymnasium.make_vec(f"arm_sim_bridge:Arm{task_class_name(task)}-v0", num_envs=3)
    env.action_space.seed(0)
    assert env.reset(seed=0)[0] in env.observation_space
    horizon = {"franka_can": 120, "franka_peg": 140, "franka_upright": 140}.get(task, 100)
    for step in range(1, horizon + 1):
        observations, rewards, terminated, truncated, info = env.step(env.action_space.sample())
        assert observations in env.observation_space
        assert rewards.shape == info["is_success"].shape == (3,)
        assert not terminated.any()
        assert truncated.tolist() == [step == horizon] * 3


@every_task
def test_threads_change_nothing(task):
    def observations(threads):
        rng = np.random.default_rng(0)
        env = SimulatedArms(load_task(task), 16, threads)
        shape = (16, len(env.lowest))
        roll_out(env, lambda _: rng.normal(size=shape), seed=threads)  # must leave no trace
        rng = np.random.default_rng(0)
        return roll_out(env, lambda _: rng.normal(size=shape), seed=0).observations

    np.testing.assert_array_equal(observations(1), observations(2))


@every_task
def test_an_idle_arm_does_not_succeed(task):
    env = SimulatedArms(load_task(task), 64)
    rollout = roll_out(env, lambda _: np.zeros((64, len(env.lowest))), seed=0)
    assert not rollout.success.any()
    assert (load_task(task).trajectory_score(rollout.observations) < 0).all()


@pytest.mark.parametrize("task", ["franka_push", "franka_can"])
def test_a_franka_task_is_solved_by_its_script_and_not_by_chance(task):
    env = SimulatedArms(load_task(task), 100)
    rng = np.random.default_rng(0)
    shape = (100, len(env.lowest))
    rollout = roll_out(env, lambda _: rng.uniform(env.lowest, env.highest, shape), seed=0)
    assert rollout.success[-1].mean() < 0.05
    start = env.task.layout.split(rollout.observations[0])
    assert np.ptp(start["object"][:, :2], axis=0) == pytest.approx(0.2, abs=0.015)
    assert np.linalg.norm((start["object"] - start["goal"])[:, :2], axis=1).min() >= 0.15
    script = ScriptedArms(env.task, 1, np.random.default_rng(0))
    assert roll_out(SimulatedArms(env.task, 10), script, seed=0).success[-1].mean() >= 0.8
    demos = load_episodes(env.task.shipped_demos)
    assert (len(demos), demos[0].layout) == (30, env.task.layout)


def test_a_can_counts_only_once_it_is_released_on_the_bins_floor():
    goal = np.array([0.45, 0.2, 0])
    cans = goal + np.array([(0, 0, 0.04), (0, 0, 0.04), (0, 0, 0.07), (0.055, 0, 0.04)])
    fields = {"object": cans, "hand": cans, "goal": goal, "gripper": np.c_[[0, 0.38, 0, 0]]}
    assert load_task("franka_can").success(fields).tolist() == [True, False, False, False]


@pytest.mark.parametrize("task", ["pusher", "striker", "thrower"])
def test_shipped_demos_are_ten_mostly_successful_episodes_of_this_model(task):
    episodes = load_episodes(load_task(task).shipped_demos)
    assert len(episodes) == 10
    assert sum(episode.outcome for episode in episodes) >= 9
    env = gymnasium.make(f"arm_sim_bridge:Arm{task.title()}-v0")
    env.reset(options={"observation": episodes[0].observations[0]})
    for action, recorded in zip(
        episodes[0].actions[:5], episodes[0].observations[1:], strict=False
    ):
        np.testing.assert_allclose(env.step(action)[0], recorded, atol=1e-3)


def test_throwers_ball_must_touch_the_floor_of_the_box():
    box = np.array([0.5, 0.5, -0.328])
    balls = box + np.array([(0, 0, 0.036), (0, 0, 0.06), (0.1, 0, 0.033)])
    success = load_task("thrower").success({"object": balls, "goal": box})
    assert success.tolist() == [True, False, False]


@pytest.mark.parametrize("action", [np.full(7, np.nan), np.zeros(6)])
def test_bad_torques_are_refused(action):
    env = gymnasium.make("arm_sim_bridge:ArmPusher-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(InputError, match="finite and of shape"):
        env.step(action)
