"""Load our file quickly, for as long as nobody has changed it.

HDF5 takes far longer to open an array than to read it, and a demo has a dozen. So the file lists
the byte at which each array lies, and the arrays are read from there without HDF5. The values are
stored only once.

The index would be wrong after an edit by another tool. So the file is sealed with its size and
with a CRC-32 of all its bytes, and the index is used only if both still hold. An edited file is
read through HDF5, which also finds damage by each array's own checksum.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.native import OPTIONAL_COLUMNS
from arm_core.datasets.sizes import check_size
from arm_core.spaces.layout import Layout
from arm_core.support.arrays import Array

GROUP = "trgail_index"
SEAL = struct.Struct("<QI")  # the file's size, and the CRC-32 of all but the seal's own bytes
BLOCK_BYTES = 2**18
FLOAT_BYTES = 4

type Offsets = dict[str, list[int]]
"""For each array of one demo, the byte at which each of its chunks starts."""


def describe(episode: Episode, name: str, offsets: Offsets) -> dict[str, Any]:
    """An episode's entry in the index."""
    return {
        "name": episode.name or name,
        "steps": len(episode),
        "outcome": episode.outcome,
        "teleoperated": episode.teleoperated,
        "cautions": episode.cautions,
        "has_final_observation": episode.final_observation is not None,
        "offsets": offsets,
    }


def write_index(file: h5py.File, entries: bytes) -> int:
    """Store `encode`d entries. Returns the byte at which `seal` must write, after closing."""
    group = file.create_group(GROUP)
    group["episodes"] = np.frombuffer(entries, np.uint8)
    group["seal"] = np.zeros(SEAL.size, np.uint8)
    return int(group["seal"].id.get_offset())


def encode(entries: Sequence[dict[str, Any]], chunk_rows: int) -> bytes:
    index = {"chunk_rows": chunk_rows, "episodes": entries}
    return zlib.compress(json.dumps(index).encode(), level=1)


def seal(path: Path, seal_offset: int) -> None:
    with path.open("r+b") as stream:
        content = SEAL.pack(path.stat().st_size, _checksum(stream, seal_offset))
        stream.seek(seal_offset)
        stream.write(content)


def is_sealed(file: h5py.File) -> bool:
    """Whether the file has an index, and every byte is as it was when that was made."""
    stored = file.get(f"{GROUP}/seal")
    if not isinstance(stored, h5py.Dataset) or stored.shape != (SEAL.size,):
        return False
    seal_offset = stored.id.get_offset()
    size, checksum = SEAL.unpack(stored[()].tobytes())
    with _raw_stream(file) as stream:
        if seal_offset is None or size != os.fstat(stream.fileno()).st_size:
            return False
        return checksum == _checksum(stream, seal_offset)


def read_indexed(file: h5py.File, layout: Layout, task: str | None) -> Iterator[Episode]:
    """Every episode of a sealed file."""
    index = json.loads(zlib.decompress(file[GROUP]["episodes"][()].tobytes()))
    entries = index["episodes"]
    steps = sum(entry["steps"] for entry in entries)
    check_size(len(entries), steps * (layout.obs_dim + layout.action_dim))
    with _raw_stream(file) as stream:
        reader = _RawReader(stream.fileno(), index["chunk_rows"])
        for entry in entries:
            yield reader.episode(entry, layout, task)


def _raw_stream(file: h5py.File) -> BinaryIO:
    return Path(file.filename).open("rb")


def _checksum(stream: BinaryIO, seal_offset: int) -> int:
    stream.seek(0)
    checksum = 0
    for start in range(0, seal_offset, BLOCK_BYTES):
        checksum = zlib.crc32(stream.read(min(BLOCK_BYTES, seal_offset - start)), checksum)
    stream.seek(seal_offset + SEAL.size)
    return zlib.crc32(stream.read(), checksum)


class _RawReader:
    def __init__(self, descriptor: int, chunk_rows: int) -> None:
        self._descriptor = descriptor
        self._chunk_rows = chunk_rows

    def episode(self, entry: dict[str, Any], layout: Layout, task: str | None) -> Episode:
        steps = entry["steps"]
        offsets = entry["offsets"]
        observations = np.empty((steps, layout.obs_dim), np.float32)
        for name, columns in layout.columns.items():
            shape = (steps, layout.widths[name])
            observations[:, columns] = self._array(offsets[f"obs/{name}"], shape, np.float32)

        final_observation = None
        if entry["has_final_observation"]:
            last_rows = bytearray()
            for name, width in layout.widths.items():
                last_rows += self._last_row(offsets[f"next_obs/{name}"], steps, width)
            final_observation = np.frombuffer(last_rows, np.float32)

        columns_by_name = {}
        for key, dtype in OPTIONAL_COLUMNS.items():
            if key in offsets:
                columns_by_name[key] = self._array(offsets[key], (steps,), dtype)
        return Episode(
            layout,
            observations,
            self._array(offsets["actions"], (steps, layout.action_dim), np.float32),
            final_observation,
            success=columns_by_name.get("success"),
            outcome=entry["outcome"],
            rewards=columns_by_name.get("rewards"),
            task=task,
            name=entry["name"],
            teleoperated=entry["teleoperated"],
            intervened=columns_by_name.get("intervened"),
            cautions=tuple(entry["cautions"]),
        )

    def _array(self, chunk_offsets: list[int], shape: tuple[int, ...], dtype: Any) -> Array:
        values = np.empty(shape, dtype)
        start = 0
        for offset in chunk_offsets:
            chunk = values[start : start + self._chunk_rows]
            if os.preadv(self._descriptor, [chunk.data], offset) != chunk.nbytes:
                raise ValueError("the index points past the end of the file")
            start += self._chunk_rows
        return values

    def _last_row(self, chunk_offsets: list[int], steps: int, width: int) -> bytes:
        row_bytes = width * FLOAT_BYTES
        offset = chunk_offsets[-1] + (steps - 1) % self._chunk_rows * row_bytes
        return os.pread(self._descriptor, row_bytes, offset)
