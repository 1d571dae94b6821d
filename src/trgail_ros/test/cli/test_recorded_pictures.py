"""Pictures in `trgail inspect` and `trgail convert`."""

import json

import h5py
import numpy as np
import pytest

from arm_core import load_episodes
from trgail_ros.cli.main import main

MARKUP = "<img src=x>"


@pytest.fixture
def pictures(tmp_path, monkeypatch):
    """Of an ALOHA episode at 10 Hz, whose camera gives 5 pictures a second and then freezes."""
    monkeypatch.chdir(tmp_path)
    greys = np.minimum(np.arange(41) // 2, 10).astype(np.uint8) * 20
    pictures = np.tile(greys[:, None, None, None], (1, 16, 24, 3))
    with h5py.File(f"{MARKUP}.hdf5", "w") as file:
        file.attrs["fps"] = 10
        file["action"] = file["observations/qpos"] = np.random.default_rng(0).random((41, 3))
        file["observations/images/cam_high"] = pictures
    return pictures


def test_inspect_measures_a_camera_and_shows_its_pictures(pictures, capsys, tmp_path):
    main(["inspect", f"{MARKUP}.hdf5", "--cameras", "high", "--json", "--out", "report.html"])
    found = json.loads(capsys.readouterr().out)
    (camera,) = found["cameras"]
    assert (camera["name"], camera["width"], camera["height"]) == ("high", 24, 16)
    assert (camera["pictures"], camera["rate"], camera["longest_unchanged"]) == (41, 2.5, 20)
    assert any("'high' stays the same for 20 steps" in text for text in found["cautions"])
    report = (tmp_path / "report.html").read_text()
    assert report.count("data:image/jpeg") == 5
    assert "24×16, 41 pictures; new ones at 2.5 Hz" in report
    assert MARKUP not in report


def test_pictures_go_through_every_conversion(pictures, refusal):
    main(["convert", f"{MARKUP}.hdf5", "--cameras", "front=cam_high", "--out", "ours.hdf5"])
    main(["convert", "ours.hdf5", "--to", "lerobot", "--out", "exact"])
    main(["convert", "exact", "--to", "lerobot", "--video", "--out", "small"])
    np.testing.assert_array_equal(load_episodes("exact")[0].images["front"][:], pictures)
    decoded = load_episodes("small")[0].images["front"][:]
    np.testing.assert_allclose(decoded.astype(int), pictures, atol=4)
    assert "Add --to lerobot" in refusal("convert", "ours.hdf5", "--video")
    assert "Choose from: 'front'" in refusal("inspect", "ours.hdf5", "--cameras", "wrist")
