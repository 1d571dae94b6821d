"""`train`, `clone` and `evaluate`, as a notebook uses them."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import trgail_ros
from arm_core import load_policy
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import SIGNALS
from arm_sim_bridge.setups.task_loading import load_task

DEMOS = load_task("pusher").shipped_demos

pytestmark = pytest.mark.usefixtures("no_animation")


@pytest.fixture(autouse=True)
def handlers_are_left_as_they_were(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = list(map(signal.getsignal, SIGNALS))
    yield
    assert list(map(signal.getsignal, SIGNALS)) == before


def test_each_returns_its_result_with_or_without_topics(small):
    options = {"preset": small[1], "steps": 1600, "demos": DEMOS, "exclude": ["demo_0"]}
    here = trgail_ros.train(no_ros=True, **options)
    over_topics = trgail_ros.train(out="there", **options)
    assert (here.folder, over_topics.folder) == (Path("runs/pusher-1"), Path("there").absolute())
    assert (over_topics.steps, over_topics.success) == (1600, here.success)
    assert "a clone of 9 demos" in over_topics.summary
    assert here.policy.read_bytes() == over_topics.policy.read_bytes()
    files = {path.name for path in here.folder.iterdir()}
    assert files == {path.name for path in over_topics.folder.iterdir()}

    with ThreadPoolExecutor(1) as other_thread:
        clone = other_thread.submit(trgail_ros.clone, DEMOS, steps=20).result()
    assert clone.beta.value == load_policy(clone.policy).beta
    found = trgail_ros.evaluate(clone.folder, episodes=5)
    assert (found.task, found.episodes, found.extrapolated) == ("pusher", 5, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tsak": "pusher"}, "Did you mean 'task'"),
        ({"task": "pushr"}, "Did you mean 'pusher'"),
        ({"seed": "one"}, "seed: needs a number"),
        ({"alpha": 2}, "Use 0 to 1"),
        ({"learner": "sac"}, "'ppo' or 'replay'"),
    ],
)
def test_wrong_keywords_raise(options, cause):
    with pytest.raises(TrgailError, match=cause):
        trgail_ros.train(**options)


def test_a_nodes_error_is_raised_with_its_message():
    Path("wild.yaml").write_text("{arms: 4, clone_updates: 1, critic_rate: 1e30}")
    with pytest.raises(TrgailError, match="Training has diverged"):
        trgail_ros.train(preset="wild.yaml")


def test_ctrl_c_saves_the_run_and_raises(small, wait_until):
    def press_ctrl_c():
        wait_until(Path("run/policy.onnx").exists)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt) as interruption:
        trgail_ros.train(no_ros=True, preset=small[1], steps=10**9, out="run")
    reached = interruption.value.result
    assert not reached.is_finished
    assert reached.report.is_file()


def test_a_policy_of_chosen_fields_is_served_in_real_time(trgail):
    demos = load_task("franka_push").shipped_demos
    clone = trgail_ros.clone(demos, steps=1, fields=["object", "hand"])
    assert "Episode 1: " in trgail("run", clone.policy, "--episodes", 1).finish().output
