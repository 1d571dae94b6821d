"""The files of ACT and ALOHA: one episode each, with `action` and a group of `observations`."""

import h5py

from arm_core.datasets.cameras import Cameras, take_cameras, with_pictures
from arm_core.datasets.checks.assembly import assemble
from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.datasets.storage.array_roles import intervention_flag, note_unused, observed_tables
from arm_core.datasets.storage.hdf5 import arrays_in, below, read_flag, read_optional, read_table
from arm_core.datasets.storage.hdf5_pictures import (
    EncodedPictures,
    camera_arrays,
    foreign_pictures,
    without_cameras,
)

OBSERVED = "observations/"
ARM_STATE = ("observations/qpos", "observations/qvel", "observations/effort")
# The lengths of the encoded pictures, and what says no more than that the file ends.
BOOKKEEPING = ("compress_len", "dones", "terminals", "timeouts")
RATE_ATTRIBUTES = ("fps", "frame_rate", "frequency", "rate")


def is_aloha(file: h5py.File) -> bool:
    if not isinstance(file.get("observations"), h5py.Group):
        return False
    # Flags where episodes end mean that there are several, as in D4RL's files.
    return "action" in file or not ("terminals" in file or "timeouts" in file)


def read_aloha(file: h5py.File, name: str, notes: Notes, cameras: Cameras) -> Episode:
    arrays = arrays_in(file)
    observed = below(OBSERVED, arrays)
    sources = camera_arrays(observed)
    chosen = take_cameras(cameras, sources, notes)
    tables = observed_tables(without_cameras(observed, sources), notes)
    keys = [key for key in ARM_STATE if key in tables]
    keys += [key for key in tables if key not in ARM_STATE]
    action_key = "actions" if "actions" in arrays and "action" not in arrays else "action"
    reward_key = "reward" if "reward" in arrays else "rewards"
    flag_key = intervention_flag(arrays, notes)
    note_unused(arrays, [*observed, action_key, reward_key, flag_key, *BOOKKEEPING], notes)
    episode = assemble(
        name,
        {key.removeprefix(OBSERVED): read_table(file, key) for key in keys},
        read_table(file, action_key),
        outcome=read_flag(file, "success"),
        rewards=read_optional(file, reward_key),
        intervened=read_optional(file, flag_key),
        rate=_rate(file),
        teleoperated=True,
    )
    # ALOHA's recorder hands RGB to OpenCV, which takes it for BGR. Its loader undoes that.
    images = {name: foreign_pictures(file, key, is_swapped=True) for name, key in chosen.items()}
    if any(isinstance(pictures, EncodedPictures) for pictures in images.values()):
        notes.use("Red and blue are swapped back in the JPEGs, as ALOHA's own loader does.")
    return with_pictures(episode, images)


def _rate(file: h5py.File) -> float | None:
    """In Hz. ACT's own scripts do not store it, but some that derive from them do."""
    for attribute in RATE_ATTRIBUTES:
        if attribute in file.attrs and float(file.attrs[attribute]) > 0:
            return float(file.attrs[attribute])
    return None
