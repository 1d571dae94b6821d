"""Give each simulated arm a scene of its own: objects, friction, start pose and goal."""

import mujoco
import numpy as np
from mujoco import mjtGeom
from mujoco.batch import Batch

from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.rollouts.variation import Variation, random_directions
from arm_core.spaces.layout import POSITION
from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.task import GOAL, OBJECT, Fields, Task

DEEPEST_TOUCH = 0.001  # m. Bodies that begin further inside each other overlap.
START_SEARCH_STEPS = 4

# Which of a geom's sizes are its width.
WIDTHS = {
    mjtGeom.mjGEOM_SPHERE: [0],
    mjtGeom.mjGEOM_CAPSULE: [0],
    mjtGeom.mjGEOM_CYLINDER: [0],
    mjtGeom.mjGEOM_BOX: [0, 1],
    mjtGeom.mjGEOM_ELLIPSOID: [0, 1],
}


def prepare_scene(scene: mujoco.MjSpec, task: Task, variation: Variation) -> None:
    """A goal that is fixed to the world must become movable before the scene is compiled."""
    if variation.varies("goal_offset") and GOAL in task.poses:
        goal = scene.body(GOAL)
        goal.mocap = goal.mocap or not goal.joints


class SceneVariation:
    def __init__(self, batch: Batch, task: Task, variation: Variation) -> None:
        self._batch = batch
        self._task = task
        self._variation = variation
        self._solver = InverseKinematics(task.robot)
        self._own_model = batch.get_model(0)
        self._own_data = mujoco.MjData(batch.model)
        # A view is filled only by the steps that come after it is bound.
        self._geom_places = batch.bind("geom_xpos")
        self._geom_turns = batch.bind("geom_xmat")

        model = batch.model
        joints = len(task.robot.joints)
        is_of_arm = model.body_rootid == model.body_rootid[model.jnt_bodyid[0]]
        self._links = np.flatnonzero(is_of_arm)
        self._objects = np.flatnonzero(~is_of_arm & (model.body_weldid > 0))
        self._finger_dofs = np.flatnonzero(is_of_arm[model.dof_bodyid])[joints:]
        self._scaled_geoms = []
        if variation.varies("object_scale") and OBJECT in task.poses:
            own_geoms = np.flatnonzero(model.geom_bodyid == model.body(OBJECT).id)
            self._scaled_geoms = [
                geom for geom in own_geoms if mjtGeom(model.geom_type[geom]) in WIDTHS
            ]

    def vary_start(self, fields: Fields, rng: np.random.Generator) -> Fields:
        """The start `fields`, with the hand and the goal moved."""
        arms = self._batch.nsim
        varied = dict(fields)
        if self._variation.varies("start_offset") and POSITION in fields:
            offsets = self._draw("start_offset", rng) * random_directions(rng, arms)
            angles = np.tile(fields[POSITION], (arms, 1))
            place = self._solver.start_pose[:3] + offsets
            for _ in range(START_SEARCH_STEPS):
                angles += self._solver.step(angles, place - self._solver.kinematics.hand(angles))
            varied[POSITION] = angles
        if self._variation.varies("goal_offset") and GOAL in self._task.poses:
            nominal = fields.get(GOAL, self._batch.model.body(GOAL).pos)
            goals = np.broadcast_to(nominal, (arms, np.shape(nominal)[-1])).copy()
            goals[:, :2] += self._draw("goal_offset", rng) * random_directions(rng, arms, 2)
            varied[GOAL] = goals
        return varied

    def vary_model(self, rng: np.random.Generator) -> None:
        """Draw the sizes, the masses and the joints' friction."""
        batch = self._batch
        model = batch.model
        varies = self._variation.varies
        if varies("object_mass"):
            factors = self._draw("object_mass", rng)
            objects = self._objects
            batch.expand("body_mass")[:, objects] = model.body_mass[objects] * factors
            inertias = model.body_inertia[objects] * factors[..., None]
            batch.expand("body_inertia")[:, objects] = inertias
            batch.set_const()
        if varies("joint_friction"):
            joints = len(self._task.robot.joints)
            batch.expand("dof_frictionloss")[:, :joints] = self._draw("joint_friction", rng)
        if varies("gravity_error"):
            errors = self._draw("gravity_error", rng) * rng.choice([-1, 1], (batch.nsim, 1))
            compensation = model.body_gravcomp[self._links] * (1 + errors)
            batch.expand("body_gravcomp")[:, self._links] = compensation
        if varies("gripper_speed"):
            damping = model.dof_damping[self._finger_dofs] / self._draw("gripper_speed", rng)
            batch.expand("dof_damping")[:, self._finger_dofs] = damping
        scales = self._draw("object_scale", rng)
        for geom in self._scaled_geoms:
            widths = WIDTHS[mjtGeom(model.geom_type[geom])]
            batch.expand("geom_size")[:, geom, widths] = model.geom_size[geom, widths] * scales
            batch.expand("geom_rbound")[:, geom] = model.geom_rbound[geom] * scales[:, 0].clip(1)

    def vary_friction(self, rng: np.random.Generator) -> None:
        """After a position drive has started, since that draws a friction of its own."""
        if not self._variation.varies("friction"):
            return
        batch = self._batch
        factors = self._draw("friction", rng)[..., None]
        pairs = batch.expand("pair_friction")
        drawn = pairs if self._task.robot.takes_positions else batch.model.pair_friction
        pairs[:] = drawn * factors
        batch.expand("geom_friction")[:] = batch.model.geom_friction * factors

    def draw_servo_lag(self, rng: np.random.Generator) -> Array:
        """(arms, 1), in s."""
        return self._draw("servo_lag", rng)

    def rest_object(self) -> None:
        """Raise or lower a free object whose width is a part of its height, as a lying one's is."""
        batch = self._batch
        model = batch.model
        if not self._scaled_geoms or model.body(OBJECT).dofnum[0] != 6:
            return
        batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        nominal_sizes = np.broadcast_to(model.geom_size, (batch.nsim, model.ngeom, 3))
        lift = self._bottom(nominal_sizes) - self._bottom(batch.expand("geom_size"))
        batch.bind("qpos")[:, model.jnt_qposadr[model.body(OBJECT).jntadr[0]] + 2] += lift

    def overlapping(self) -> Array:
        """A bool for each arm: whether any two of its bodies are inside each other."""
        model = self._own_model
        data = self._own_data
        found = np.zeros(self._batch.nsim, bool)
        for arm in range(self._batch.nsim):
            self._batch.get_model(arm, model)
            self._batch.get_data(arm, data)
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            found[arm] = (data.contact.dist < -DEEPEST_TOUCH).any()
        return found

    def _bottom(self, sizes: Array) -> Array:
        """The height (arms,) of the object's lowest point, if its geoms have these sizes."""
        batch = self._batch
        bottoms = []
        for geom in self._scaled_geoms:
            upward = np.abs(self._geom_turns[:, geom].reshape(-1, 3, 3)[:, 2])
            depth = _half_height(mjtGeom(batch.model.geom_type[geom]), sizes[:, geom], upward)
            bottoms.append(self._geom_places[:, geom, 2] - depth)
        return np.min(bottoms, axis=0)

    def _draw(self, name: str, rng: np.random.Generator) -> Array:
        """(arms, 1)."""
        return self._variation.draw(name, rng, self._batch.nsim)[:, None]


def _half_height(kind: mjtGeom, size: Array, upward: Array) -> Array:
    """`upward` (arms, 3) is how much each of the geom's axes points up or down."""
    radius = size[:, 0]
    match kind:
        case mjtGeom.mjGEOM_BOX:
            return (size * upward).sum(1)
        case mjtGeom.mjGEOM_ELLIPSOID:
            return np.linalg.norm(size * upward, axis=1)
        case mjtGeom.mjGEOM_CYLINDER:
            return radius * np.linalg.norm(upward[:, :2], axis=1) + size[:, 1] * upward[:, 2]
        case mjtGeom.mjGEOM_CAPSULE:
            return radius + size[:, 1] * upward[:, 2]
        case _:
            return radius
