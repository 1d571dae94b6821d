"""Pictures of a task's scene, as an observation has it."""

import math
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np
from PIL import Image

from arm_core.spaces.arm_interface import ArmInterface
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.renderer import Renderer
from arm_sim_bridge.sim.shots import Camera, Shot
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.bare_arm import pictured
from arm_sim_bridge.tasks.paper_scene import TOOL_COLOUR
from arm_sim_bridge.tasks.task import FREE_BODY_DOFS, Task

WIDTH = 400  # pixels
HEIGHT = 320
AZIMUTH = math.radians(25)
ELEVATION = math.radians(38)
BASE_RADIUS = 0.1  # m from the origin, within which a fixed geom is the arm's base
FIRST_HIDDEN_GROUP = 3  # as in MuJoCo's viewers


class Drawing:
    """`visible`, `arm`, `gripper` and `palm` have a bool for each geom."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._simulator = Simulator(task, 1, threads=1, keep_looks=True)
        batch = self._simulator.batch
        model = batch.model
        self.model = model
        self._renderer = Renderer(model)
        self.positions: Array = batch.bind("geom_xpos")[0]  # live, after `pose`
        self.rotations: Array = batch.bind("geom_xmat")[0]
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        self.table_height = float(model.geom("table").pos[2])

        hand = model.body("hand").id
        self.visible = (model.geom_rgba[:, 3] > 0) & (model.geom_group < FIRST_HIDDEN_GROUP)
        self.arm = model.body_rootid[model.geom_bodyid] == model.body_rootid[hand]
        is_fixed = (model.geom_bodyid == 0) & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
        self.arm |= is_fixed & (np.linalg.norm(model.geom_pos[:, :2], axis=1) < BASE_RADIUS)
        self.gripper = _carried_by(model, hand)[model.geom_bodyid]
        holds_fingers = model.body_parentid[model.geom_bodyid[self.gripper]]
        self.palm = self.gripper & np.isin(model.geom_bodyid, holds_fingers)
        # Pale fingers cannot be seen against the table, and a grasp is judged by them.
        is_mesh = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
        model.geom_rgba[is_mesh & self.visible & self.gripper & ~self.palm] = TOOL_COLOUR
        is_loose = model.body_weldid[model.geom_bodyid] != 0
        is_loose &= model.body_mocapid[model.geom_bodyid] < 0
        self._casts_shadow = self.gripper | (is_loose & ~self.arm)

    def pose(self, observation: Array, orientations: Mapping[str, Array] | None = None) -> None:
        """`orientations` turns free bodies whose orientation the observation lacks."""
        batch = self._simulator.batch
        self._simulator.reset_to(observation)
        for name, quaternion in (orientations or {}).items():
            body = self.model.body(name)
            if body.dofnum[0] == FREE_BODY_DOFS:
                first = self.model.jnt_qposadr[body.jntadr[0]] + 3
                batch.bind("qpos")[0, first : first + 4] = quaternion
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)

    def draw(self, views: Sequence[tuple[Camera, Array]]) -> Image.Image:
        """The last `pose`. Raises `NoGlError` on a machine with no GL library."""
        shot = Shot(
            self.positions, self.rotations, list(views), self._casts_shadow, self.table_height
        )
        return self._renderer.draw(shot)

    def overview(self, observation: Array) -> Image.Image:
        """The whole scene, as reports and `render()` show it."""
        scale = WIDTH / self.task.view_width
        camera = Camera(self.task.view_centre, AZIMUTH, ELEVATION, scale, WIDTH, HEIGHT)
        self.pose(observation)
        return self.draw([(camera, self.visible)])

    def close(self) -> None:
        self._renderer.close()


def scene_of(task: Task | None, interface: ArmInterface) -> Task:
    """What to draw. Its arm is the one that is driven, with that one's hand, workspace and meshes.

    A task keeps its own profile on hardware, and where another differs only in its looks.
    """
    scene = pictured(task, interface)
    if scene.robot is interface.robot:
        return scene
    return scene.on_arm(scene.robot_name, interface.robot)


def _carried_by(model: mujoco.MjModel, body: int) -> Array:
    """A bool for each body. MuJoCo numbers a body after its parent."""
    is_carried = np.arange(model.nbody) == body
    for child in range(body + 1, model.nbody):
        is_carried[child] = is_carried[model.body_parentid[child]]
    return is_carried
