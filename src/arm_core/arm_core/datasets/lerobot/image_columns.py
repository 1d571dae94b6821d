"""A camera that a LeRobot dataset keeps in its Parquet files, as a PNG or a JPEG in each row."""

from pathlib import Path
from typing import Any

import numpy as np

from arm_core.datasets.lerobot import file_within
from arm_core.datasets.lerobot.steps import Steps
from arm_core.datasets.picture_views import LazyPictures
from arm_core.datasets.storage import arrow
from arm_core.datasets.storage.pictures import SourceFile, fill_in_order
from arm_core.pictures.stills import decode_still, still_size
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming


class ColumnCamera:
    """A row group is read whole, so the last one is kept for the next picture."""

    def __init__(self, folder: Path, key: str, steps: Steps, channels: int) -> None:
        self._folder = folder.absolute()
        self._key = key
        self._stored_rows = steps.stored_rows
        self._groups: list[tuple[SourceFile, int]] = []
        lengths = [0]
        for path in steps.files:
            with naming(path.relative_to(folder)):
                if key not in arrow.parquet_contents(path)[0].names:
                    raise InputError(f"has no pictures of '{key}'. Leave it out of --cameras.")
                group_lengths = arrow.row_group_lengths(path)
            file = SourceFile(path)
            self._groups += [(file, number) for number in range(len(group_lengths))]
            lengths += group_lengths
        self._starts = np.cumsum(lengths)
        self._kept: tuple[int, Any] = (-1, None)
        with naming(steps.files[0].relative_to(folder)), naming(f"'{key}'"):
            first = arrow.read_first_row(steps.files[0], [key])[key][0].as_py()
            self.shape = (*still_size(self._encoded(first)), channels)

    def pictures(self, episode_rows: slice) -> "ColumnPictures":
        return ColumnPictures(self, self._stored_rows[episode_rows])

    def decoded(self, row: int) -> Array:
        """`row` counts through all files."""
        group = int(np.searchsorted(self._starts, row, "right")) - 1
        file, number = self._groups[group]
        with file.reading(), naming(f"'{self._key}'"):
            kept_group, column = self._kept
            if kept_group != group:
                column = arrow.read_parquet(file.path, [self._key], number)[self._key]
                self._kept = (group, column)
            cell = column[row - int(self._starts[group])].as_py()
            return decode_still(self._encoded(cell))[..., : self.shape[2]]

    def _encoded(self, cell: Any) -> bytes:
        """A cell holds the picture, or the path of a file that does."""
        if isinstance(cell, dict):
            cell = cell.get("bytes") or cell.get("path")
        if not cell or not isinstance(cell, bytes | str):
            raise InputError("has a row without a JPEG or a PNG. Export the demos again.")
        return cell if isinstance(cell, bytes) else file_within(self._folder, cell).read_bytes()


class ColumnPictures(LazyPictures):
    def __init__(self, camera: ColumnCamera, rows: Array) -> None:
        super().__init__((len(rows), *camera.shape))
        self._camera = camera
        self._rows = rows

    def _fill(self, steps: Array, pictures: Array) -> None:
        rows = self._rows[steps]
        fill_in_order(rows, map(self._camera.decoded, np.unique(rows).tolist()), pictures)
