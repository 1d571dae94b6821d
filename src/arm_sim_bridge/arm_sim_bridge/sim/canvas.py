"""A GL context and a scene to draw into it. Only the renderer's process makes one."""

import mujoco
import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.sim.shots import LARGEST_SIDE


class Canvas:
    def __init__(self, model: mujoco.MjModel, slices: int, stacks: int) -> None:
        """Round shapes have so many `slices` about their axis, and `stacks` along it."""
        quality = model.vis.quality
        # Without a GPU, shadow maps and multisampling each take longer than all the rest.
        quality.shadowsize = 0
        quality.offsamples = 0
        quality.numslices = slices
        quality.numstacks = stacks
        quality.numquads = 1
        self.model = model
        self.data = mujoco.MjData(model)
        self._gl = mujoco.GLContext(LARGEST_SIDE, LARGEST_SIDE)
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self.scene = mujoco.MjvScene(model, maxgeom=2 * model.ngeom + 1)
        self.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._options.tendongroup[:] = 0
        self._perturbation = mujoco.MjvPerturb()

    def resize(self, width: int, height: int) -> None:
        if (self._context.offWidth, self._context.offHeight) != (width, height):
            mujoco.mjr_resizeOffscreen(width, height, self._context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def add_geoms(self) -> None:
        """Those of the model, where `data` has them."""
        bodies = mujoco.mjtCatBit.mjCAT_STATIC | mujoco.mjtCatBit.mjCAT_DYNAMIC
        mujoco.mjv_addGeoms(
            self.model, self.data, self._options, self._perturbation, bodies, self.scene
        )

    def render(self, area: mujoco.MjrRect) -> None:
        mujoco.mjr_render(area, self.scene, self._context)

    def read(self, width: int, height: int) -> Array:
        """(height, width, 3) bytes, from the lower left corner."""
        pixels = np.empty((height, width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, mujoco.MjrRect(0, 0, width, height), self._context)
        return np.ascontiguousarray(pixels[::-1])
