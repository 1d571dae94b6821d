"""The simulator plays any profile, with that arm's own gripper."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest
import trimesh

from arm_core.robot.profile import Tool, Workspace
from arm_core.robot.profile_files import load_robot
from arm_core.robot.shapes import Link, Mesh
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.meshes import add_meshes
from arm_sim_bridge.tasks.servo_scene import arm_on_table, fingers, touch
from arm_sim_bridge.tasks.task import Task


class Reach(Task):
    name = "reach"
    poses = ("hand",)

    def __init__(self, robot):
        self.robot = robot
        self.gripper = robot.gripper is not None

    def scene(self):
        spec = self.arm_on_table()
        touch(spec, [spec.geom("palm"), *fingers(spec)], [spec.geom("table")], friction=0.5)
        return spec


def resized(robot, scale, count):
    """Its first `count` joints, with no gripper and no armature."""
    joints = tuple(
        replace(
            joint,
            xyz=tuple(scale * np.array(joint.xyz)),
            max_torque=joint.max_torque * scale**4,
            armature=0,
            link=Link(joint.link.mass * scale**3, inertia=(0.01 * scale**5,) * 3),
        )
        for joint in robot.joints[:count]
    )
    return replace(
        robot,
        joints=joints,
        start_pose=robot.start_pose[:count],
        tool=Tool((0, 0, 0.1 * scale)),
        workspace=Workspace((-9, -9, -9), (9, 9, 9)),
        table=None,
        gripper=None,
    )


@pytest.mark.parametrize(("scale", "count"), [(0.1, 7), (0.3, 4), (1, 1), (4, 7)])
def test_an_arm_of_any_size_follows_and_comes_to_rest(scale, count):
    robot = resized(load_robot("xarm7"), scale, count)
    simulator = Simulator(Reach(robot), 2, threads=1)
    simulator.reset(np.random.default_rng(0))
    target = np.tile(robot.start + 0.2, (2, 1))
    simulator.drive.follow(target, np.zeros_like(target))
    for _ in range(300):
        simulator.step_physics()
    angles, speeds = list(simulator.measure().values())[:2]
    np.testing.assert_allclose(angles, target, atol=1e-3)
    assert np.abs(speeds).max() < 0.01


@pytest.mark.parametrize("name", ["ur5e", "xarm7"])
def test_the_fingers_have_the_profiles_gap_and_speed(name):
    task = Reach(load_robot(name))
    shape = task.robot.gripper.fingers
    simulator = Simulator(task, 1, threads=1)
    places = simulator.batch.bind("geom_xpos")[0]
    left, right = (simulator.batch.model.geom(f"{side}_finger").id for side in ("left", "right"))
    observation = simulator.reset_to(simulator.reset(np.random.default_rng(0)))

    def gap():
        return np.linalg.norm(places[left] - places[right]) - shape.size[1]

    assert gap() == pytest.approx(shape.opening)
    for _ in range(8):
        observation = simulator.step(np.r_[np.zeros(len(task.robot.joints)), 1][None])
    assert gap() == pytest.approx(shape.opening - 0.4 * shape.speed, abs=0.005)
    gaps = [shape.opening, *shape.gaps, 0]
    closure = task.layout.split(observation)["gripper"].item()
    assert np.interp(closure, np.linspace(0, 1, len(gaps)), gaps) == pytest.approx(gap(), abs=0.002)


def test_meshes_are_placed_weigh_nothing_and_may_be_missing(tmp_path, capsys):
    robot = load_robot("xarm7")
    trimesh.creation.box().export(tmp_path / "cube.dae")
    cube = Mesh(str(tmp_path / "cube.dae"), xyz=(0, 0.05, 0.1), scale=(0.01, 0.01, 0.01))
    meshes = (cube, replace(cube, part="left_finger"), Mesh(str(tmp_path / "lost.stl")))
    last = replace(robot.joints[-1], link=replace(robot.joints[-1].link, meshes=meshes))
    robot = replace(robot, joints=(*robot.joints[:-1], last))
    spec = arm_on_table(robot, moving_fingers=True)
    plain = spec.copy().compile()
    add_meshes(spec, robot)
    data = mujoco.MjData(spec.compile())
    data.joint("left_finger").qpos = 0.02
    mujoco.mj_kinematics(data.model, data)

    assert plain.nmesh == 0
    assert "lost.stl" in capsys.readouterr().err
    np.testing.assert_array_equal(data.model.body_mass, plain.body_mass)
    link = data.body(data.model.joint("joint7").bodyid[0])
    centres = data.geom_xpos[data.model.geom_type == mujoco.mjtGeom.mjGEOM_MESH]
    in_link = (centres - link.xpos) @ link.xmat.reshape(3, 3)
    np.testing.assert_allclose(in_link, [(0, 0.05, 0.1), (0, 0.03, 0.1)], atol=1e-6)
