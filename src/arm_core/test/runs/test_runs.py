from importlib import metadata
from pathlib import Path

import pytest
import torch

from arm_core.runs.checkpoints import load_checkpoint, save_checkpoint
from arm_core.runs.folder import RunFolder
from arm_core.support.atomic_files import replacing
from arm_core.support.errors import InputError, TrgailError


def test_runs_are_numbered_and_keep_their_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [RunFolder.create(None, "pusher", {"seed": seed, "digest": "12e3"}) for seed in range(2)]
    assert [run.path for run in runs] == [Path("runs/pusher-1"), Path("runs/pusher-2")]
    assert runs[1].read_config() == {"seed": 1, "digest": "12e3"}
    assert f"torch: {metadata.version('torch')}" in runs[1].config.read_text()


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out, cause in ((tmp_path, "already holds files"), (tmp_path / "notes.txt", "a folder")):
        with pytest.raises(InputError, match=cause):
            RunFolder.create(out, "pusher", {})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_one_process_at_a_time_holds_a_run(tmp_path):
    run = RunFolder.create(tmp_path, "pusher", {})
    with run.locked(), pytest.raises(InputError, match="still going"), run.locked():
        pass


def test_a_failed_write_keeps_the_old_content(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(TrgailError, match="No space"), replacing(tmp_path / "file") as scratch:
        scratch.write_text("ne")
        raise OSError(28, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_one_changed_bit_in_a_checkpoints_weights_is_noticed(tmp_path):
    path = tmp_path / "checkpoint.pt"
    save_checkpoint(path, {"weights": torch.ones(10_000)})
    assert load_checkpoint(path)["weights"].sum() == 10_000
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_checkpoint(path)


def test_a_checkpoint_cannot_hold_code(tmp_path):
    save_checkpoint(tmp_path / "checkpoint.pt", {"weights": Path("an object")})
    with pytest.raises(InputError, match="not a trgail checkpoint"):
        load_checkpoint(tmp_path / "checkpoint.pt")
