"""Write our dataset file.

h5py's low level is used for what every demo has. With the descriptions that demos share made only
once, it is several times as fast.
"""

import errno
import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from h5py import h5a, h5d, h5g, h5p, h5s, h5t

from arm_core.datasets.checks.failures import check_headroom, raise_if_out_of_memory
from arm_core.datasets.episode import Episode
from arm_core.datasets.native import (
    CHUNK_ROWS,
    FORMAT_VERSION,
    OPTIONAL_COLUMNS,
    VERSION_ATTRIBUTE,
    index,
)
from arm_core.datasets.picture_views import in_blocks
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array

GYM_ENV_TYPE = 2  # robomimic's EnvType.GYM_TYPE
TEXT = h5py.string_dtype()
SPARE_BYTES = 2**18  # for what HDF5 adds to the arrays of one demo
CHUNK_OVERHEAD = 256  # bytes. Beyond that, gzip adds less than 1% to what it cannot compress.


def write_native(path: Path, episodes: Sequence[Episode], source: str) -> None:
    """Write `storable` episodes into a scratch file."""
    check_headroom()
    # Without a cache of chunks, a write that fails does so at once, and not when it is closed.
    # The scratch file is locked already.
    with (
        _plain_errors(),
        path.open("r+b") as stream,
        h5py.File(path, "w", libver="v110", rdcc_nbytes=0, locking=False) as file,
    ):
        writer = _Writer(file, stream.fileno())
        seal_offset = writer.write(episodes, source)
        file.flush()
        used_bytes = file.id.get_filesize()
    os.truncate(path, min(used_bytes, path.stat().st_size))
    if seal_offset is not None:
        index.seal(path, seal_offset)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """HDF5 reports some failures of the system only in the text of a `RuntimeError`."""
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        raise_if_out_of_memory(error)
        number = re.search(r"errno = (\d+)", str(error))
        if number:
            raise OSError(int(number[1]), str(error)) from error
        raise


class _Writer:
    def __init__(self, file: h5py.File, descriptor: int) -> None:
        self._file = file
        self._descriptor = descriptor
        self._reserved_bytes = 0

    def write(self, episodes: Sequence[Episode], source: str) -> int | None:
        """Returns the byte at which the seal belongs, if the file has an index."""
        layout = episodes[0].layout
        env_args = {"env_name": episodes[0].task or "", "type": GYM_ENV_TYPE, "env_kwargs": {}}
        self._reserve(len(source))
        data = self._file.create_group("data")
        data.attrs[VERSION_ATTRIBUTE] = FORMAT_VERSION
        data.attrs["layout"] = layout.to_json()
        data.attrs["total"] = sum(len(episode) for episode in episodes)
        data.attrs["env_args"] = json.dumps(env_args)
        _write_text(data.id, "source", source.replace("\0", ""))

        offsets = []
        for number, episode in enumerate(episodes):
            offsets += self._write_demo(data, f"demo_{number}", episode)
        if layout.cameras:
            # Checking a seal would read every picture, which takes longer than an index saves.
            return None
        encoded_episodes = index.encode_episodes(episodes)
        offset_array = np.array(offsets, np.int64)
        self._reserve(len(encoded_episodes) + offset_array.nbytes)
        return index.write_index(self._file, encoded_episodes, offset_array)

    def _reserve(self, size: int) -> None:
        """Take disk space before HDF5 needs it, as it cannot close a file after a failed write."""
        needed = self._file.id.get_filesize() + size + SPARE_BYTES
        if needed <= self._reserved_bytes:
            return
        check_headroom()
        needed += SPARE_BYTES
        try:
            missing = needed - self._reserved_bytes
            os.posix_fallocate(self._descriptor, self._reserved_bytes, missing)
        except OSError as error:
            if error.errno not in (errno.EOPNOTSUPP, errno.EINVAL):
                raise
        self._reserved_bytes = needed

    def _write_demo(self, data: h5py.Group, name: str, episode: Episode) -> list[int]:
        """Returns the demo's part of the index's offsets."""
        arrays = _arrays_of(episode)
        # The last chunk of a long array takes a whole chunk's space, which may double it.
        self._reserve(2 * sum(values.nbytes for values in arrays.values()))
        demo = h5g.create(data.id, name.encode(), gcpl=_without_times())
        _write_attributes(demo, episode)
        offsets = {key: _write_array(demo, key, values) for key, values in arrays.items()}
        for field in episode.layout.cameras:
            self._write_pictures(h5py.Group(demo), field, episode)
        return [offset for key in index.array_keys(episode) for offset in offsets[key]]

    def _write_pictures(self, demo: h5py.Group, field: Field, episode: Episode) -> None:
        dataset = demo.create_dataset(
            f"obs/{field.name}",
            (len(episode), *field.shape),
            np.uint8,
            chunks=(1, *field.shape),
            compression="gzip",
            compression_opts=1,
            fletcher32=True,
            track_times=False,
        )
        start = 0
        for block in in_blocks(episode.images[field.name]):
            self._reserve(block.nbytes + CHUNK_OVERHEAD * len(block) + block.nbytes // 100)
            dataset[start : start + len(block)] = block
            start += len(block)


def _arrays_of(episode: Episode) -> dict[str, Array]:
    steps = len(episode)
    arrays = {"actions": episode.actions, "dones": np.arange(steps) == steps - 1}
    for key in OPTIONAL_COLUMNS:
        if getattr(episode, key) is not None:
            arrays[key] = getattr(episode, key)
    # robomimic expects a row of next_obs for every step, so an unknown last one is a repeat.
    last = episode.final_observation
    if last is None:
        last = episode.observations[-1]
    next_observations = np.vstack([episode.observations[1:], last])
    for name, columns in episode.layout.columns.items():
        arrays[f"obs/{name}"] = episode.observations[:, columns]
        arrays[f"next_obs/{name}"] = next_observations[:, columns]
    return arrays


def _write_attributes(demo: h5g.GroupID, episode: Episode) -> None:
    _write_scalar(demo, "num_samples", np.array(len(episode)))
    _write_scalar(demo, "has_final_observation", np.array(episode.final_observation is not None))
    if episode.outcome is not None:
        _write_scalar(demo, "outcome", np.array(episode.outcome))
    if episode.teleoperated:
        _write_scalar(demo, "teleoperated", np.array(True))
    if episode.name:
        _write_text(demo, "name", episode.name)
    if episode.cautions:
        _write_text(demo, "cautions", json.dumps(episode.cautions))


def _write_text(group: h5g.GroupID, name: str, text: str) -> None:
    # A name that comes from a file's name need not be valid UTF-8.
    encoded = text.encode(errors="surrogateescape")
    attribute = h5a.create(group, name.encode(), _stored_type(TEXT), _space(()))
    attribute.write(np.array(encoded, TEXT))


def _write_scalar(group: h5g.GroupID, name: str, value: Array) -> None:
    stored_type = _stored_type(value.dtype)
    attribute = h5a.create(group, name.encode(), stored_type, _space(()))
    attribute.write(value, stored_type)


def _write_array(group: h5g.GroupID, key: str, values: Array) -> list[int]:
    """Returns the byte of the file at which each of its chunks starts."""
    stored_type = _stored_type(values.dtype)
    space = _space(values.shape)
    storage = _checksummed_chunks(values.shape)
    dataset = h5d.create(group, key.encode(), stored_type, space, storage, _with_parents())
    dataset.write(h5s.ALL, h5s.ALL, np.ascontiguousarray(values), stored_type)
    chunks = range(math.ceil(len(values) / CHUNK_ROWS))
    return [dataset.get_chunk_info(chunk).byte_offset for chunk in chunks]


@cache
def _stored_type(dtype: np.dtype[Any]) -> Any:
    return h5t.py_create(dtype, logical=True)


@lru_cache
def _space(shape: tuple[int, ...]) -> Any:
    return h5s.create_simple(shape)


@lru_cache
def _checksummed_chunks(shape: tuple[int, ...]) -> Any:
    storage = h5p.create(h5p.DATASET_CREATE)
    storage.set_chunk((min(shape[0], CHUNK_ROWS), *shape[1:]))
    storage.set_fletcher32()
    storage.set_fill_time(h5d.FILL_TIME_NEVER)
    storage.set_obj_track_times(False)
    return storage


@cache
def _without_times() -> Any:
    creation = h5p.create(h5p.GROUP_CREATE)
    creation.set_obj_track_times(False)
    return creation


@cache
def _with_parents() -> Any:
    link = h5p.create(h5p.LINK_CREATE)
    link.set_create_intermediate_group(True)
    link.set_char_encoding(h5t.CSET_UTF8)
    return link
