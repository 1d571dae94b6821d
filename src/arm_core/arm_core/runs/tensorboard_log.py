"""A run's history as TensorBoard scalars. docs/how-to/training.md explains each."""

from collections import Counter
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from arm_core.runs.learner import Curves


class TensorBoardLog:
    def __init__(self, folder: Path) -> None:
        # A resumed run logs its whole history again, in place of what a kill left unfinished.
        for stale in folder.glob("events.out.tfevents.*"):
            stale.unlink()
        self._writer = SummaryWriter(folder, flush_secs=2)
        self._logged = Counter[str]()

    def add(self, groups: Curves) -> None:
        """Log the rows that each group has gained."""
        for group, rows in groups.items():
            for row in rows[self._logged[group] :]:
                for name in row.keys() - {"steps"}:
                    self._writer.add_scalar(f"{group}/{name}", row[name], row["steps"])
            self._logged[group] = len(rows)

    def close(self) -> None:
        self._writer.close()
