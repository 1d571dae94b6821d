"""Every step's pictures as an encoder has prepared them, ready to be drawn at random."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from arm_core.datasets.episode import Episode
from arm_core.policy.encoder import Encoder
from arm_core.support.errors import TrgailError

MOST_BYTES_IN_MEMORY = 2**30
BYTES_DECODED_AT_ONCE = 2**27


class PictureStore:
    """A large one is a file without a name, which goes with the store, even after a kill."""

    def __init__(
        self,
        encoder: Encoder,
        episodes: Sequence[Episode],
        folder: Path | None = None,
        check_stop: Callable[[], None] = lambda: None,
    ) -> None:
        """That file takes space on the disk of `folder`, or else of the temporary files."""
        self._device = next(encoder.parameters()).device
        ends = np.cumsum([len(episode) for episode in episodes]).tolist()
        self._ends = dict(zip(episodes, ends, strict=True))
        sample = encoder.prepare({name: episodes[0].images[name][:1] for name in encoder.resizers})
        shape = (ends[-1], *sample.shape[1:])
        parts = _prepared_parts(encoder, episodes, check_stop)
        if sample.nbytes * ends[-1] <= MOST_BYTES_IN_MEMORY:
            self._values = sample.new_empty(shape, device=self._device)
            start = 0
            for part in parts:
                self._values[start : start + len(part)] = part
                start += len(part)
        else:
            self._values = _on_disk(parts, shape, sample.numpy().dtype, folder)

    def rows_of(self, episodes: Sequence[Episode]) -> Tensor:
        """The row of each step of these, which are among the store's own episodes."""
        rows = [torch.arange(-len(episode), 0) + self._ends[episode] for episode in episodes]
        return torch.cat(rows).to(self._device)

    def __getitem__(self, rows: Tensor) -> Tensor:
        """On the encoder's device. The rows are the episodes' steps, end to end."""
        return self._values.index_select(0, rows.to(self._values.device)).to(self._device)


def _prepared_parts(
    encoder: Encoder, episodes: Sequence[Episode], check_stop: Callable[[], None]
) -> Iterator[Tensor]:
    for episode in episodes:
        step_bytes = sum(math.prod(episode.layout.field(name).shape) for name in encoder.resizers)
        count = max(BYTES_DECODED_AT_ONCE // step_bytes, 1)
        for start in range(0, len(episode), count):
            check_stop()
            steps = slice(start, min(start + count, len(episode)))
            yield encoder.prepare({name: episode.images[name][steps] for name in encoder.resizers})


def _on_disk(
    parts: Iterator[Tensor], shape: tuple[int, ...], dtype: np.dtype, folder: Path | None
) -> Tensor:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            for part in parts:
                file.write(part.contiguous().numpy().data)
            file.flush()
            return torch.from_numpy(np.memmap(file, dtype, "r+", shape=shape))
    except OSError as error:
        needed = f"{math.prod(shape) * dtype.itemsize / 1e9:.1f} GB of prepared pictures"
        cause = f"cannot hold {needed} ({error.strerror})"
        raise TrgailError(f"{folder or tempfile.gettempdir()}: {cause}. Free space.") from error
