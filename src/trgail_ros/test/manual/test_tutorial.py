"""The tutorial's commands, read from its page."""

import os
import pty
import re
import shlex
import sys
from pathlib import Path

import pytest

from trgail_ros.cli.main import parse_options
from trgail_ros.training.evaluating.policy_setup import policy_on_arm

ROOT = Path(__file__).parents[4]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
IN_SIMULATION, ON_HARDWARE = TUTORIAL.split("## 6. Move to the real arm")

SMALL_PRESET = "{arms: 50, clone_updates: 500}"
# These come last on the command line, where they override the tutorial's own.
SMALLER = {
    "expert": ["--episodes", "10"],
    "train": ["--steps", "0", "--preset", "small.yaml", "--no-ros"],
    "eval": ["--episodes", "10"],
    "run": ["--episodes", "1"],
}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(text):
    for line in "".join(blocks(text, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "trgail"
        yield arguments


@pytest.mark.usefixtures("no_animation", "ros_node")  # The second marks a real-time test.
def test_the_tutorial_goes_from_a_urdf_to_a_policy_on_the_standin(run, start, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "small.yaml").write_text(SMALL_PRESET)
    *offline, rehearsal = (words + SMALLER.get(words[0], []) for words in commands(IN_SIMULATION))

    output = "".join(run(*arguments) for arguments in offline)
    assert "10 demos, of which 10 succeed" in output
    assert "train --task franka_push --arm my_arm.yaml" in output  # the command that it suggests
    nominal, _ = re.findall(r"^success +([\d.]+)%", output, re.MULTILINE)
    assert float(nominal) >= 50
    for name in ("demos-report.html", "runs/push/policy.onnx", "runs/push/report.html"):
        assert name in TUTORIAL
        assert (tmp_path / name).is_file()

    keyboard, terminal = pty.openpty()
    job = start(Path(sys.executable).with_name("trgail"), *rehearsal, terminal=os.ttyname(terminal))
    job.wait_for("Open http")
    job.wait_for("Disarmed")
    os.write(keyboard, b"a\n")
    assert re.search("Episode 1: (success|failure)", job.finish().output)

    # These would reach a real arm, so they are checked as far as they can be without a node.
    (profile,) = blocks(ON_HARDWARE, "yaml")
    (tmp_path / "cell.yaml").write_text(profile)
    check, drive = map(parse_options, commands(ON_HARDWARE))
    assert (check.policy, check.robot) == (drive.policy, drive.robot)
    _, setup = policy_on_arm(drive.policy, drive.task, drive.robot, drive.arm)
    assert setup.robot.hardware
