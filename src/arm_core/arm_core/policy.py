"""The policy file, `policy.onnx`: loading and acting. This never imports torch."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from arm_core import POLICY_FILE
from arm_core.arrays import Array
from arm_core.errors import InputError
from arm_core.layout import Layout

FORMAT_VERSION = 1


class Policy:
    """Maps one observation, or one for each of many arms, to the deterministic action."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        self.layout = Layout.from_json(self.metadata["layout"])
        self.task = self.metadata["task"]
        self.beta = float(self.metadata["beta_default"])
        self.beta_range = (float(self.metadata["beta_min"]), float(self.metadata["beta_max"]))
        self._state_dim = int(self.metadata["state_dim"])
        self._state: Array | None = None

    def reset(self) -> None:
        """Call at the start of each episode."""
        self._state = None

    def start_episode(self, beta: float | None = None) -> Callable[[Array], Array]:
        """Reset, and return `act` at this β."""
        self.reset()
        return partial(self.act, beta=beta)

    def act(self, obs: Array, beta: float | None = None) -> Array:
        """Actions (action_dim,) or (arms, action_dim), in the layout's units."""
        obs = np.asarray(obs, np.float32)
        if obs.ndim not in (1, 2) or obs.shape[-1] != self.layout.obs_dim:
            raise InputError(
                f"The observation has shape {obs.shape}. "
                f"Give {self.layout.obs_dim} values: {', '.join(self.layout.columns)}."
            )
        if not np.isfinite(obs).all():
            raise InputError("The observation holds NaN or infinity. Give measured values.")
        beta = self.beta if beta is None else beta
        if not self.beta_range[0] <= beta <= self.beta_range[1]:
            low, high = self.beta_range
            remedy = f"Use {low} to {high}." if low < high else "It takes none, so leave β out."
            raise InputError(f"β = {beta} is outside this policy's range. {remedy}")
        rows = np.atleast_2d(obs)
        if self._state is None or len(self._state) != len(rows):
            self._state = np.zeros((len(rows), self._state_dim), np.float32)
        betas = np.full((len(rows), 1), beta, np.float32)
        inputs = {"obs": rows, "beta": betas, "state": self._state}
        actions, self._state = self._session.run(["action", "next_state"], inputs)
        return actions if obs.ndim == 2 else actions[0]


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Load a policy file, or the one in a run folder."""
    path = Path(path).expanduser()
    if path.is_dir():
        path /= POLICY_FILE
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the policy.onnx that `trgail train` wrote.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise InputError(f"{path}: not an ONNX model, or cut short. Copy it again.") from error
    version = session.get_modelmeta().custom_metadata_map.get("trgail_format_version")
    if version is None:
        raise InputError(f"{path}: not a trgail policy. Give one that `trgail train` wrote.")
    if int(version) > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer trgail. Upgrade trgail to load it.")
    return Policy(session)
