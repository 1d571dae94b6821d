"""MuJoCo's renderer, in a process of its own.

A GL driver can hang or crash, and torch crashes if it is imported after Mesa. So neither a node
nor a user's program ever loads one.
"""

import os
import pickle
import subprocess
import sys
import weakref
from contextlib import suppress
from typing import Any

import mujoco
from PIL import Image

from arm_core.support.errors import TrgailError
from arm_sim_bridge.sim.shots import CameraShot, Shot

BACKENDS = ("egl", "osmesa")  # Neither needs a screen.
NO_GL = (
    "Pictures need a GL library, and none works here. "
    "On Debian or Ubuntu: sudo apt install libegl1 libgl1-mesa-dri"
)


class NoGlError(TrgailError):
    pass


class Renderer:
    """Its process starts at once, so make it a while before the first picture is needed."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._has_model = False
        chosen = os.environ.get("MUJOCO_GL")
        self._untried = [chosen] if chosen else list(BACKENDS)
        self._no_gl = f"{NO_GL}, and check MUJOCO_GL={chosen}." if chosen else f"{NO_GL}."
        self._start_next_backend()

    def draw(self, shot: Shot) -> Image.Image:
        return Image.fromarray(self.ask(shot))

    def ask(self, shot: Shot | CameraShot) -> Any:
        """The pixels. One renderer takes shots of one kind."""
        while self._end.alive:
            assert self._process.stdin and self._process.stdout
            with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
                if not self._has_model:
                    pickle.dump(self._model, self._process.stdin)
                    self._has_model = True
                pickle.dump(shot, self._process.stdin)
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
            self.close()
            if self._untried:
                self._start_next_backend()
        raise NoGlError(self._no_gl)

    def close(self) -> None:
        self._end()

    def _start_next_backend(self) -> None:
        # Mesa's software renderer would otherwise take every core.
        variables = {"LP_NUM_THREADS": "0", **os.environ, "MUJOCO_GL": self._untried.pop(0)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.render_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=variables,
        )
        self._has_model = False
        self._end: weakref.finalize[..., Renderer] = weakref.finalize(self, _end, self._process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass  # Leaving it closes the pipes and waits.
