"""What a task's cameras see. They draw a copy of the scene, so the physics never changes."""

from collections.abc import Sequence

import mujoco
import numpy as np

from arm_core.robot import rotations
from arm_core.rollouts.variation import NOMINAL, Variation, random_directions
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.looks import Looks, add_surroundings
from arm_sim_bridge.sim.renderer import Renderer
from arm_sim_bridge.sim.shots import CameraShot, Lens
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.meshes import add_meshes


class SimulatedCameras:
    """Call `draw_looks` at each reset. Make them before the simulator's next reset or step."""

    def __init__(
        self, simulator: Simulator, cameras: Sequence[Field], variation: Variation | None = None
    ) -> None:
        task = simulator.task
        task.check_cameras([camera.name for camera in cameras])
        self._cameras = cameras
        self._mounts = [task.camera_mounts[camera.name] for camera in cameras]
        self._variation = variation or NOMINAL
        self._batch = simulator.batch
        self._positions = self._batch.bind("xpos")
        self._quaternions = self._batch.bind("xquat")

        scene = task.scene()
        scene.compiler.discardvisual = False
        add_meshes(scene, task.robot)
        materials = add_surroundings(scene, self._variation)
        self._model = scene.compile()
        self._renderer = Renderer(self._model)
        self._all_looks = Looks(self._model, self._variation, materials)
        self._simulated_geoms = _same_geoms(self._model, self._batch.model)
        self.draw_looks(np.random.default_rng(0))

    def draw_looks(self, rng: np.random.Generator) -> None:
        """For each arm's next episode: the light, the colours, the textures and the mounts."""
        arms = self._batch.nsim
        self._looks = [self._all_looks.draw(rng) for _ in range(arms)]
        self._lenses = []
        for camera, mount in zip(self._cameras, self._mounts, strict=True):
            shifts = self._draw_errors("camera_offset", rng)
            turns = rotations.from_vector(self._draw_errors("camera_turn", rng))
            forward, up = (rotations.rotate(turns, axis) for axis in mount.axes)
            body = self._model.body(mount.on).id
            height, width, _ = camera.shape
            position = mount.position + shifts
            self._lenses.append(
                Lens(body, position, forward, up, mount.field_of_view, height, width)
            )

    def snapshot(self) -> CameraShot:
        """A copy of the scene as it is now, which another thread may then `draw`."""
        sizes = np.tile(self._model.geom_size, (self._batch.nsim, 1, 1))
        varied_sizes = self._batch.expanded("geom_size")
        if varied_sizes is not None:
            drawn, simulated = self._simulated_geoms
            sizes[:, drawn] = varied_sizes[:, simulated]
        positions = self._positions.copy()
        return CameraShot(positions, self._quaternions.copy(), sizes, self._looks, self._lenses)

    def draw(self, shot: CameraShot) -> dict[str, Array]:
        """uint8 RGB (arms, height, width, 3). Raises `NoGlError` where there is no GL library."""
        names = [camera.name for camera in self._cameras]
        return dict(zip(names, self._renderer.ask(shot), strict=True))

    def close(self) -> None:
        self._renderer.close()

    def _draw_errors(self, name: str, rng: np.random.Generator) -> Array:
        """(arms, 3), each in a random direction."""
        arms = self._batch.nsim
        return self._variation.draw(name, rng, arms)[:, None] * random_directions(rng, arms)


def _same_geoms(drawn: mujoco.MjModel, simulated: mujoco.MjModel) -> tuple[Array, ...]:
    """Matching indices in the two. The simulator leaves out what is only for pictures."""

    def describe(model: mujoco.MjModel) -> Array:
        return np.c_[model.geom_bodyid, model.geom_type, model.geom_pos, model.geom_size]

    return np.nonzero((describe(drawn)[:, None] == describe(simulated)).all(-1))
