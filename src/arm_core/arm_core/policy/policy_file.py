"""The policy file, `policy.onnx`: loading and acting. This never imports torch."""

import math
import os
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from arm_core.policy.origin import Origin
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.arm_interface import ArmInterface, arm_layout_for, robot_mismatches
from arm_core.spaces.hand_view import HandView, hand_mismatches
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming
from arm_core.support.lookup import POLICY_FILE, user_path

FORMAT_VERSION = 2
LATER_ACTIONS = "later_actions"  # an output of a policy that acts in chunks

type Images = Mapping[str, Array] | Callable[[], Mapping[str, Array]]
"""Each camera's uint8 pictures, or a function that gives them when they are needed."""


def picture_input(camera: str) -> str:
    """The name of the graph's input."""
    return f"images/{camera}"


@dataclass(frozen=True)
class BetaChoice:
    """A policy's default β, the range that its demos support, and how the default was found."""

    value: float
    low: float
    high: float
    basis: str  # rollouts, outcomes, rewards, given, unchecked or none
    reason: str
    sli: str = ""  # which SLI β is the standard score of


NO_BETA = BetaChoice(0.0, 0.0, 0.0, "none", "This policy takes no β.")


class Policy:
    """Maps one observation, or one for each of many arms, to the deterministic action."""

    def __init__(self, model: Path | bytes) -> None:
        self._session = open_model(model)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        version = self.metadata.get("trgail_format_version")
        if version is None:
            raise InputError("not a trgail policy. Give one that `trgail train` or `bc` wrote.")
        if int(version) > FORMAT_VERSION:
            raise InputError("was written by a newer trgail. Upgrade trgail to load it.")
        self.layout = Layout.from_json(self.metadata["layout"], int(version))
        self.task = self.metadata["task"] or None
        self.beta = float(self.metadata["beta_default"])
        self.beta_range = (float(self.metadata["beta_min"]), float(self.metadata["beta_max"]))
        self._state_dim = int(self.metadata["state_dim"])
        self._state: Array | None = None
        self.cameras = {camera.name: camera.shape for camera in self.layout.cameras}
        self._outputs = ["action", "next_state"]
        if any(output.name == LATER_ACTIONS for output in self._session.get_outputs()):
            self._outputs.append(LATER_ACTIONS)
        self._chunk: deque[Array] = deque()
        self.origin = Origin.from_metadata(self.metadata)
        self._observed = self.layout
        self._own_columns: Array | slice = slice(None)
        self._view: HandView | None = None
        if self.origin.arm_layout:
            self.observe_within(self.origin.arm_layout, self.origin.robot)

    def observe_within(self, layout: Layout, robot: RobotProfile | None = None) -> list[str]:
        """Take observations of `layout` from now on, if the policy fits it. Else say why not.

        A policy may see only some of those fields, and in another order. One with hand actions
        also needs the `robot`, whose joints it then commands.
        """
        if self.layout.moves_hand:
            return self._move_hand_of(layout, robot)
        offered = layout
        is_by_name = self.layout.widths.keys() <= layout.widths.keys()
        if is_by_name:
            offered = replace(layout, fields=tuple(map(layout.field, self.layout.widths)))
        wrong = mismatches(self.layout, offered)
        if is_by_name and not wrong:
            self._observed = layout
            own_slices = (layout.columns[name] for name in offered.widths)
            self._own_columns = np.r_[(slice(0, 0), *own_slices)]
        return wrong

    def observe_on(self, robot: RobotProfile) -> list[str]:
        """The same for the observations of an arm in real time, which `arm_layout_for` gives."""
        if not (self.layout.action_kind and self.layout.rate):
            return robot_mismatches(self.layout, robot)
        layout = arm_layout_for(self.layout, robot)
        return self.observe_within(layout, robot) or robot_mismatches(layout, robot)

    def _move_hand_of(self, layout: Layout, robot: RobotProfile | None) -> list[str]:
        trained_on = self.origin.robot
        if not (robot and trained_on and robot.takes_positions):
            return ["its hand actions need an arm that takes positions"]
        wrong = hand_mismatches(self.layout, trained_on, layout, robot)
        if not wrong:
            self._view = HandView(ArmInterface(layout, robot), self.layout, trained_on.gripper)
            self._observed = layout
        return wrong

    def reset(self) -> None:
        """Call at the start of each episode."""
        self._state = None
        self.drop_chunk()
        if self._view:
            self._view.reset()

    def drop_chunk(self) -> None:
        """Forget the actions that were planned, as when a person has moved the arm meanwhile."""
        self._chunk.clear()

    def start_episode(
        self, beta: float | None = None, extrapolate: bool = False
    ) -> Callable[..., Array]:
        """Reset, and return `act` at this β."""
        self.reset()
        return partial(self.act, beta=beta, extrapolate=extrapolate)

    def check_beta(self, beta: float, extrapolate: bool = False) -> None:
        """Beyond the demos' range a policy is erratic, so only a simulator may `extrapolate`."""
        low, high = self.beta_range
        may_extrapolate = extrapolate and low < high and math.isfinite(beta)
        if not (low <= beta <= high or may_extrapolate):
            remedy = f"Use {low} to {high}." if low < high else "It takes none, so leave β out."
            raise InputError(f"β = {beta} is outside this policy's range. {remedy}")

    def act(
        self,
        obs: Array,
        beta: float | None = None,
        extrapolate: bool = False,
        *,
        images: Images | None = None,
    ) -> Array:
        """Actions (action_dim,) or (arms, action_dim), as the arm's environment takes them.

        A policy that sees needs RGB `images` of the shapes in `cameras`, one for each observation.
        """
        obs = np.asarray(obs, np.float32)
        if obs.ndim not in (1, 2) or obs.shape[-1] != self._observed.obs_dim:
            raise InputError(
                f"The observation has shape {obs.shape}. "
                f"Give {self._observed.obs_dim} values: {', '.join(self._observed.columns)}."
            )
        if not np.isfinite(obs).all():
            raise InputError("The observation holds NaN or infinity. Give measured values.")
        beta = self.beta if beta is None else beta
        self.check_beta(beta, extrapolate)
        arm_rows = np.atleast_2d(obs)
        if self._state is None or len(self._state) != len(arm_rows):
            self.reset()
            self._state = np.zeros((len(arm_rows), self._state_dim), np.float32)
        rows = self._view.observe(arm_rows) if self._view else arm_rows[:, self._own_columns]
        if self._chunk:
            actions = self._chunk.popleft()
        else:
            betas = np.full((len(rows), 1), beta, np.float32)
            inputs = {"obs": rows, "beta": betas, "state": self._state}
            if self.cameras:
                inputs |= picture_inputs(self.cameras, images, len(rows))
            actions, self._state, *later = self._session.run(self._outputs, inputs)
            if later:
                self._chunk.extend(later[0].swapaxes(0, 1))
        if self._view:
            actions = self._view.arm_actions(actions, arm_rows)
        return actions if obs.ndim == 2 else actions[0]


def open_model(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise InputError("not an ONNX model, or cut short. Copy it again.") from error


def picture_inputs(
    shapes: Mapping[str, tuple[int, ...]], images: Images | None, arms: int, owner: str = "policy"
) -> dict[str, Array]:
    """For a graph whose cameras have these `shapes`."""
    given = (images() if callable(images) else images) or {}
    inputs = {}
    for name, shape in shapes.items():
        if name not in given:
            remedy = f"Give it in `images`, as uint8 of shape {shape} for each arm."
            raise InputError(f"This {owner} needs the picture of camera '{name}'. {remedy}")
        pictures = np.asarray(given[name])
        expected = shape if arms == 1 and pictures.ndim == len(shape) else (arms, *shape)
        if pictures.dtype != np.uint8 or pictures.shape != expected:
            found = f"The picture of '{name}' is {pictures.dtype} of shape {pictures.shape}"
            raise InputError(f"{found}. Give uint8 of shape {expected}, as in training.")
        inputs[picture_input(name)] = np.ascontiguousarray(pictures).reshape(arms, *shape)
    return inputs


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Load a policy file, or the one in a run folder."""
    path = user_path(path)
    if path.is_dir():
        path /= POLICY_FILE
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the policy.onnx of a finished run.")
    with naming(path):
        return Policy(path)
