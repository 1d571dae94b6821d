import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from arm_core.support.atomic_files import creating, creating_folder, replacing, write_atomically
from arm_core.support.errors import InputError, TrgailError


def content_of(path):
    return (path / "content" if path.is_dir() else path).read_text()


@pytest.mark.parametrize("writing", [creating, creating_folder])
def test_of_writers_that_race_exactly_one_wins(tmp_path, writing):
    together = threading.Barrier(6)

    def write(path, text):
        together.wait()
        try:
            with writing(path) as scratch:
                (scratch / "content" if scratch.is_dir() else scratch).write_text(text)
        except InputError as error:
            return str(error)
        return text

    paths = [tmp_path / str(number) for number in range(10)]
    with ThreadPoolExecutor(6) as pool:
        for path in paths:
            results = list(pool.map(write, [path] * 6, "abcdef"))
            assert [result for result in results if "already exists" not in result] == [
                content_of(path)
            ]
    assert sorted(tmp_path.iterdir()) == paths


@pytest.mark.parametrize("writing", [creating, creating_folder])
def test_a_file_that_appears_meanwhile_is_kept(tmp_path, writing):
    with pytest.raises(InputError, match="already exists"), writing(tmp_path / "file"):
        (tmp_path / "file").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_what_a_killed_write_left_is_cleared_and_never_written_through(tmp_path):
    (tmp_path / "moved").write_text("finished")
    (tmp_path / ".file.partial").hardlink_to(tmp_path / "moved")
    write_atomically(tmp_path / "file", "new")
    (tmp_path / ".out.folder.partial/data").mkdir(parents=True)
    with creating_folder(tmp_path / "out") as scratch:
        (scratch / "content").write_text("whole")
    found = {path.name: content_of(path) for path in tmp_path.iterdir()}
    assert found == {"moved": "finished", "file": "new", "out": "whole"}
    assert not (tmp_path / "out/data").exists()


def failing_with(number):
    def fail(*_, **__):
        raise OSError(number, "")

    return fail


def test_a_disk_without_hard_links_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "hardlink_to", failing_with(errno.EPERM))
    with creating(tmp_path / "file") as scratch:
        scratch.write_text("whole")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_read_only_disk_gives_a_message(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", failing_with(errno.EROFS))
        patch.setattr(os, "unlink", failing_with(errno.EROFS))
        with pytest.raises(TrgailError, match="Read-only"), replacing(tmp_path / "file"):
            pass
