"""The pictures that a page asks for: the whole scene, and the hand from above and from the side."""

import io
import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from arm_core.robot.kinematics import Kinematics
from arm_core.spaces.layout import POSITION
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.drawing import Drawing
from arm_sim_bridge.sim.renderer import NoGlError
from arm_sim_bridge.sim.shots import LARGEST_SIDE, Camera
from arm_sim_bridge.tasks.task import Task
from trgail_ros.page.sketch import outline
from trgail_ros.page.takes import KeptTakes

CLOSE_UP_SHARE = 0.3  # of the picture's height
CLOSE_UP_WIDTH = 0.3  # m
CLOSE_UP_DROP = 0.05  # m. More is shown below the hand than above it.
SIDE_ELEVATION = 0.1  # rad, at which the table still shows
JPEG_QUALITY = 85
UNSEEN = 2e-4  # m, a move that needs no new picture

# The pixels for each of the page's follow the time that a picture takes.
QUICK_SECONDS = 0.02
SLOW_SECONDS = 0.035
SHARPNESS_STEP = 1.05
SHARPNESS_RANGE = (0.6, 2.0)


@dataclass(frozen=True)
class ViewRequest:
    width: int  # of the page's view, in its pixels
    height: int
    azimuth: float  # rad
    elevation: float
    zoom: float
    take: int | None = None  # to replay, in place of the live arm
    step: int = 0

    @classmethod
    def from_page(cls, content: Mapping[str, Any]) -> "ViewRequest":
        """Raises `LookupError`, `TypeError`, `ValueError` or `OverflowError` if it is malformed."""
        numbers = np.array([content[name] for name in ("azimuth", "elevation", "zoom")], float)
        azimuth, elevation, zoom = numbers.tolist()
        width = int(content["width"])
        height = int(content["height"])
        if not np.isfinite(numbers).all() or not 0.1 < zoom < 10 or min(width, height) < 20:
            raise ValueError("no picture has these numbers")
        take = None if content.get("take") is None else int(content["take"])
        return cls(width, height, azimuth, elevation, zoom, take, int(content.get("step", 0)))


@dataclass(frozen=True)
class Picture:
    """`facts` is JSON: the cameras and the hand's pose, by which the page draws its handle."""

    facts: dict[str, Any]
    jpeg: bytes | None
    request: ViewRequest
    geoms: Array  # their positions and rotations


class SceneView:
    """The node calls `show`, and the pages' threads call `picture`."""

    def __init__(self, task: Task, takes: KeptTakes | None) -> None:
        self._drawing = Drawing(task)
        self._kinematics = Kinematics(task.robot)
        self._takes = takes
        self._live: tuple[Array, dict[str, Array]] | None = None
        self._sharpness = 1.0
        self._lock = threading.Lock()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def description(self) -> dict[str, Any]:
        """What never changes."""
        workspace = self._drawing.task.robot.workspace
        return {
            "floor": self._drawing.table_height,
            "workspace": asdict(workspace) if workspace else None,
        }

    def show(self, observation: Array, orientations: Mapping[str, Array]) -> None:
        self._live = (observation, dict(orientations))

    def picture(self, request: ViewRequest, last: Picture | None) -> Picture | None:
        """`last` itself if nothing has changed, and None if there is nothing to show yet."""
        state = self._state_for(request)
        if state is None:
            return None
        observation, orientations = state
        drawing = self._drawing
        with self._lock:
            drawing.pose(observation, orientations)
            geoms = np.hstack([drawing.positions, 0.1 * drawing.rotations])
            if last and last.request == request and np.abs(geoms - last.geoms).max() < UNSEEN:
                return last
            angles = observation[drawing.task.layout.columns[POSITION]]
            hand = self._kinematics.hand_pose(angles)
            views = self._views(request, hand[:3])
            facts = {"hand": hand.tolist(), "cameras": [asdict(camera) for camera, _ in views]}
            try:
                return Picture(facts, self._draw(views), request, geoms)
            except NoGlError as error:
                return Picture(facts | self._sketch(angles, str(error)), None, request, geoms)

    def close(self) -> None:
        self._drawing.close()

    def _warm_up(self) -> None:
        """The first picture is slow, so one is drawn while the other nodes start."""
        with self._lock, suppress(NoGlError):
            self._drawing.draw(self._views(ViewRequest(200, 200, 0, 1, 1), np.zeros(3)))

    def _state_for(self, request: ViewRequest) -> tuple[Array, dict[str, Array]] | None:
        if request.take is None or self._takes is None:
            return self._live
        observation = self._takes.observation(request.take, request.step)
        return None if observation is None else (observation, {})

    def _views(self, request: ViewRequest, hand: Array) -> list[tuple[Camera, Array]]:
        """The close-ups lie in the top left corner, and turn with the whole view."""
        drawing = self._drawing
        task = drawing.task
        span = min(request.width, 1.2 * request.height)
        whole = Camera(
            task.view_centre,
            request.azimuth,
            request.elevation,
            request.zoom * span / task.view_width,
            request.width,
            request.height,
        )
        side = round(CLOSE_UP_SHARE * min(request.height, request.width))
        close_up = replace(whole, scale=side / CLOSE_UP_WIDTH, width=side, height=side)
        from_above = replace(close_up, centre=tuple(hand.tolist()), elevation=math.pi / 2)
        lower = tuple((hand - (0, 0, CLOSE_UP_DROP)).tolist())
        from_side = replace(close_up, centre=lower, elevation=SIDE_ELEVATION, top=side)
        without_links = drawing.visible & (drawing.gripper | ~drawing.arm)
        return [
            (whole, drawing.visible),
            (from_above, without_links & ~drawing.palm),
            (from_side, without_links),
        ]

    def _draw(self, views: list[tuple[Camera, Array]]) -> bytes:
        whole, _ = views[0]
        factor = min(round(self._sharpness, 1), LARGEST_SIDE / max(whole.width, whole.height))
        started = time.monotonic()
        image = self._drawing.draw([(camera.resized(factor), shown) for camera, shown in views])
        file = io.BytesIO()
        image.save(file, "JPEG", quality=JPEG_QUALITY)
        self._adapt_sharpness(time.monotonic() - started)
        return file.getvalue()

    def _adapt_sharpness(self, seconds: float) -> None:
        """Meshes take long at any size, so it goes below 1 only to save the frame rate."""
        sharpness = self._sharpness
        if seconds < QUICK_SECONDS:
            sharpness *= SHARPNESS_STEP
        elif seconds > SLOW_SECONDS:
            sharpness /= SHARPNESS_STEP
        else:
            sharpness += (1 - sharpness) / 20
        self._sharpness = float(np.clip(sharpness, *SHARPNESS_RANGE))

    def _sketch(self, angles: Array, reason: str) -> dict[str, Any]:
        drawing = self._drawing
        joints = self._kinematics.joint_frames(angles)[:, :3, 3]
        chain = np.vstack([joints, self._kinematics.hand(angles)])
        lines = []
        for geom in np.flatnonzero(drawing.visible & (drawing.gripper | ~drawing.arm)).tolist():
            colour = (200 * drawing.model.geom_rgba[geom, :3]).round().tolist()
            lines.append({"points": outline(drawing, geom).round(4).tolist(), "colour": colour})
        return {"no_gl": reason, "lines": lines, "chain": chain.round(4).tolist()}
