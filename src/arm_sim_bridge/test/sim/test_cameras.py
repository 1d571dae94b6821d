from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from arm_core.rollouts.variation import Variation
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.setup import resolve_arm
from arm_sim_bridge.setups.standin_variation import read_variation
from arm_sim_bridge.sim.renderer import NoGlError

EXAMPLES = Path(__file__).parents[4] / "examples"


def blue_pixels(picture):
    red, green, blue = picture.astype(int).transpose(2, 0, 1)
    return np.argwhere((blue > red + 60) & (blue > green + 30))


def test_the_object_is_drawn_where_the_pinhole_puts_it_and_at_its_size(gl_library):
    setup = resolve_arm("franka_push").with_cameras(["front"], size=96)
    mount = setup.task.camera_mounts["front"]
    env = setup.simulate(4, variation=Variation(object_scale=(0.6, 1.25)))
    pucks = env.layout.split(env.reset(0))["object"]
    pictures = env.pictures()["front"]
    env.close()

    forward, up = mount.axes
    rays = pucks - mount.position
    pixels_per_metre = 48 / np.tan(np.radians(mount.field_of_view / 2)) / (rays @ forward)
    expected = 47.5 + np.c_[-rays @ up, rays @ np.cross(forward, up)] * pixels_per_metre[:, None]
    batch = env.simulator.batch
    radii = batch.expanded("geom_size")[:, batch.model.geom("object").id]
    for arm, picture in enumerate(pictures):
        found = blue_pixels(picture)
        assert found.mean(0) == pytest.approx(expected[arm], abs=1)
        width = np.ptp(found[:, 1]) + 1
        assert width == pytest.approx(2 * radii[arm, 0] * pixels_per_metre[arm], abs=2)


def test_looks_follow_the_seed_and_leave_the_physics_alone(gl_library):
    setup = resolve_arm("franka_can")
    looks = read_variation(EXAMPLES / "varied_looks.yaml")
    plain = setup.simulate(2)
    env = setup.with_cameras(["front", "wrist"]).simulate(2, variation=looks)
    assert np.array_equal(env.reset(3), plain.reset(3))
    first = env.pictures()
    actions = np.tile(env.highest, (2, 1))
    for _ in range(5):
        assert np.array_equal(env.step(actions).observations, plain.step(actions).observations)
    assert not np.array_equal(env.pictures()["wrist"], first["wrist"])
    assert np.abs(np.subtract(*first["front"].mean((1, 2)))).max() > 5
    env.reset(3)
    assert all(np.array_equal(env.pictures()[name], first[name]) for name in first)
    env.close()


def test_the_unseen_looks_share_no_texture_or_hue_with_the_varied_ones():
    varied = read_variation(EXAMPLES / "varied_looks.yaml")
    unseen = read_variation(EXAMPLES / "unseen_looks.yaml")
    assert not set(varied.textures) & set(unseen.textures)
    assert varied.scene_hue[1] < unseen.scene_hue[0]
    assert unseen.is_only_of_looks
    assert not replace(unseen, friction=2.0).is_only_of_looks


def test_a_wrong_camera_and_a_missing_gl_library_are_explained(monkeypatch):
    with pytest.raises(InputError, match=r"no camera 'wirst'.*wrist"):
        resolve_arm("franka_push").with_cameras(["wirst"])
    with pytest.raises(InputError, match="camera_mounts"):
        resolve_arm("pusher").with_cameras(["front"])
    monkeypatch.setenv("MUJOCO_GL", "disable")
    env = resolve_arm("franka_push").with_cameras(["front"]).simulate(1)
    env.reset(0)
    with pytest.raises(NoGlError, match="apt install libegl1"):
        env.pictures()
