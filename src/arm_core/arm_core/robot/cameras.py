"""What a profile says of a camera."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

CAMERA_NAME = r"[A-Za-z][A-Za-z0-9_]*"


@dataclass(frozen=True)
class Camera:
    """A driver's topic of pictures. It may be absolute, since cameras have their own namespaces."""

    topic: str
    message_type: Literal["Image", "CompressedImage"] | None = None  # by default, as `topic` ends
    max_delay: Annotated[float, Field(ge=0.02, le=2)] = 0.3  # s, behind the joint states' stamp

    @classmethod
    def simulated(cls, name: str) -> "Camera":
        """A camera of the simulator that the profile does not list."""
        return cls(f"camera/{name}/image_raw")

    @property
    def is_compressed(self) -> bool:
        if self.message_type is None:
            return self.topic.endswith("/compressed")  # as image_transport names it
        return self.message_type == "CompressedImage"
