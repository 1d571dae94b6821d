"""The shapes that the page draws, and where an observation puts them."""

from typing import Any

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.sim.drawing import shape_of
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import FREE_BODY_DOFS, Task


class Scene:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._simulator = Simulator(task, 1, threads=1, keep_looks=True)
        self._batch = self._simulator.batch
        self._geoms = np.flatnonzero(self._batch.model.geom_rgba[:, 3])  # the visible ones
        self._positions = self._batch.bind("geom_xpos")
        self._rotations = self._batch.bind("geom_xmat")

    def description(self) -> dict[str, Any]:
        """What never changes: each shape in its own frame, and where the view begins."""
        model = self._batch.model
        shapes = []
        for geom in self._geoms:
            points, radius = shape_of(model.geom_type[geom], model.geom_size[geom])
            colour = (255 * model.geom_rgba[geom, :3]).round().tolist()
            shapes.append({"points": points.tolist(), "radius": float(radius), "colour": colour})
        table = model.geom("table")
        return {
            "shapes": shapes,
            "table": self._geoms.tolist().index(table.id),
            "floor": float(table.pos[2]),
            "centre": self._task.view_centre,
            "width": self._task.view_width,
        }

    def places(self, observation: Array, orientations: dict[str, Array]) -> list[list[float]]:
        """For each shape, its position and then its rotation matrix."""
        model = self._batch.model
        self._simulator.reset_to(observation)
        for name, quaternion in orientations.items():
            body = model.body(name)
            if body.dofnum[0] == FREE_BODY_DOFS:
                first = model.jnt_qposadr[body.jntadr[0]] + 3
                self._batch.bind("qpos")[0, first : first + 4] = quaternion
        self._batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        rows = np.hstack([self._positions[0], self._rotations[0].reshape(-1, 9)])
        return np.nan_to_num(rows[self._geoms]).round(4).tolist()
