from contextlib import closing

import gymnasium
import mujoco
import numpy as np
import pytest

from arm_core.support.errors import TrgailError
from arm_sim_bridge.sim.drawing import Drawing
from arm_sim_bridge.sim.shots import Camera
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.franka_can import GOAL, HALF_HEIGHT, FrankaCan

PIXELS_PER_METRE = 500
SIDE = 200  # pixels
WEDGE = (-0.15, -0.15, 0.0)  # from the goal


class WithWedge(FrankaCan):
    def scene(self):
        spec = super().scene()
        spec.add_mesh(name="wedge", uservert=[0, 0, 0, 0.04, 0, 0, 0, 0.04, 0, 0, 0, 0.04])
        mesh = {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": "wedge", "rgba": (0, 1, 0, 1)}
        spec.worldbody.add_geom(pos=np.add(GOAL, WEDGE), **mesh)
        return spec


@pytest.mark.usefixtures("gl_library")
def test_the_goal_is_drawn_as_it_is_judged_and_a_mesh_as_it_is_shaped():
    task = WithWedge()
    observation = Simulator(task, 1).reset(np.random.default_rng(0))[0]
    from_above = Camera(GOAL, 0, np.pi / 2, PIXELS_PER_METRE, SIDE, SIDE)
    with closing(Drawing(task)) as drawing:
        drawing.pose(observation)
        pixels = np.asarray(drawing.draw([(from_above, drawing.visible & ~drawing.arm)]), int)
    red, green, blue = np.moveaxis(pixels, -1, 0)

    offsets = (np.indices((SIDE, SIDE)).reshape(2, -1).T + 0.5 - SIDE / 2) / PIXELS_PER_METRE
    cans = np.c_[offsets + GOAL[:2], np.full(len(offsets), HALF_HEIGHT)]
    fields = task.layout.split(np.tile(observation, (len(cans), 1))) | {"object": cans}
    is_in_bin = np.abs(offsets).max(axis=1) < 0.075
    is_red = (red > green + 80).ravel()
    assert task.success(fields)[is_in_bin].mean() < 0.4
    assert (is_red == task.success(fields))[is_in_bin].mean() > 0.98
    wedge_area = (green > red + blue + 60).sum() / PIXELS_PER_METRE**2
    assert wedge_area == pytest.approx(0.04**2 / 2, rel=0.15)


def test_without_a_gl_library_render_says_what_to_install(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with closing(gymnasium.make("ArmPusher-v0", render_mode="rgb_array")) as env:
        env.reset(seed=0)
        with pytest.raises(TrgailError, match="apt install libegl1"):
            env.render()
