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
from arm_sim_bridge.sim.shots import LARGEST_SIDE, Camera, Shot

NICENESS = 5  # An arm's control loop goes first.
DISTANCE = 10.0  # m, from a camera to what it looks at
BACKGROUND = (0.8, 0.84, 0.88, 1)
SHADOW = (0.1, 0.08, 0.05, 0.25)
SHADOW_LIFT = 0.0015  # m, so that it also falls on a mark on the table
FLATNESS = np.array([1, 1, 1e-4])
HIDDEN_GROUP = 5


class Painter:
    def __init__(self, model: mujoco.MjModel) -> None:
        visual = model.vis
        # Without a GPU, shadow maps and multisampling each take longer than all the rest.
        visual.quality.shadowsize = 0
        visual.quality.offsamples = 0
        visual.quality.numslices = 24
        visual.quality.numstacks = 8
        visual.quality.numquads = 1
        visual.headlight.active = True
        visual.headlight.ambient = (0.5, 0.5, 0.5)
        visual.headlight.diffuse = (0.55, 0.55, 0.55)
        visual.headlight.specular = (0, 0, 0)
        self._model = model
        self._data = mujoco.MjData(model)
        self._colours = model.geom_rgba.copy()
        self._gl = mujoco.GLContext(LARGEST_SIDE, LARGEST_SIDE)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene = mujoco.MjvScene(model, maxgeom=2 * model.ngeom + 1)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._options.tendongroup[:] = 0

    def paint(self, shot: Shot) -> Array:
        """(height, width, 3) bytes."""
        whole, _ = shot.views[0]
        if (self._context.offWidth, self._context.offHeight) != (whole.width, whole.height):
            mujoco.mjr_resizeOffscreen(whole.width, whole.height, self._context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        for camera, shown in shot.views:
            self._scene.ngeom = 0
            self._add_geoms(shot, shown)
            self._add_shadows(shot, shown & shot.casts_shadow)
            self._add_backdrop(camera)
            self._look_through(camera)
            bottom = whole.height - camera.top - camera.height
            area = mujoco.MjrRect(camera.left, bottom, camera.width, camera.height)
            mujoco.mjr_render(area, self._scene, self._context)
        pixels = np.empty((whole.height, whole.width, 3), np.uint8)
        area = mujoco.MjrRect(0, 0, whole.width, whole.height)
        mujoco.mjr_readPixels(pixels, None, area, self._context)
        return np.ascontiguousarray(pixels[::-1])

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
        bodies = mujoco.mjtCatBit.mjCAT_STATIC | mujoco.mjtCatBit.mjCAT_DYNAMIC
        perturbation = mujoco.MjvPerturb()
        mujoco.mjv_addGeoms(
            self._model, self._data, self._options, perturbation, bodies, self._scene
        )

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
        painter = Painter(pickle.load(requests))
        for answered in count():
            pickle.dump(painter.paint(pickle.load(requests)), answers, protocol=5)
            answers.flush()
            if answered == 0:  # The first takes long, since the driver compiles its shaders.
                os.nice(NICENESS)


if __name__ == "__main__":
    main()
