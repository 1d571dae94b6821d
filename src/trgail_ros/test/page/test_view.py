import io
import json
from contextlib import closing

import numpy as np
import pytest
import trimesh
from PIL import Image

from arm_core.robot.kinematics import Kinematics
from arm_sim_bridge.setups.setup import Place, resolve_arm
from arm_sim_bridge.sim.drawing import scene_of
from arm_sim_bridge.sim.simulator import Simulator
from trgail_ros.page.view import SceneView, ViewRequest


@pytest.mark.usefixtures("gl_library")
def test_a_real_arm_is_shown_with_its_own_hand_and_workspace_and_dark_fingers(tmp_path):
    trimesh.creation.box((0.04, 0.04, 0.04)).export(tmp_path / "cube.stl")
    white = {"file": "cube.stl", "xyz": [0, 0, 0.3], "colour": [1, 1, 1, 1], "part": "left_finger"}
    profile = {
        "extends": "fr3",
        "tool": {"xyz": [0, 0, 0.3]},
        "workspace": {"highest": [0.7, 0.3, 0.6]},
        "joints": [*[{}] * 6, {"link": {"meshes": [white]}}],
    }
    (tmp_path / "arm.yaml").write_text(json.dumps(profile))
    setup = resolve_arm("franka_can", str(tmp_path / "arm.yaml"))
    assert setup.place == Place.HARDWARE
    observation = Simulator(setup.task, 1).reset(np.random.default_rng(0))[0]
    with closing(SceneView(scene_of(setup.task, setup.interface), None)) as view:
        view.show(observation, {})
        picture = view.picture(ViewRequest(600, 600, 0, 1, 1), None)
        assert view.description()["workspace"]["highest"] == (0.7, 0.3, 0.6)

    # The handle starts here. From any other place, grabbing it would move the arm.
    hand = Kinematics(setup.robot).hand_pose(observation[:7])
    np.testing.assert_allclose(picture.facts["hand"], hand, atol=1e-6)
    top = picture.facts["cameras"][1]
    pixels = np.asarray(Image.open(io.BytesIO(picture.jpeg)).resize((600, 600)))
    is_dark = pixels[: top["height"], : top["width"]].max(axis=2) < 110
    assert is_dark.sum() / top["scale"] ** 2 > 0.04**2
