import json

import pytest

from arm_sim_bridge.ros.episode_log import EpisodeLog, Outcome


@pytest.mark.parametrize(
    ("ending", "has_next_begun", "pressed_at", "episode", "tally"),
    [
        (Outcome.FAILURE, False, 60.0, 1, {"failure": 0, "success": 1}),
        (Outcome.FAILURE, True, 10.5, 1, {"failure": 0, "success": 1}),
        (Outcome.FAILURE, True, 11.5, 2, {"failure": 1}),
        (Outcome.SUCCESS, True, 10.5, 1, {"success": 1}),
        (Outcome.STOPPED, False, 6.0, None, {"stopped": 1}),
    ],
)
def test_which_episode_a_double_press_is_for(ending, has_next_begun, pressed_at, episode, tally):
    log = EpisodeLog()
    log.begin(0.0)
    log.end(ending)
    if has_next_begun:
        log.begin(10.0)
    assert [log.press(pressed_at) for _ in range(2)] == [episode == 2] * 2
    state = json.loads(log.to_json(pressed_at, steps=0))
    assert (state["presses"], state["pressed_episode"], state["tally"]) == (2, episode, tally)
    assert log.late_successes == ({1} if tally.get("failure") == 0 else set())
