"""The fields of an observation. A new kind is a module here and an entry in `FIELD_KINDS`."""

from dataclasses import dataclass

from arm_core.spaces.fields.gripper import Gripper
from arm_core.spaces.fields.image import Image
from arm_core.spaces.fields.joints import JointAngles, JointSpeeds
from arm_core.spaces.fields.kind import FieldKind
from arm_core.spaces.fields.pose import Pose
from arm_core.spaces.fields.position import Position
from arm_core.spaces.fields.vector import Vector
from arm_core.support.errors import InputError, suggestion

FIELD_KINDS: dict[str, FieldKind] = {
    kind.name: kind() for kind in (JointAngles, JointSpeeds, Gripper, Position, Pose, Image, Vector)
}


@dataclass(frozen=True)
class Field:
    """One named part of an observation. `shape` is that of one step's values."""

    name: str
    kind: str
    shape: tuple[int, ...]
    symmetry: int = 1
    """In how many turns about its own z axis a pose's body looks the same, or `ROUND`."""

    def __post_init__(self) -> None:
        if self.kind not in FIELD_KINDS:
            remedy = suggestion(self.kind, FIELD_KINDS)
            raise InputError(f"'{self.name}' is of the unknown kind '{self.kind}'. {remedy}")
        if not self.rules.fits(self.shape):
            raise InputError(f"'{self.name}' cannot be of kind {self.kind} and shape {self.shape}.")

    @classmethod
    def vector(cls, name: str, width: int) -> "Field":
        return cls(name, Vector.name, (width,))

    @classmethod
    def position(cls, name: str) -> "Field":
        return cls(name, Position.name, (3,))

    @classmethod
    def pose(cls, name: str, symmetry: int = 1) -> "Field":
        return cls(name, Pose.name, (7,), symmetry)

    @classmethod
    def image(cls, name: str, height: int, width: int) -> "Field":
        return cls(name, Image.name, (height, width, 3))

    @property
    def rules(self) -> FieldKind:
        """How fields of this kind are read, checked and shown to a network."""
        return FIELD_KINDS[self.kind]
