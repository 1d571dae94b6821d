"""The wheel, the colcon build, and the launch files under the real `ros2 launch`."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from rosgraph_msgs.msg import Clock

from arm_core import load_episodes, load_policy
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.node_specs import NodeSpec, across_hosts

ROOT = Path(__file__).parents[4]
needs_launch = pytest.mark.skipif(not shutil.which("ros2"), reason="`ros2 launch` is not installed")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    command = [sys.executable, "-m", "colcon", "build", "--base-paths", ROOT]
    subprocess.run(command, cwd=workspace, check=True, capture_output=True)
    return workspace / "install"


@pytest.fixture
def sourced(install, start):
    return lambda *command: start(
        "bash", "-c", '. "$0"; exec "$@"', install / "setup.bash", *command
    )


@pytest.fixture
def launch(sourced):
    return lambda job, *arguments: sourced(
        "ros2", "launch", "trgail_ros", f"{job}.launch.py", *arguments
    )


@pytest.fixture
def endless_training(launch, small, tmp_path, wait_until):
    """Launched, and with its first policy saved."""
    job = launch("train", f"preset:={small[1]}", "steps:=100000000")
    wait_until((tmp_path / "runs/pusher-1/policy.onnx").exists)
    return job


@pytest.mark.usefixtures("no_animation")
def test_colcon_installs_all_that_training_needs(install, sourced, small, tmp_path):
    programs = install / "trgail_ros/lib/trgail_ros"
    assert (install / "trgail_ros/share/trgail_ros/launch/train.launch.py").is_file()
    for job in (["train"], ["teleop", "--robot", "standin"]):
        plan = sourced(programs / "plan", *job).finish().output.splitlines()[-1]
        for node in json.loads(plan):
            spec = NodeSpec(**node)
            assert (install / spec.package / "lib" / spec.package / spec.executable).is_file()
    assert (install / "synergy_bc_ros/lib/synergy_bc_ros/policy_node").is_file()
    assert list(install.rglob("page/static/index.html"))
    sourced(programs / "trgail", "train", *small, "--steps", 1, "--out", "run").finish()
    assert str(install / "arm_sim_bridge") in (tmp_path / "run/config.yaml").read_text()
    assert (tmp_path / "run/report.html").is_file()


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    source = tmp_path / "source"
    unwanted = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in ("src", "config", "launch"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=unwanted)
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    expected = {
        str(Path(folder, name).relative_to(package))
        for package in source.glob("src/*/")
        for folder, _, names in os.walk(package / package.name, followlinks=True)
        for name in names
    }
    build = "pip", "wheel", "--no-deps", "--no-build-isolation", source
    subprocess.run([sys.executable, "-m", *build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected


def test_the_installed_fast_dds_reads_the_profile_for_two_hosts(start, tmp_path):
    ((variable, profile),) = across_hosts(
        NodeSpec("package", "name", "/sim", {})
    ).environment.items()
    misspelt = tmp_path / "misspelt.xml"
    misspelt.write_text(Path(profile).read_text().replace("times>", "tims>"))
    script = "import rclpy; rclpy.init(); rclpy.create_node('reader')"
    jobs = [
        start(sys.executable, "-c", script, env=os.environ | {variable: str(path)})
        for path in (profile, misspelt)
    ]
    assert jobs[0].finish().output == ""
    assert "XMLPARSER" in jobs[1].finish().output


@needs_launch
def test_launch_gives_the_same_policy_as_the_command(launch, trgail, small, tmp_path):
    out = "it's #1: $(x)"
    launched = launch("train", f"preset:={small[1]}", "steps:=20000", "alpha:=1", f"out:={out}")
    trgail("train", *small, "--steps", 20000, "--alpha", 1, "--out", "run").finish()
    assert not launched.finish().survivors()
    policies = {(tmp_path / run / "policy.onnx").read_bytes() for run in (out, "run")}
    assert len(policies) == 1


@needs_launch
def test_launch_starts_from_a_policy_on_a_gymnasium_id(launch, run, tmp_path):
    run("expert", "--task", "Pendulum-v1", "--task-args", "max_episode_steps=5", "--steps", 0)
    arguments = ["from:=runs/expert-Pendulum-v1-5-1", "task_args:=g=2 max_episode_steps=4"]
    arguments += ["demos:=runs/expert-Pendulum-v1-5-1/demos.hdf5", "steps:=100", "out:=run"]
    assert "Done after 128 steps" in launch("train", *arguments).finish().output
    assert load_policy(tmp_path / "run").task == "Pendulum-v1 g=2 max_episode_steps=4"


@needs_launch
def test_a_launched_policy_is_armed_by_a_key(install, start, tmp_path, write_policy):
    task = load_task("franka_push")
    keyboard, terminal = pty.openpty()
    write_policy(tmp_path / "policy.onnx", task.layout, task.name)
    launch = "ros2 launch trgail_ros policy.launch.py policy:=. robot:=standin beta:=1 episodes:=1"
    job = start(
        "bash",
        "-c",
        f'. "$0"; exec {launch}',
        install / "setup.bash",
        terminal=os.ttyname(terminal),
    )
    job.wait_for("Disarmed")
    os.write(keyboard, b"a\n")
    assert "Episode 1: failure" in job.finish().output
    assert "ERROR" not in job.output
    assert not job.survivors()


@needs_launch
def test_launched_teleop_serves_its_page_and_closes_its_bag(launch, tmp_path, browser):
    job = launch("teleop", "task:=franka_push", "out:=bag")
    job.wait_for(r"Open http\S+\n")
    page = browser.new_page()
    page.goto(re.search(r"Open (http\S+)", job.output)[1])
    page.click("#start")
    page.wait_for_timeout(1500)
    page.click("#keep-failure")
    page.wait_for_selector("#takes tr")
    job.press_ctrl_c()
    job.wait()
    assert "ERROR" not in job.output
    assert (tmp_path / "bag/metadata.yaml").is_file()
    assert len(load_episodes(tmp_path / "bag")) == 1


@needs_launch
def test_ctrl_c_under_launch_keeps_the_policy(endless_training, launch, tmp_path):
    job = endless_training
    job.press_ctrl_c()
    job.wait()
    assert "Interrupted after" in job.output
    assert "ERROR" not in job.output
    assert not job.survivors()
    assert load_policy(tmp_path / "runs/pusher-1").task == "pusher"
    assert "Done after" in launch("train", "resume:=true", "steps:=1").finish().output


@needs_launch
@pytest.mark.parametrize("victim", ["sim_node", "learner_node"])
def test_a_killed_node_fails_the_launch(endless_training, victim):
    job = endless_training
    job.node(victim).kill()
    assert job.wait(5) == 1
    assert not job.survivors()


@needs_launch
@pytest.mark.parametrize(
    ("argument", "cause"), [("demos:=x", "no such file"), ("demo:=x", "'demos'")]
)
def test_bad_arguments_start_no_node(launch, argument, cause):
    job = launch("train", argument)
    assert job.wait() == 1
    assert cause in job.output
    assert "process started" not in job.output


@pytest.mark.parametrize("how", ["command", pytest.param("launch", marks=needs_launch)])
def test_the_simulated_arm_keeps_to_its_namespace(how, trgail, launch, ros_node, wait_until):
    node, executor = ros_node
    job = (
        launch("sim", "namespace:=test")
        if how == "launch"
        else trgail("sim", "--namespace", "test")
    )
    ticks = []
    node.create_subscription(Clock, "clock", ticks.append, 10)
    wait_until(lambda: executor.spin_once(0.1) or ticks)

    def published():
        return dict(node.get_publisher_names_and_types_by_node("sim", "/sim/test"))

    # Messages can arrive before the graph has caught up.
    wait_until(lambda: ("sim", "/sim/test") in node.get_node_names_and_namespaces())
    wait_until(lambda: "/sim/test/task/goal" in published())
    outside = {name for name in published() if not name.startswith("/sim/test/")}
    assert outside <= {"/rosout", "/parameter_events"}
    job.press_ctrl_c()
    job.wait()
    assert not job.survivors()
