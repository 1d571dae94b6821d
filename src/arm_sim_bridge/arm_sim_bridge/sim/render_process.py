"""The process in which MuJoCo's renderer runs. It reads a model, and then answers each `Shot`."""

import os
import pickle
import signal
import sys
from contextlib import suppress
from itertools import count

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.sim.camera_painter import CameraPainter
from arm_sim_bridge.sim.canvas import Canvas
from arm_sim_bridge.sim.shots import Camera, CameraShot, Shot

NICENESS = 5  # An arm's control loop goes first.
DISTANCE = 10.0  # m, from a camera to what it looks at
BACKGROUND = (0.8, 0.84, 0.88, 1)
SHADOW = (0.1, 0.08, 0.05, 0.25)
SHADOW_LIFT = 0.0015  # m, so that it also falls on a mark on the table
FLATNESS = np.array([1, 1, 1e-4])
HIDDEN_GROUP = 5


class Painter:
    def __init__(self, model: mujoco.MjModel) -> None:
        headlight = model.vis.headlight
        headlight.active = True
        headlight.ambient = (0.5, 0.5, 0.5)
        headlight.diffuse = (0.55, 0.55, 0.55)
        headlight.specular = (0, 0, 0)
        self._canvas = Canvas(model, slices=24, stacks=8)
        self._model = model
        self._data = self._canvas.data
        self._scene = self._canvas.scene
        self._colours = model.geom_rgba.copy()

    def paint(self, shot: Shot) -> Array:
        """(height, width, 3) bytes."""
        whole, _ = shot.views[0]
        self._canvas.resize(whole.width, whole.height)
        for camera, shown in shot.views:
            self._scene.ngeom = 0
            self._add_geoms(shot, shown)
            self._add_shadows(shot, shown & shot.casts_shadow)
            self._add_backdrop(camera)
            self._look_through(camera)
            bottom = whole.height - camera.top - camera.height
            area = mujoco.MjrRect(camera.left, bottom, camera.width, camera.height)
            self._canvas.render(area)
        return self._canvas.read(whole.width, whole.height)

    def _add_geoms(self, shot: Shot, shown: Array) -> None:
        self._data.geom_xpos[:] = shot.positions
        self._data.geom_xmat[:] = shot.rotations
        self._model.geom_rgba[:] = self._colours
        self._add(shown)

    def _add_shadows(self, shot: Shot, shown: Array) -> None:
        """Each is its geom, pressed flat on the table, so it lies straight below."""
        self._data.geom_xpos[:, 2] = shot.table_height + SHADOW_LIFT
        self._data.geom_xmat[:] *= FLATNESS.repeat(3)
        self._model.geom_rgba[:] = SHADOW
        self._add(shown)

    def _add(self, shown: Array) -> None:
        self._model.geom_group[:] = np.where(shown, 0, HIDDEN_GROUP)
        self._canvas.add_geoms()

    def _add_backdrop(self, camera: Camera) -> None:
        """MuJoCo clears to black."""
        axes = np.stack([np.cross(camera.forward, camera.up), camera.up, -camera.forward], axis=1)
        size = np.array([camera.width / camera.scale, camera.height / camera.scale, 0.01])
        place = camera.centre + 0.9 * DISTANCE * camera.forward
        geom = self._scene.geoms[self._scene.ngeom]
        box = mujoco.mjtGeom.mjGEOM_BOX
        mujoco.mjv_initGeom(geom, box, size, place, axes.ravel(), np.array(BACKGROUND, np.float32))
        self._scene.ngeom += 1

    def _look_through(self, camera: Camera) -> None:
        for eye in self._scene.camera:
            eye.pos = camera.centre - DISTANCE * camera.forward
            eye.forward = camera.forward
            eye.up = camera.up
            eye.orthographic = True
            eye.frustum_top = camera.height / camera.scale / 2
            eye.frustum_bottom = -eye.frustum_top
            eye.frustum_near = 0.1
            eye.frustum_far = 2 * DISTANCE
        mujoco.mjv_makeLights(self._model, self._data, self._scene)
        self._scene.nlight = 1  # the headlight


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when its parent closes the pipe.
    requests = sys.stdin.buffer
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A driver may print.
    with suppress(EOFError, BrokenPipeError):
        model = pickle.load(requests)
        shot = pickle.load(requests)
        is_for_policy = isinstance(shot, CameraShot)
        painter = CameraPainter(model) if is_for_policy else Painter(model)
        for answered in count():
            pickle.dump(painter.paint(shot), answers, protocol=5)
            answers.flush()
            # The first takes long, since the driver compiles its shaders.
            if answered == 0 and not is_for_policy:
                os.nice(NICENESS)
            shot = pickle.load(requests)


if __name__ == "__main__":
    main()
