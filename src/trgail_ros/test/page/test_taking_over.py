"""A person takes the arm from a running policy in a real browser, and the steps are recorded."""

import numpy as np
from playwright.sync_api import expect

from arm_core import load_episodes
from arm_sim_bridge.setups.task_loading import load_task


def test_a_key_takes_the_arm_until_it_is_handed_back_and_those_steps_are_recorded(
    trgail, address_of, visit, tmp_path, write_policy
):
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "policy.onnx", task.layout, task.name)
    job = trgail("run", policy, "--robot", "standin", "--page", "--record", "bag")
    screen = visit(address_of(job))
    screen.says("arm the guard")
    screen.check("disarmed")
    screen["arm"].click()
    screen.says("The policy is running")
    screen.says("the policy", "driver")

    def steps():
        return round(task.horizon * screen["episode-time"].evaluate("(bar) => bar.value"))

    def after_steps(count):
        screen.page.wait_for_function(
            "(share) => document.getElementById('episode-time').value >= share",
            arg=(steps() + count) / task.horizon,
        )

    after_steps(4)
    screen.page.keyboard.down("e")
    screen.says("a person", "driver")
    after_steps(8)
    screen.page.keyboard.up("e")
    screen.says("A person has the arm")
    screen.check("taken")
    screen.page.wait_for_timeout(900)
    resting_at = steps()
    screen.page.wait_for_timeout(500)
    assert steps() == resting_at
    expect(screen["guard-mode"]).to_have_text("running")

    screen.page.keyboard.press("Backspace")
    screen.says("the policy", "driver")
    after_steps(6)
    job.press_ctrl_c()
    job.wait()
    assert "Take 1: kept" in job.output

    (episode,) = load_episodes(tmp_path / "bag")
    marks = episode.intervened
    first, end = np.flatnonzero(np.diff(marks)) + 1
    assert marks[first] and end - first >= 8
    # The policy turns the first joint by 4 mrad in each step, and the next five not at all.
    is_policys = np.isclose(episode.actions[:, :6], (0.004, 0, 0, 0, 0, 0), atol=1e-5).all(axis=1)
    assert not is_policys[marks].any()
    assert is_policys[~marks].mean() > 0.8  # A busy machine misses some periods.
    heights = task.layout.split(episode.observations)["hand"][:, 2]
    assert heights[end] - heights[first] > 0.03
    assert np.abs(np.diff(heights)).max() < 0.03
