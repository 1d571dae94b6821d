"""Publish the pictures of a simulated arm's cameras."""

import array
import io
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import PIL.Image
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from arm_core.rollouts.variation import Variation
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.camera_topics import camera_topic, message_type
from arm_sim_bridge.ros.messages import set_time
from arm_sim_bridge.sim.cameras import SimulatedCameras
from arm_sim_bridge.sim.shots import CameraShot
from arm_sim_bridge.sim.simulator import Simulator

JPEG_QUALITY = 95  # image_transport's


class CameraPublisher:
    """Draws once in each control period, on a thread of its own, so the physics never waits."""

    def __init__(
        self,
        node: Node,
        simulator: Simulator,
        fields: Sequence[Field],
        variation: Variation | None,
        rng: np.random.Generator,
    ) -> None:
        self._cameras = SimulatedCameras(simulator, fields, variation)
        self._rng = rng
        self._period = round(1e9 / simulator.task.rate)
        self._due = 0
        self._publishers = {}
        for field in fields:
            camera = simulator.task.robot.camera(field.name)
            topic = camera_topic(node, camera)
            self._publishers[field.name] = node.create_publisher(message_type(camera), topic, 10)
        self.reset()
        # The first picture is slow, and shows whether there is a GL library.
        self._cameras.draw(self._cameras.snapshot())
        self._worker = ThreadPoolExecutor(1)
        self._drawing: Future[None] | None = None

    def reset(self) -> None:
        self._cameras.draw_looks(self._rng)

    def offer(self, stamp: int) -> None:
        """Call after each step of the physics, with the stamp of that state, in ns."""
        if stamp < self._due:
            return
        if self._drawing:
            if not self._drawing.done():
                return
            self._drawing.result()  # to raise its error
        self._due = stamp - stamp % self._period + self._period
        self._drawing = self._worker.submit(self._publish, stamp, self._cameras.snapshot())

    def close(self) -> None:
        self._worker.shutdown()
        self._cameras.close()

    def _publish(self, stamp: int, shot: CameraShot) -> None:
        for name, pictures in self._cameras.draw(shot).items():
            publisher = self._publishers[name]
            is_compressed = publisher.msg_type is CompressedImage
            message = _compressed(pictures[0]) if is_compressed else _raw(pictures[0])
            message.header.frame_id = name
            set_time(message.header.stamp, stamp)
            publisher.publish(message)


def _raw(picture: Array) -> Image:
    height, width, channels = picture.shape
    data = array.array("B", picture.tobytes())
    return Image(height=height, width=width, encoding="rgb8", step=channels * width, data=data)


def _compressed(picture: Array) -> CompressedImage:
    file = io.BytesIO()
    PIL.Image.fromarray(picture).save(file, "JPEG", quality=JPEG_QUALITY)
    data = array.array("B", file.getvalue())
    return CompressedImage(format="rgb8; jpeg compressed bgr8", data=data)
