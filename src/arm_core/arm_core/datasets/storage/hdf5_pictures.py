"""Cameras in HDF5 files: arrays of pixels, or a JPEG or a PNG for each step."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import h5py
import numpy as np

from arm_core.datasets.storage.array_roles import ArrayInfo, is_camera
from arm_core.datasets.storage.hdf5 import open_hdf5
from arm_core.datasets.storage.pictures import StoredPictures
from arm_core.pictures.stills import decode_still, still_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming

CHANNEL_COUNTS = (1, 3, 4)


class Hdf5Pictures(StoredPictures):
    """An array (T, height, width, channels) as it is stored."""

    def __init__(self, dataset: h5py.Dataset, shape: tuple[int, ...] | None = None) -> None:
        super().__init__(Path(dataset.file.filename), shape or dataset.shape)
        self._key = dataset.name

    def _read(self, steps: Array) -> Iterator[Array]:
        with open_hdf5(self.path) as file:
            dataset = file[self._key]
            for run in np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1):
                yield from dataset[run[0] : run[-1] + 1]


class PixelPictures(Hdf5Pictures):
    """Another tool's array as RGB. It may be grey, have alpha, or have its channels first."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        steps, *sizes = dataset.shape
        self._has_channels_first = len(sizes) == 3 and sizes[2] not in CHANNEL_COUNTS
        if self._has_channels_first:
            sizes = [*sizes[1:], sizes[0]]
        if sizes[2:] not in ([], *([count] for count in CHANNEL_COUNTS)):
            raise InputError(f"has the shape {dataset.shape}. Store (steps, height, width, 3).")
        super().__init__(dataset, (steps, sizes[0], sizes[1], 3))

    def _read(self, steps: Array) -> Iterator[Array]:
        for stored in super()._read(steps):
            pixels = np.moveaxis(stored, 0, -1) if self._has_channels_first else stored
            yield np.broadcast_to(np.atleast_3d(pixels)[..., :3], self.shape[1:])


class EncodedPictures(Hdf5Pictures):
    """Each row is a JPEG or a PNG, perhaps with padding after it."""

    def __init__(self, dataset: h5py.Dataset, is_swapped: bool) -> None:
        size = still_size(bytes(dataset[0])) if len(dataset) else (1, 1)
        super().__init__(dataset, (len(dataset), *size, 3))
        self._is_swapped = is_swapped

    def _read(self, steps: Array) -> Iterator[Array]:
        for step, encoded in zip(steps, super()._read(steps), strict=True):
            with naming(f"'{self._key[1:]}', step {step}"):
                picture = decode_still(bytes(encoded))
            yield picture[..., ::-1] if self._is_swapped else picture


def foreign_pictures(group: h5py.Group, key: str, is_swapped: bool = False) -> Hdf5Pictures:
    """`is_swapped` says that encoded pictures have red and blue in each other's place."""
    dataset = group[key]
    with naming(f"'{dataset.name[1:]}'"):
        if dataset.ndim > 2:
            return PixelPictures(dataset)
        return EncodedPictures(dataset, is_swapped)


def camera_arrays(observed: Mapping[str, ArrayInfo]) -> dict[str, str]:
    """The path of each camera's array, by the last part of it if that tells them apart."""
    keys = [key for key, array in observed.items() if is_camera(key, array)]
    by_last_part = {key.rpartition("/")[2]: key for key in keys}
    if len(by_last_part) == len(keys):
        return by_last_part
    return {key.partition("/")[2].replace("/", "_"): key for key in keys}


def without_cameras(
    observed: Mapping[str, ArrayInfo], cameras: Mapping[str, str]
) -> dict[str, ArrayInfo]:
    return {key: array for key, array in observed.items() if key not in cameras.values()}
