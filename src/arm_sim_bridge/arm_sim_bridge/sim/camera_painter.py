"""Draw what simulated cameras see. This runs in the renderer's process."""

import math

import mujoco
import numpy as np

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.canvas import Canvas
from arm_sim_bridge.sim.shots import CameraShot, Lens, Look

NEAREST = 0.005  # m
FARTHEST = 20.0
BACKDROP_DISTANCE = 10.0
BACKDROP_SIZE = np.array([500.0, 500.0, 1.0])


class CameraPainter:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._canvas = Canvas(model, slices=16, stacks=4)
        scene = self._canvas.scene
        scene.nlight = 1
        self._backdrop = scene.geoms[0]
        self._light = scene.lights[0]
        self._light.type = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
        self._light.specular = (0, 0, 0)

    def paint(self, shot: CameraShot) -> list[Array]:
        """For each lens, (arms, height, width, 3) bytes."""
        canvas = self._canvas
        model = canvas.model
        lenses = shot.lenses
        canvas.resize(max(lens.width for lens in lenses), max(lens.height for lens in lenses))
        turns = shot.quaternions[:, model.geom_bodyid]
        places = shot.positions[:, model.geom_bodyid] + rotations.rotate(turns, model.geom_pos)
        matrices = rotations.to_matrix(rotations.multiply(turns, model.geom_quat))
        frames = [_in_world(lens, shot) for lens in lenses]

        pictures: list[list[Array]] = [[] for _ in lenses]
        for arm, look in enumerate(shot.looks):
            canvas.data.geom_xpos[:] = places[arm]
            canvas.data.geom_xmat[:] = matrices[arm].reshape(-1, 9)
            model.geom_size[:] = shot.sizes[arm]
            self._set_scene(look)
            for lens, frame, taken in zip(lenses, frames, pictures, strict=True):
                self._look_through(lens, frame[arm], look)
                canvas.render(mujoco.MjrRect(0, 0, lens.width, lens.height))
                taken.append(canvas.read(lens.width, lens.height))
        return [np.stack(taken) for taken in pictures]

    def _set_scene(self, look: Look) -> None:
        canvas = self._canvas
        canvas.model.geom_rgba[:] = look.colours
        canvas.model.geom_matid[:] = look.materials
        canvas.scene.ngeom = 1  # The first is the backdrop.
        canvas.add_geoms()
        self._light.dir = look.light_direction
        self._light.ambient = look.ambient
        self._light.diffuse = look.diffuse

    def _look_through(self, lens: Lens, frame: Array, look: Look) -> None:
        position, forward, up, right = frame
        half_height = NEAREST * math.tan(math.radians(lens.field_of_view) / 2)
        for eye in self._canvas.scene.camera:
            eye.pos = position
            eye.forward = forward
            eye.up = up
            eye.frustum_top = half_height
            eye.frustum_bottom = -half_height
            eye.frustum_near = NEAREST
            eye.frustum_far = FARTHEST
        # MuJoCo clears to black.
        axes = np.array([right, up, -forward]).T.ravel()
        place = position + BACKDROP_DISTANCE * forward
        box = mujoco.mjtGeom.mjGEOM_BOX
        colour = look.backdrop.astype(np.float32)
        mujoco.mjv_initGeom(self._backdrop, box, BACKDROP_SIZE, place, axes, colour)


def _in_world(lens: Lens, shot: CameraShot) -> Array:
    """(arms, 4, 3): the position, and the directions forward, up and right."""
    turn = shot.quaternions[:, lens.body]
    position = shot.positions[:, lens.body] + rotations.rotate(turn, lens.position)
    forward = rotations.rotate(turn, lens.forward)
    up = rotations.rotate(turn, lens.up)
    return np.stack([position, forward, up, np.cross(forward, up)], axis=1)
