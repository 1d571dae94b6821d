"""Load our file quickly, for as long as nobody has changed it.

HDF5 takes far longer to open an array than to read it, and a demo has a dozen. So the file lists
the byte at which each array lies, and the arrays are read from there without HDF5. The values are
stored only once.

The index would be wrong after an edit by another tool. So the file is sealed with its size and
with a CRC-32 of all its bytes, and the index is used only if both still hold. An edited file is
read through HDF5, which also finds damage by each array's own checksum.

    trgail_index/episodes   compressed JSON with a list for each attribute of an episode
    trgail_index/offsets    the byte at which each chunk starts, in the order of `array_keys`
    trgail_index/seal       see `SEAL`
"""

import json
import os
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.datasets.native import CHUNK_ROWS, OPTIONAL_COLUMNS
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

GROUP = "trgail_index"
SEAL = struct.Struct("<QI")  # the file's size, and the CRC-32 of all but the seal's own bytes
BLOCK_BYTES = 2**17
FLOAT = np.dtype(np.float32)


def array_keys(episode: Episode) -> list[str]:
    """A demo's arrays in the order in which `read_indexed` reads them."""
    keys = ["actions", *(f"obs/{name}" for name in episode.layout.columns)]
    if episode.final_observation is not None:
        keys += [f"next_obs/{name}" for name in episode.layout.columns]
    return keys + _known_columns(episode)


def encode_episodes(episodes: Sequence[Episode]) -> bytes:
    attributes = {
        "name": [episode.name or f"demo_{number}" for number, episode in enumerate(episodes)],
        "steps": [len(episode) for episode in episodes],
        "outcome": [episode.outcome for episode in episodes],
        "teleoperated": [episode.teleoperated for episode in episodes],
        "cautions": [episode.cautions for episode in episodes],
        "has_final_observation": [episode.final_observation is not None for episode in episodes],
        "columns": [" ".join(_known_columns(episode)) for episode in episodes],
    }
    return zlib.compress(json.dumps(attributes).encode(), level=1)


def _known_columns(episode: Episode) -> list[str]:
    return [key for key in OPTIONAL_COLUMNS if getattr(episode, key) is not None]


def write_index(file: h5py.File, encoded_episodes: bytes, offsets: Array) -> int:
    """Returns the byte at which `seal` must write, once the file is closed."""
    group = file.create_group(GROUP)
    group["episodes"] = np.frombuffer(encoded_episodes, np.uint8)
    group["offsets"] = offsets
    group["seal"] = np.zeros(SEAL.size, np.uint8)
    return int(group["seal"].id.get_offset())


def seal(path: Path, seal_offset: int) -> None:
    size = path.stat().st_size
    with path.open("r+b") as stream:
        content = SEAL.pack(size, _checksum(stream, seal_offset, size))
        stream.seek(seal_offset)
        stream.write(content)


def is_sealed(file: h5py.File) -> bool:
    """Whether the file has an index, and every byte is as it was when that was made."""
    stored = file.get(f"{GROUP}/seal")
    if not isinstance(stored, h5py.Dataset) or stored.shape != (SEAL.size,):
        return False
    seal_offset = stored.id.get_offset()
    size, checksum = SEAL.unpack(stored[()].tobytes())
    path = Path(file.filename)
    if seal_offset is None or size != path.stat().st_size:
        return False
    with path.open("rb") as stream:
        return checksum == _checksum(stream, seal_offset, size)


def _checksum(stream: BinaryIO, seal_offset: int, size: int) -> int:
    checksum = 0
    for first, end in ((0, seal_offset), (seal_offset + SEAL.size, size)):
        stream.seek(first)
        for start in range(first, end, BLOCK_BYTES):
            checksum = zlib.crc32(stream.read(min(BLOCK_BYTES, end - start)), checksum)
    return checksum


def read_indexed(file: h5py.File, layout: Layout, task: str | None) -> Iterator[Episode]:
    """Every episode of a sealed file. As in D4RL's, their arrays are parts of two large ones."""
    attributes = json.loads(zlib.decompress(file[GROUP]["episodes"][()].tobytes()))
    total_steps = sum(attributes["steps"])
    check_size(len(attributes["steps"]), total_steps * (layout.obs_dim + layout.action_dim))
    all_observations = np.empty((total_steps, layout.obs_dim), FLOAT)
    all_actions = np.empty((total_steps, layout.action_dim), FLOAT)

    with Path(file.filename).open("rb") as stream:
        reader = _ArrayReader(stream.fileno(), file[GROUP]["offsets"][()].tolist())
        start = 0
        for number, steps in enumerate(attributes["steps"]):
            observations = all_observations[start : start + steps]
            actions = all_actions[start : start + steps]
            start += steps
            actions[:] = reader.next_table(steps, layout.action_dim)
            for name, width in layout.widths.items():
                observations[:, layout.columns[name]] = reader.next_table(steps, width)
            final_observation = None
            if attributes["has_final_observation"][number]:
                final_observation = reader.next_last_rows(steps, layout.widths.values())
            columns = {}
            for key in attributes["columns"][number].split():
                columns[key] = reader.next_column(steps, OPTIONAL_COLUMNS[key])
            yield Episode(
                layout,
                observations,
                actions,
                final_observation,
                success=columns.get("success"),
                outcome=attributes["outcome"][number],
                rewards=columns.get("rewards"),
                task=task,
                name=attributes["name"][number],
                teleoperated=attributes["teleoperated"][number],
                intervened=columns.get("intervened"),
                cautions=tuple(attributes["cautions"][number]),
            )


class _ArrayReader:
    """Reads the arrays of the index, one after the other."""

    def __init__(self, descriptor: int, offsets: list[int]) -> None:
        self._descriptor = descriptor
        self._offsets = iter(offsets)

    def next_table(self, steps: int, width: int) -> Array:
        return np.ndarray((steps, width), FLOAT, self._next_bytes(steps, width * FLOAT.itemsize))

    def next_column(self, steps: int, dtype: np.dtype[np.generic]) -> Array:
        return np.frombuffer(self._next_bytes(steps, dtype.itemsize), dtype).copy()

    def next_last_rows(self, steps: int, widths: Iterable[int]) -> Array:
        """The last rows of so many tables, side by side."""
        full_chunks, last_row = divmod(steps - 1, CHUNK_ROWS)
        content = b""
        for width in widths:
            for _ in range(full_chunks):
                next(self._offsets)
            row_bytes = width * FLOAT.itemsize
            offset = next(self._offsets) + last_row * row_bytes
            content += os.pread(self._descriptor, row_bytes, offset)
        return np.frombuffer(content, FLOAT).copy()

    def _next_bytes(self, steps: int, row_bytes: int) -> bytes:
        if steps <= CHUNK_ROWS:
            return os.pread(self._descriptor, steps * row_bytes, next(self._offsets))
        chunks = []
        for start in range(0, steps, CHUNK_ROWS):
            chunks.append(self._next_bytes(min(CHUNK_ROWS, steps - start), row_bytes))
        return b"".join(chunks)
