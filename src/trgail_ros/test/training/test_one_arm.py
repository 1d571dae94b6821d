"""The replay learner, unpaced and in real time, and a task of one's own."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from arm_core import load_episodes, load_policy
from arm_core.rollouts import roll_out
from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_named_task, load_task
from arm_sim_bridge.sim.late_press import ArmWithLatePress
from arm_sim_bridge.teleop.scripted_operator import ScriptedArms
from synergy_bc_ros.sli.inspection import Inspection
from synergy_bc_ros.sli.weighting import weighted_by_sli
from trgail_ros.options import Train
from trgail_ros.training.trgail.plan import plan_training
from trgail_ros.training.trgail.running import demos_to_learn_from

DRAWER = Path(__file__).parents[4] / "examples/drawer_task.py"

pytestmark = pytest.mark.usefixtures("no_animation")


@pytest.fixture
def quick(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("quick.yaml").write_text("clone_updates: 100\nreplay: {batch: 32, warmup: 1}\n")
    return ["--preset", "quick.yaml"]


def test_a_press_comes_once_and_up_to_a_second_late():
    env = ArmWithLatePress(load_task("franka_push"))
    lateness = []
    for seed in range(8):
        script = ScriptedArms(env.task, 1, np.random.default_rng(seed))
        rollout = roll_out(env, script, seed)
        level = env.task.success(env.task.layout.split(rollout.observations[1:, 0]))
        assert rollout.success[:, 0].tolist() == [False] * (len(level) - 1) + [True]
        lateness.append(level.sum() - 1)
    assert 0 <= min(lateness) < 10 < max(lateness) <= 20


def test_a_resumed_run_has_its_buffer_and_reaches_the_same_policy(quick, run, refusal):
    options = ["train", "--learner", "replay", "--no-ros", *quick]
    run(*options, "--steps", 300, "--out", "whole")
    run(*options, "--steps", 0, "--out", "cut")
    cloned = Path("cut/policy.onnx").read_bytes()
    for steps in (200, 300):
        run("train", "--resume", "--no-ros", "--steps", steps, "--out", "cut")
    assert cloned != Path("cut/policy.onnx").read_bytes() == Path("whole/policy.onnx").read_bytes()
    assert "--learner ppo" in refusal("train", "--resume", "--out", "cut", "--learner", "ppo")
    assert "use --learner replay" in refusal("train", "--robot", "standin", "--learner", "ppo")
    assert "Leave out --no-ros" in refusal("train", "--robot", "standin", "--no-ros")


def test_on_the_stand_in_a_press_ends_an_episode_and_a_stop_spoils_none(
    quick, trgail, ros_node, wait_until, tmp_path
):
    node, executor = ros_node
    commands = []
    node.create_subscription(
        JointState, "arm/command", lambda m: m.name and commands.append(m), 200
    )
    ask = Trigger.Request()
    presses = node.create_publisher(Bool, "task/success", 1)
    arm, stop = (node.create_client(Trigger, f"guard/{name}") for name in ("arm", "stop"))
    job = trgail(
        "train", "--robot", "standin", "--press", "--namespace", "test", "--out", "run", *quick
    )

    def after_steps(count):
        goal = len(commands) + count
        wait_until(lambda: executor.spin_once(0.01) or len(commands) >= goal, 40)

    job.wait_for("Disarmed")
    arm.wait_for_service(30)

    def is_armed():
        executor.spin_until_future_complete(arm.call_async(ask), 0.1)
        return "Armed" in job.output

    wait_until(is_armed)
    after_steps(12 - len(commands))
    presses.publish(Bool(data=True))
    after_steps(32)
    stop.call_async(ask)
    job.wait_for("a stop was asked for")
    job.press_ctrl_c()
    job.wait()
    pressed, stopped = load_checkpoint(tmp_path / "run/checkpoint.pt")["learner"]["_extra_state"]
    assert pressed["success"].tolist() == [0] * (len(pressed["success"]) - 1) + [1]
    assert 12 <= len(pressed["success"]) < 20
    assert len(pressed["success"]) + len(stopped["success"]) + 20 == pytest.approx(
        len(commands), abs=1
    )
    assert not (stopped["success"].any() or stopped["ends_achieved"].any())
    assert (tmp_path / "run/report.html").is_file()


def test_sli_weights_repeat_the_better_demos():
    demos = load_episodes(load_task("franka_push").shipped_demos)
    weighted = weighted_by_sli(demos)
    ranking = Inspection(demos).ranking
    counts = [weighted.count(demos[index]) for index in ranking]
    assert counts == sorted(counts, reverse=True)
    assert counts[0] > 3 * max(counts[-1], 1)


def test_sli_weights_are_the_default_for_mixed_demos_under_position_control(quick, run):
    run("expert", "--task", "franka_push", "--skill", 0.2, "--out", "mixed.hdf5")
    for demos, asked, expected in [
        ("mixed.hdf5", None, True),
        ("mixed.hdf5", "off", False),
        (None, None, False),
    ]:
        options = Train("franka_push", demos=demos and Path(demos), sli_weights=asked, no_ros=True)
        assert plan_training(options).config.sli_weights == expected


def test_under_another_success_topic_the_demos_own_success_is_not_learned(quick):
    for topic, known in ((None, True), ("judge/success", False)):
        plan = plan_training(Train(learner="replay", success_topic=topic))
        demos = demos_to_learn_from(plan.config, plan.episodes)
        labels = [label for demo in demos for label in (demo.success, demo.outcome)]
        assert {label is not None for label in labels} == {known}


def test_the_example_task_goes_through_every_command(quick, small, trgail, run):
    assert len(DRAWER.read_text().splitlines()) < 60
    task = ["--task", shutil.copy(DRAWER, "my [drawer].py")]
    run("expert", *task, "--out", "demos.hdf5")
    run("bc", "demos.hdf5", "--out", "clone", "--steps", 1000, "--no-beta")
    serving = trgail("run", "clone", "--episodes", 1)
    run(
        "train",
        *task,
        "--demos",
        "demos.hdf5",
        *small,
        "--steps",
        1,
        "--no-ros",
        "--sli-weights",
        "on",
    )
    assert Path(load_policy("runs/my [drawer]-1").task).name == task[1]
    assert json.loads(run("eval", "clone", "--episodes", 20, "--json"))["success_rate"] > 0.5
    assert "Episode 1: " in serving.finish().output


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("TRAVEL = 0.12", "TRAVEL = = 0.12", "line 10: SyntaxError"),
        ("spec = self.arm_on_table()", "spec = self.arm_on_tabel()", "line 18: AttributeError"),
        ('fields["cabinet"][..., 0]', 'fields["cabinett"][..., 0]', r"KeyError: 'cabinett'"),
        ('robot_name = "fr3"', "horizen = 50", "no field 'horizen'. Did you mean 'horizon'"),
        ('robot_name = "fr3"', "rate = 30", "'rate' must divide"),
        ('robot_name = "fr3"', 'robot_name = "fr4"', "Did you mean 'fr3'"),
        ('"cabinet", "drawer")', '"cabinet", "door")', "'poses' names 'door'"),
        ("[..., 0] < 0.01", "[..., 0]", "'success' must give a bool"),
        ("def success(", "def is_shut(", "Define 'success'"),
        ("class Drawer(Task)", "class Drawer()", "0 subclasses"),
    ],
)
def test_a_mistake_in_a_task_is_named(old, new, expected, refusal, tmp_path):
    (tmp_path / "mine.py").write_text(DRAWER.read_text().replace(old, new))
    message = refusal("teleop", "--task", "mine.py")
    assert "mine.py" in message
    assert expected in message


def test_a_task_with_no_scene_runs_only_on_an_arm(refusal, tmp_path):
    text = "from arm_sim_bridge.tasks.task import Task\nclass Wipe(Task): poses = 'hand', 'cloth'"
    (tmp_path / "wipe.py").write_text(text)
    assert list(load_named_task(str(tmp_path / "wipe.py")).layout.columns)[2:] == ["hand", "cloth"]
    assert "has no scene" in refusal("teleop", "--task", "wipe.py")


def test_a_given_policy_is_kept_until_a_changed_one_has_proved_itself(quick, run):
    options = ["train", "--learner", "replay", "--no-ros", *quick]
    run(*options, "--steps", 0, "--out", "first")
    run(*options, "--from", "first", "--steps", 400, "--out", "second")
    observation = load_episodes(load_task("pusher").shipped_demos)[0].observations[5]
    assert load_policy("second").act(observation) == pytest.approx(
        load_policy("first").act(observation), abs=1e-5
    )
    given, changed = (
        load_checkpoint(Path(name, "checkpoint.pt"))["learner"]["averaged.head.0.weight"]
        for name in ("first", "second")
    )
    assert not changed.equal(given)
