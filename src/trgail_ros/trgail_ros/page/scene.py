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
        self._task, self._simulator = task, Simulator(task, 1, threads=1, keep_looks=True)
        self._batch = batch = self._simulator.batch
        self._geoms = np.flatnonzero(batch.model.geom_rgba[:, 3])
        self._positions, self._rotations = batch.bind("geom_xpos"), batch.bind("geom_xmat")

    def description(self) -> dict[str, Any]:
        model, shapes = self._batch.model, []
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
            if (body := model.body(name)).dofnum[0] == FREE_BODY_DOFS:
                first = model.jnt_qposadr[body.jntadr[0]] + 3
                self._batch.bind("qpos")[0, first : first + 4] = quaternion
        self._batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
        rows = np.hstack([self._positions[0], self._rotations[0].reshape(-1, 9)])
        return np.nan_to_num(rows[self._geoms]).round(4).tolist()
