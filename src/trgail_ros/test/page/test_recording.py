"""Recording in a real browser. Each state leaves a screenshot in the test's folder."""

import io
import json
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from rosbags.highlevel import AnyReader

from arm_core import load_episodes
from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_sim_bridge.setups.task_loading import load_task

TELEOP = ["teleop", "--task", "franka_can", "--speed", 1]
GREEN_PYRAMID = {"file": "pyramid.obj", "colour": [0, 0.8, 0, 1]}
PYRAMID = "v -.2 -.2 0\nv .2 0 0\nv 0 .2 0\nv 0 0 .2\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
RED, GREEN, BLUE = range(3)


def pixels_of(screen):
    return np.asarray(Image.open(io.BytesIO(screen["view"].screenshot())), int)


def count_pixels(screen, colour):
    pixels = pixels_of(screen)
    return (pixels[..., colour] > pixels[..., RED] + 80).sum()


def rows_say(screen, *fates):
    patterns = [re.compile(rf"take \d.*{fate}") for fate in fates]
    expect(screen["takes"].locator("tr")).to_have_text(patterns)


def test_takes_are_recorded_paused_amended_and_added_to(
    trgail, trgail_without_gl, address_of, visit, tmp_path
):
    job = trgail(*TELEOP, "--out", "my bag")
    screen = visit(address_of(job))
    screen.says("Starting")
    screen.check("starting")
    screen.says("Ready")
    screen.says("red disc", "goal")
    screen.says("in few patterns", "kept")
    start_nothing_by_accident(screen)
    assert count_pixels(screen, BLUE) > 300  # the can
    screen.drag("ring", -60, 30)
    screen.says("Recording.")
    screen.page.mouse.up()
    screen["discard"].dblclick()
    job.wait_for("Take 1: discarded")

    keep_a_failed_take_as_a_success(screen)
    screen.says("Ready")
    screen.handle("ring")
    screen.page.keyboard.down("e")
    screen.record_for(0.5)
    screen.page.close()
    screen = visit(address_of(job))
    go_on_with_a_paused_take(screen)
    (tmp_path / "my bag").rename(tmp_path / "renamed")
    amend_takes(screen)

    screen["start"].click()
    screen.record_for(0.3)
    job.press_ctrl_c()
    expect(screen["status"]).to_have_text("The job has ended.")
    screen.check("ended")
    assert job.wait() == 130
    assert "Take 4: cut short, and saved as removed" in job.output
    assert "Traceback" not in job.output
    check_what_was_driven(*load_episodes(tmp_path / "renamed"))

    first_file = (tmp_path / "renamed/my bag_0.mcap").read_bytes()
    job = trgail_without_gl(*TELEOP, "--out", "renamed")
    screen = visit(address_of(job), on_tablet=True)
    add_a_take_with_no_gl(screen)
    job.node("sim_node").kill()
    expect(screen["veil"]).to_have_text("Not live")
    screen.check("stale")
    screen.says("The job has crashed. The sim node was killed by SIGKILL.")
    screen.check("crashed")
    assert job.wait() == 1

    assert (tmp_path / "renamed/my bag_0.mcap").read_bytes() == first_file
    takes = load_episodes(tmp_path / "renamed")
    assert [take.name for take in takes] == ["take 3", "take 4", "take 5"]
    first_scene = load_task("franka_can").draw_start(np.random.default_rng(0), 4)["object"]
    cans = np.array([take.layout.split(take.observations[0])["object"] for take in takes])
    assert np.linalg.norm(np.r_[cans[:2], first_scene] - cans[2], axis=1).min() > 1e-3
    with AnyReader([tmp_path / "renamed"]) as bag:
        assert sum(1 for _ in bag.messages()) == bag.message_count


def start_nothing_by_accident(screen):
    screen.drag("ring", 4, 3)
    screen.page.keyboard.press("Space")
    screen.page.keyboard.press("w")
    screen.check("ready")
    screen.page.wait_for_timeout(300)
    screen.page.mouse.up()
    assert screen["status"].inner_text().startswith("Ready")


def keep_a_failed_take_as_a_success(screen):
    screen.says("Ready")
    screen.drag("lift", 0, 120)
    screen.record_for(1)
    screen.page.mouse.up()
    screen.page.keyboard.press("Space")
    screen.drag("turn", 80, 0)
    screen.record_for(1)
    screen.says("Open", "gripper")
    screen.check("recording")
    screen.page.mouse.up()
    screen["keep-success"].click()
    screen.says("has failed", "question")
    screen.says("paused")
    screen.check("question")
    screen["confirm"].click()
    rows_say(screen, r"success[01]\.\d{3}")


def go_on_with_a_paused_take(screen):
    screen.says("paused")
    paused_at = screen.seconds()
    screen.check("paused")
    screen.page.wait_for_timeout(1300)
    assert screen.seconds() == paused_at
    screen.drag("tilt", 40, 0)
    screen.record_for(0.7)
    screen.page.mouse.up()
    screen["keep-failure"].dblclick()
    rows_say(screen, "success", "failure")
    assert screen["refusal"].inner_text() == ""


def amend_takes(screen):
    screen["takes"].get_by_text("take 2").click()
    screen["replay"].click()
    screen.says(re.compile(r"Replay of take 2: (0\.[5-9]|[1-9])"), "veil")
    assert screen["view"].get_attribute("data-ring") is None
    screen.check("replay")
    screen["relabel"].click()
    rows_say(screen, "failure", "failure")
    screen["remove"].click()
    rows_say(screen, "removed", "failure")
    screen.check("removed")
    screen["restore"].click()
    rows_say(screen, "failure", "failure")
    screen["takes"].get_by_text("take 3").click()
    screen.says("Ready")
    screen["relabel"].click()
    screen.says("take 3 has failed", "question")
    screen["confirm"].click()
    rows_say(screen, "failure", "success")


def check_what_was_driven(lowered, raised):
    assert (lowered.outcome, raised.outcome, lowered.task) == (False, True, "franka_can")
    kinematics = Kinematics(load_task("franka_can").robot)
    low, high = (kinematics.hand_pose(take.observations[:, :7]) for take in (lowered, raised))
    assert low[-1, 2] < 0.35 < 0.52 < high[-1, 2]
    assert np.ptp(low[-2:, :3], axis=0).max() < 0.001  # it stopped when it was let go
    assert lowered.actions[[0, -1], 7].tolist() == [0, 1]
    assert np.abs(rotations.turn_between(low[0, 3:], low[-1, 3:]) - (0, 0, 0.8)).max() < 0.1
    assert 0.3 < np.linalg.norm(rotations.turn_between(high[0, 3:], high[-1, 3:])[:2]) < 0.5


def add_a_take_with_no_gl(screen):
    rows_say(screen, "failure", "success", "removed")
    screen.says("apt install", "no-gl")
    screen.says("Ready")
    screen.check("sketch")
    assert count_pixels(screen, BLUE) > 100
    x, y = screen.handle("ring")
    screen["view"].tap(position={"x": x, "y": y})
    screen["restore"].tap()
    rows_say(screen, "failure", "success", "failure")
    screen["takes"].get_by_text("take 2").tap()
    screen["remove"].tap()
    rows_say(screen, "removed", "success", "failure")
    assert screen["status"].inner_text().startswith("Ready")
    screen.drag("ring", 60, 0)
    screen.record_for(0.4)
    screen.page.mouse.up()
    screen["keep-failure"].tap()
    rows_say(screen, "removed", "success", "failure", "failure")


def test_a_guarded_arm_with_meshes_is_turned_by_keys_and_no_replay_hides_its_homing(
    trgail, address_of, visit, tmp_path
):
    (tmp_path / "pyramid.obj").write_text(PYRAMID)
    profile = {"extends": "fr3", "joints": [{"link": {"meshes": [GREEN_PYRAMID]}}, *[{}] * 6]}
    profile["safety"] = {"homing_speed": 0.04}  # so that the test sees it under way
    (tmp_path / "arm.yaml").write_text(json.dumps(profile))
    job = trgail(*TELEOP[:3], "--robot", "standin", "--arm", "arm.yaml", "--out", "bag")
    screen = visit(address_of(job), on_tablet=True)
    screen["arm"].dblclick()
    screen.handle("ring")
    assert screen["refusal"].inner_text() == ""
    assert count_pixels(screen, GREEN) > 2000
    assert shows_workspace(screen)

    for key in "ui":
        screen.page.keyboard.down(key)
    screen.record_for(0.7)
    screen["stop"].tap()
    screen.says("The arm was stopped")
    screen["keep-success"].tap()
    screen.says("has failed", "question")
    screen.check("stopped with meshes")
    screen["keep-failure"].tap()
    rows_say(screen, "failure")
    (take,) = load_episodes(tmp_path / "bag")
    hands = Kinematics(load_task("franka_can").robot).hand_pose(take.observations[:, :7])
    turn = rotations.turn_between(hands[0, 3:], hands[-1, 3:])
    asked = np.array([-np.sin(0.6), np.cos(0.6), 1]) / np.sqrt(2)  # about the view's right, and up
    assert turn @ asked > max(0.9 * np.linalg.norm(turn), 0.03)
    assert np.abs(hands[-1, :3] - hands[0, :3]).max() < 0.03

    other = visit(address_of(job))
    rows_say(other, "failure")
    screen["replay"].tap()
    screen.says("Replaying")
    other["arm"].click()
    screen.says("homing", "guard-mode")
    assert "moving to its start pose" in screen["status"].inner_text()
    other.check("homing")


def shows_workspace(screen):
    """Whether a dashed line rises from the box's nearest corner."""
    camera = json.loads(screen["view"].get_attribute("data-camera"))
    corner = np.subtract(load_task("franka_can").robot.workspace.highest, camera["centre"])
    right = (-np.sin(camera["azimuth"]), np.cos(camera["azimuth"]), 0)
    x = int(camera["width"] / 2 + camera["scale"] * corner @ right)
    shades = pixels_of(screen).mean(axis=2)
    is_dash = shades[:, x] < np.minimum(shades[:, x - 3], shades[:, x + 3]) - 10
    return np.diff(is_dash).sum() > 20
