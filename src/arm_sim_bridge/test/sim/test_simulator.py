import mujoco
import numpy as np
import pytest

from arm_core.support.errors import TrgailError
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.franka_push import FrankaPush
from arm_sim_bridge.tasks.pusher import Pusher


class StiffSpring(Pusher):
    name = "stiff.py"

    def scene(self):
        scene = super().scene()
        body = scene.worldbody.add_body(pos=(0, 0, 3))
        body.add_geom(size=(0.01, 0, 0), contype=0, conaffinity=0)
        body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, stiffness=1e5, springref=0.01)
        return scene


def test_a_scene_that_blows_up_is_one_error_and_leaves_no_log(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    simulator = Simulator(StiffSpring(), arms=16, threads=2)
    simulator.reset(np.random.default_rng(0))
    with pytest.raises(TrgailError, match=r"stiff\.py: the physics is unstable.*shorten"):
        simulator.step(np.zeros((16, 7)))
    assert list(tmp_path.iterdir()) == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("task", [Pusher(), FrankaPush()], ids=lambda task: task.name)
@pytest.mark.parametrize("field", ["qpos", "qvel", "qfrc_applied"])
@pytest.mark.parametrize("whole_period", [True, False])
def test_one_bad_arm_is_noticed_until_the_next_reset(task, field, whole_period):
    simulator = Simulator(task, arms=3)
    rng = np.random.default_rng(0)

    def advance():
        if whole_period:
            simulator.step(np.zeros((3, 7)))
        else:
            simulator.step_physics()

    simulator.reset(rng)
    advance()
    simulator.batch.bind(field)[2, -1] = 1e30
    for _ in range(2):
        with pytest.raises(TrgailError, match=f"{task.name}: the physics is unstable"):
            advance()
    simulator.reset(rng)
    advance()
